//! [`decode`] in a WebAssembly module of its own: the viewer calls [`ask`], and the page has that module [`serve`] it.

use maquette_scene::{Attribute, Component, Error, Format, Stream};

use super::{Unpacked, Wanted, decode};
use crate::limits::Budget;
use crate::page::{Message, Received};

/// In the order of their discriminants.
const COMPONENTS: [Component; 6] =
    [Component::I8, Component::U8, Component::I16, Component::U16, Component::U32, Component::F32];

pub(crate) fn ask(bytes: &[u8], wanted: &[Wanted], budget: &Budget) -> Result<Unpacked, Error> {
    let mut request = Message::default();
    request.run(bytes).word(wanted.len());
    for (attribute, id, format) in wanted {
        request.run(attribute.to_string().as_bytes()).word(*id).word(format.normalized.into());
    }
    let mut answer = request.send("draco", budget)?;
    let corners = Some(answer.run()).filter(|corners| !corners.is_empty());
    let indices = corners.map(|corners| Stream::packed(corners, Format::new(COMPONENTS[answer.word()], 1)));
    let mut unpacked = Unpacked { vertices: Default::default(), indices };
    while !answer.0.is_empty() {
        let attribute = Attribute::from_name(&answer.text());
        let mut format = Format::new(COMPONENTS[answer.word()], answer.word() as u8);
        format.normalized = answer.word() != 0;
        let (stride, count) = (answer.word(), answer.word());
        unpacked.vertices.insert(attribute, Stream::new(&answer.run(), 0, stride, count, format)?);
    }
    Ok(unpacked)
}

pub(crate) fn serve(request: Vec<u8>, budget: &Budget) -> Result<Vec<u8>, Error> {
    let mut request = Received(request.into());
    let (bytes, count) = (request.run(), request.word());
    let wanted = (0..count).map(|_| {
        // Of the stated format, only whether it is normalised counts.
        let (attribute, id, mut format) =
            (Attribute::from_name(&request.text()), request.word(), Format::new(Component::U8, 1));
        format.normalized = request.word() != 0;
        (attribute, id, format)
    });
    let unpacked = decode(&bytes, &wanted.collect::<Vec<Wanted>>(), budget)?;

    let mut answer = Message::default();
    match &unpacked.indices {
        Some(indices) => answer.run(indices.bytes()).word(indices.format().component as usize),
        None => answer.run(&[]),
    };
    for (attribute, stream) in unpacked.vertices.iter() {
        let format = stream.format();
        answer.run(attribute.to_string().as_bytes()).word(format.component as usize).word(format.width.into());
        answer.word(format.normalized.into()).word(stream.stride()).word(stream.len()).run(stream.bytes());
    }
    Ok(answer.0)
}
