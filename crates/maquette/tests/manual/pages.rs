//! The pages' code is code that runs, and their links and options exist.

use std::fs;
use std::path::{Path, PathBuf};

use crate::REPOSITORY;

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(Path::new(REPOSITORY).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.filter(|path| path.extension().is_some_and(|end| end == "md"));
    let paths = paths.chain([Path::new(REPOSITORY).join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// Without comments, spaces and commas, which rustfmt may move.
fn bare(code: &str) -> String {
    let lines = code.lines().map(|line| line.split("//").next().unwrap());
    lines.flat_map(str::chars).filter(|letter| !letter.is_whitespace() && *letter != ',').collect()
}

#[test]
fn every_rust_example_is_one_that_is_run() {
    let (run, mut count) = (bare(include_str!("examples.rs")), 0);
    for (path, text) in pages() {
        for example in text.split("```rust\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            let example = example.trim_start_matches("use maquette::*;");
            assert!(run.contains(&bare(example)), "examples.rs lacks this, of {}:\n{example}", path.display());
            count += 1;
        }
    }
    assert!(count >= 10);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for (path, text) in pages() {
        let prose: String = text.split("```").step_by(2).collect();
        let links = prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{link} in {}", path.display());
        }
    }
}

#[test]
fn every_option_in_a_command_is_one_that_it_has() {
    let options = crate::interface::options();
    for (path, text) in pages() {
        for line in text.lines().filter_map(|line| line.trim_start_matches("$ ").strip_prefix("maquette ")) {
            let mut words = line.split([' ', '=', '[', ']']).take_while(|word| *word != "#");
            let command = words.next().unwrap();
            for option in words.filter(|word| word.starts_with("--") && options.contains(command)) {
                assert!(options.contains(&format!("{command} {option}")), "{line} in {}", path.display());
            }
        }
    }
}
