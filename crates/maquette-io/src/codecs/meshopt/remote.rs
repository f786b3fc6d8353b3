//! [`decode`] in a WebAssembly module of its own: the viewer calls [`ask`], and the page has that module [`serve`] it.

use maquette_scene::{Blob, Error};

use super::{Compressed, decode};
use crate::limits::Budget;
use crate::page::{Message, Received};

pub(crate) fn ask(view: &Compressed, source: &[u8], budget: &Budget) -> Result<Blob, Error> {
    let mut request = Message::default();
    request.word(view.count).word(view.stride).run(view.mode.as_bytes()).run(view.filter.as_bytes()).run(source);
    request.send("meshopt", budget).map(|answer| answer.0)
}

pub(crate) fn serve(request: Vec<u8>, budget: &Budget) -> Result<Blob, Error> {
    let mut request = Received(request.into());
    let (count, stride, mode, filter) = (request.word(), request.word(), request.text(), request.text());
    let view = Compressed { buffer: 0, offset: 0, len: 0, stride, count, mode, filter };
    decode(&view, &request.run(), budget)
}
