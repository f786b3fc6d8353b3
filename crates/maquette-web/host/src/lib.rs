//! How bytes, answers and errors cross between a module and the page. `wasm.ts` is the other side.

pub mod json;
pub mod pixels;

use maquette::{Error, Finding, Severity};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Keeps a copy as the answer to the call that is running.
    safe fn answer(bytes: *const u8, len: usize);
    /// Throws. Nothing is unwound, so the page then drops the whole instance.
    safe fn throw(text: *const u8, len: usize) -> !;
}

/// Bytes that the page has filled, on their way in. The function that is given them frees them.
pub type Given = Box<Vec<u8>>;

/// Makes room for `len` bytes.
#[unsafe(no_mangle)]
extern "C" fn allocate(len: usize) -> Given {
    Box::new(vec![0; len])
}

/// Where the page is to write.
#[unsafe(no_mangle)]
extern "C" fn address(given: &mut Vec<u8>) -> *mut u8 {
    given.as_mut_ptr()
}

pub fn reply(bytes: impl AsRef<[u8]>) {
    answer(bytes.as_ref().as_ptr(), bytes.as_ref().len());
}

pub fn fail(message: &str) -> ! {
    throw(message.as_ptr(), message.len())
}

pub fn or_fail<T>(outcome: Result<T, Error>) -> T {
    outcome.unwrap_or_else(|error| fail(&error.to_string()))
}

/// The findings that are worth telling, as a JSON array of sentences.
pub fn warnings(findings: &[Finding]) -> String {
    let told = findings.iter().filter(|finding| finding.severity > Severity::Info);
    json::list(told.map(|finding| json::string(&finding.to_string())))
}
