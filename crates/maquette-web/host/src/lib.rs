//! How bytes, answers and errors cross between a module and the page. `wasm.ts` is the other side.

pub mod geometry;
pub mod json;
pub mod offered;
pub mod pixels;

use maquette::{Error, Finding, Severity};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Copies `len` bytes at `bytes`, as the result of the call that is running.
    fn answer(bytes: *const u8, len: usize);
    /// Throws an error with the `len` bytes at `text`. Nothing is unwound, so the page then drops the whole instance.
    fn throw(text: *const u8, len: usize) -> !;
}

/// A buffer that the page has allocated and filled. The function that receives it frees it.
pub type Given = Box<Vec<u8>>;

/// Allocates `len` bytes for the page to fill.
#[unsafe(no_mangle)]
extern "C" fn allocate(len: usize) -> Given {
    Box::new(vec![0; len])
}

/// The address at which the page writes the bytes.
#[unsafe(no_mangle)]
extern "C" fn address(given: &mut Vec<u8>) -> *mut u8 {
    given.as_mut_ptr()
}

pub fn reply(bytes: impl AsRef<[u8]>) {
    let bytes = bytes.as_ref();
    // SAFETY: the pointer and the length are those of a slice.
    unsafe { answer(bytes.as_ptr(), bytes.len()) };
}

pub fn fail(message: &str) -> ! {
    // SAFETY: the pointer and the length are those of a string.
    unsafe { throw(message.as_ptr(), message.len()) }
}

pub fn or_fail<T>(outcome: Result<T, Error>) -> T {
    outcome.unwrap_or_else(|error| fail(&error.to_string()))
}

/// The warnings and errors among `findings`, as a JSON array of sentences.
pub fn warnings(findings: &[Finding]) -> String {
    let told = findings.iter().filter(|finding| finding.severity > Severity::Info);
    json::list(told.map(|finding| json::string(&finding.to_string())))
}
