//! Makes parts of file names of the names in a model.

use std::collections::HashSet;

/// Gives each variant or clip a name that is safe in a path, and differs from the others in any letter case.
#[derive(Default)]
pub(super) struct FileNames(HashSet<String>);

impl FileNames {
    pub fn next(&mut self, given: &str) -> String {
        let plain = |letter: char| if letter.is_alphanumeric() || letter == '-' { letter } else { '_' };
        let mut name: String = given.chars().take(40).map(plain).collect();
        while name.is_empty() || !self.0.insert(name.to_lowercase()) {
            name += &format!("_{}", self.0.len());
        }
        name
    }
}
