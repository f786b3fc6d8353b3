//! WebGPU's objects, which stay in JavaScript and are known here by number.
//!
//! The numbers are chosen on this side, so no call has a result, and a worker can pass its calls on to the page.

use std::fmt::{self, Arguments, Display};
use std::sync::Mutex;

#[link(wasm_import_module = "gpu")]
unsafe extern "C" {
    /// Reads `text_len` bytes at `text` and `len` at `bytes`, and keeps what the method returns under the number `made`.
    fn call(object: u32, made: u32, text: *const u8, text_len: usize, bytes: *const u8, len: usize);
    safe fn release(object: u32);
}

/// The number of an object that `gpu.ts` holds until this is dropped. Zero is none.
pub struct Object(pub u32);

pub static DEVICE: Object = Object(1);
pub static QUEUE: Object = Object(2);
pub static CANVAS: Object = Object(3);

/// The highest number that has been used, and the numbers that are free again.
static NUMBERS: Mutex<(u32, Vec<u32>)> = Mutex::new((CANVAS.0, Vec::new()));

/// An argument that stands for the `bytes` of [`Object::send`].
pub const BYTES: &str = r#"{"$bytes":1}"#;

impl Object {
    /// Calls a method that makes an object. `arguments` are JSON, in which an [`Object`] may stand.
    pub fn make(&self, method: &str, arguments: Arguments) -> Self {
        let (highest, free) = &mut *NUMBERS.lock().unwrap();
        let made = free.pop().unwrap_or(*highest + 1);
        *highest = made.max(*highest);
        self.call(made, method, arguments, &[]);
        Self(made)
    }

    /// Calls a method that has no result. [`BYTES`] may stand among its `arguments`.
    pub fn send(&self, method: &str, arguments: Arguments, bytes: &[u8]) {
        self.call(0, method, arguments, bytes);
    }

    fn call(&self, made: u32, method: &str, arguments: Arguments, bytes: &[u8]) {
        let text = format!(r#"["{method}",[{arguments}]]"#);
        // SAFETY: the pointers and lengths are those of a string and a slice, which are read before the call returns.
        unsafe { call(self.0, made, text.as_ptr(), text.len(), bytes.as_ptr(), bytes.len()) }
    }

    /// The object behind one of wgpu's, as `as_custom` gives it.
    pub fn of(custom: Option<&Self>) -> &Self {
        custom.expect("there is no other back end")
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        release(self.0);
        NUMBERS.lock().unwrap().1.push(self.0);
    }
}

impl Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#"{{"$object":{}}}"#, self.0)
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// An upload is cut into pieces of about this size, so that the page can handle input between two of them.
pub const UPLOAD_BYTES: usize = 4 << 20;

/// Stops the viewer, because the renderer needs something that this back end lacks.
pub fn missing(what: &str) -> ! {
    host::fail(&format!("the viewer's WebGPU back end lacks {what} that the renderer uses"))
}
