//! The files that the page offers to a module that reads a whole model by itself. `offer.ts` is the other side.

use std::io;
use std::sync::Mutex;

use maquette::{Blob, InputLog, MemorySource, Source};

use crate::json;

#[derive(Default)]
pub struct Offered {
    files: MemorySource,
    /// The paths that were asked for in vain, which the page may be able to fetch.
    missing: Mutex<Vec<String>>,
    /// The paths that the page cannot or may not fetch, each with the reason.
    refused: Vec<(String, String)>,
}

impl Offered {
    /// Adds a file that the model may use. `path` is relative to the model.
    pub fn add(&mut self, path: &[u8], bytes: Vec<u8>) {
        self.files.insert(&String::from_utf8_lossy(path), bytes);
    }

    /// Gives the reason why the file at `path` cannot be read.
    pub fn refuse(&mut self, path: &[u8], why: &[u8]) {
        self.refused.push((String::from_utf8_lossy(path).into(), String::from_utf8_lossy(why).into()));
    }

    /// Answers with `result`, and with the paths that were missing in the reading that `log` has recorded.
    pub fn reply(&mut self, result: &str, log: &InputLog) {
        let missing = [std::mem::take(self.missing.get_mut().unwrap()), maquette::web::sought_names(log)].concat();
        let missing = json::list(missing.iter().map(|path| json::string(path)));
        crate::reply(json::object(&[("result", &result), ("missing", &missing)]));
    }
}

impl Source for Offered {
    fn read(&self, path: &str, max_bytes: u64) -> io::Result<Blob> {
        self.files.read(path, max_bytes).map_err(|absent| {
            self.missing.lock().unwrap().push(path.into());
            let refusal = self.refused.iter().find(|(refused, _)| refused == path);
            refusal.map_or(absent, |(_, why)| io::Error::other(why.clone()))
        })
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.files.list(folder)
    }
}

/// Exports the functions with which the page fills an [`Offered`].
#[macro_export]
macro_rules! export_offering {
    () => {
        #[unsafe(no_mangle)]
        extern "C" fn begin() -> Box<$crate::offered::Offered> {
            Box::default()
        }

        #[unsafe(no_mangle)]
        extern "C" fn add_file(offered: &mut $crate::offered::Offered, path: $crate::Given, bytes: $crate::Given) {
            offered.add(&path, *bytes);
        }

        #[unsafe(no_mangle)]
        extern "C" fn refuse_file(offered: &mut $crate::offered::Offered, path: $crate::Given, why: $crate::Given) {
            offered.refuse(&path, &why);
        }
    };
}
