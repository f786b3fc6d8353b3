//! The trait through which a reader gets a model's other files.

use std::io;

use maquette_scene::{Blob, Error, Finding, Image};

/// Fetches the files that a model names. In each method, `paths` are readings of one name, the likeliest first.
///
/// `Files` applies the rule for what may be read, and searches for what is missing. In the browser viewer the page has
/// done both already, because it must fetch asynchronously.
pub(crate) trait Fetch: Sync {
    /// The first of `paths` that is there as written.
    fn read_exactly(&self, paths: &[&str]) -> io::Result<(String, Blob)>;

    /// A file that the model cannot do without.
    fn fetch_file(&self, paths: &[&str], place: &str, findings: &mut Vec<Finding>) -> Result<Blob, Error>;

    /// Fills in `image.encoded` and `image.path`. A missing image is a finding, and not an error.
    fn fetch_image(
        &self,
        image: &mut Image,
        paths: &[&str],
        is_used: bool,
        place: &str,
        findings: &mut Vec<Finding>,
    ) -> Result<(), Error>;
}
