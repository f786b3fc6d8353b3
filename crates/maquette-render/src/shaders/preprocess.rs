//! The preprocessor of the WGSL files.
//!
//! A file may hold `#if FLAG`, `#else` and `#endif`, and `#paste name` for generated text. A flag or a name that was
//! not defined is an error, also inside a branch that is left out, so that a misspelt one cannot silently drop code.

use maquette_scene::Error;

#[derive(Default)]
pub(crate) struct Preprocessor {
    flags: Vec<(&'static str, bool)>,
    pastes: Vec<(&'static str, String)>,
    /// The shader so far.
    pub text: String,
}

impl Preprocessor {
    /// Defines `flag`, and returns `on`.
    pub fn define(&mut self, flag: &'static str, on: bool) -> bool {
        self.flags.push((flag, on));
        on
    }

    pub fn define_paste(&mut self, name: &'static str, text: String) {
        self.pastes.push((name, text));
    }

    /// Appends `file`, which the build script has stripped of comments and indentation.
    pub fn include(&mut self, file: &str) -> Result<(), Error> {
        let mut open: Vec<bool> = Vec::new();
        for line in file.lines() {
            let invalid = || Error::new(format!("a shader has an unknown or unmatched directive: {line}"));
            let text = match line.split_once(' ').unwrap_or((line, "")) {
                ("#if", flag) => {
                    open.push(self.flags.iter().find(|(known, _)| *known == flag).ok_or_else(invalid)?.1);
                    continue;
                }
                ("#else", "") => {
                    *open.last_mut().ok_or_else(invalid)? ^= true;
                    continue;
                }
                ("#endif", "") => {
                    open.pop().ok_or_else(invalid)?;
                    continue;
                }
                ("#paste", name) => &self.pastes.iter().find(|(known, _)| *known == name).ok_or_else(invalid)?.1,
                _ if line.starts_with('#') => return Err(invalid()),
                _ => line,
            };
            if !open.contains(&false) {
                self.text.extend([text, "\n"]);
            }
        }
        if open.is_empty() { Ok(()) } else { Err(Error::new("a shader has an #if with no #endif")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(file: &str) -> Result<String, Error> {
        let mut shader = Preprocessor::default();
        shader.define("ON", true);
        shader.define("OFF", false);
        shader.define_paste("name", "pasted".into());
        shader.include(file).map(|()| shader.text)
    }

    #[test]
    fn branches_nest() {
        let file = "a\n#if ON\n#if OFF\nb\n#else\n#paste name\n#endif\n#else\nc\n#endif\nd";
        assert_eq!(run(file).unwrap(), "a\npasted\nd\n");
    }

    #[test]
    fn an_unknown_flag_is_an_error_even_in_a_branch_that_is_left_out() {
        for (file, named) in [
            ("#if OM\n#endif", "#if OM"),
            ("#if OFF\n#if OM\n#endif\n#endif", "#if OM"),
            ("#if OFF\n#paste nome\n#endif", "#paste nome"),
            ("#ifdef ON\n#endif", "#ifdef"),
            ("#else", "#else"),
            ("#endif", "#endif"),
            ("#if ON", "no #endif"),
        ] {
            assert!(run(file).unwrap_err().message().contains(named), "{file}");
        }
    }
}
