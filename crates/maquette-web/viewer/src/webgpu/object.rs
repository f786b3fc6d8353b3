//! WebGPU's objects, which stay in JavaScript and are known here by number.

use std::fmt::{self, Arguments, Display};

#[link(wasm_import_module = "gpu")]
unsafe extern "C" {
    /// Reads `len` bytes at `text`, and the bytes of each [`Bytes`] in that text.
    fn call(object: u32, text: *const u8, len: usize) -> u32;
    safe fn release(object: u32);
}

/// The number of an object that `gpu.ts` holds until this is dropped. Zero is none.
pub struct Object(pub u32);

pub static DEVICE: Object = Object(1);
pub static QUEUE: Object = Object(2);
pub static CANVAS: Object = Object(3);

impl Object {
    /// Calls a method. `arguments` are JSON, in which an [`Object`] or [`Bytes`] may stand.
    pub fn call(&self, method: &str, arguments: Arguments) -> Self {
        let text = format!(r#"["{method}",[{arguments}]]"#);
        // SAFETY: the page reads only `text`, and the `Bytes` that `arguments` borrows, before it returns.
        Self(unsafe { call(self.0, text.as_ptr(), text.len()) })
    }

    /// The object behind one of wgpu's, as `as_custom` gives it.
    pub fn of(custom: Option<&Self>) -> &Self {
        custom.expect("there is no other back end")
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        release(self.0);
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

/// An argument that the page receives as a view of this module's memory.
pub struct Bytes<'a>(pub &'a [u8]);

impl Display for Bytes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#"{{"$bytes":[{},{}]}}"#, self.0.as_ptr().addr(), self.0.len())
    }
}

/// Stops the viewer, because the renderer needs something that this back end lacks.
pub fn missing(what: &str) -> ! {
    host::fail(&format!("the viewer's WebGPU back end lacks {what} that the renderer uses"))
}
