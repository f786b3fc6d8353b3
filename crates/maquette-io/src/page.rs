//! What a reader asks of the browser's page: numbers, and messages to a decoder's WebAssembly module.

use maquette_scene::{Blob, Error};

use crate::limits::Budget;
use crate::memory::zeroed;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// JavaScript's `Number`, which spares the tables of Rust's parser.
    safe fn number(text: *const u8, len: usize) -> f64;
    /// Has a decoder's module serve a request, and gives the length of its answer. It throws that module's errors.
    safe fn ask(module: *const u8, module_len: usize, request: *const u8, len: usize) -> usize;
    fn take_answer(into: *mut u8);
}

pub(crate) fn parse_number(text: &str) -> Option<f64> {
    Some(number(text.as_ptr(), text.len())).filter(|number| !text.is_empty() && !number.is_nan())
}

/// A request or an answer: little-endian words, and runs of bytes that each follow their length.
#[derive(Default)]
pub(crate) struct Message(pub Vec<u8>);

impl Message {
    pub fn word(&mut self, word: usize) -> &mut Self {
        self.0.extend_from_slice(&word.to_le_bytes());
        self
    }

    pub fn run(&mut self, bytes: &[u8]) -> &mut Self {
        self.word(bytes.len()).0.extend_from_slice(bytes);
        self.0.resize(self.0.len().next_multiple_of(4), 0);
        self
    }

    pub fn send(&self, module: &str, budget: &Budget) -> Result<Received, Error> {
        let len = ask(module.as_ptr(), module.len(), self.0.as_ptr(), self.0.len());
        let mut answer = zeroed(budget.spend(len as u64)?)?;
        // SAFETY: the page writes the `len` bytes that it has just announced.
        unsafe { take_answer(answer.as_mut_ptr()) };
        Ok(Received(answer.into()))
    }
}

/// What is left to read of a [`Message`]. Both ends are this crate, so it is trusted.
pub(crate) struct Received(pub Blob);

impl Received {
    fn take(&mut self, len: usize) -> Blob {
        let taken = self.0.slice(0..len).unwrap_or_default();
        self.0 = self.0.slice(len.next_multiple_of(4)..self.0.len()).unwrap_or_default();
        taken
    }

    pub fn word(&mut self) -> usize {
        self.take(4).first_chunk().map_or(0, |word| usize::from_le_bytes(*word))
    }

    pub fn run(&mut self) -> Blob {
        let len = self.word();
        self.take(len)
    }

    pub fn text(&mut self) -> String {
        String::from_utf8_lossy(&self.run()).into_owned()
    }
}
