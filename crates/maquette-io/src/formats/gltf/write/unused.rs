//! Writes the source's accessors, buffer views and animation samplers that nothing refers to. An application may look
//! them up by name or read them itself. One that would make the file invalid is left out, and reported.

use maquette_scene::{Component, Format, Stream, codes};

use super::buffer::Usage;
use super::document::Document;
use crate::formats::gltf::names::{INTERPOLATIONS, meaning};
use crate::formats::gltf::original::Original;
use crate::json::Value;

impl<'a> Document<'a> {
    /// The elements of the source's accessor `reference`, if a valid accessor can hold them.
    fn valid_stream(&self, reference: &Value) -> Option<Stream> {
        let json = self.original.referenced("accessors", reference);
        let stream =
            self.original.stream(json, self.limits).filter(|stream| !stream.is_empty() && stream.stride() > 0)?;
        let Format { component, normalized, .. } = stream.format();
        let is_valid = match component {
            Component::F32 => !normalized && stream.flat_floats().iter().all(|number| number.is_finite()),
            Component::U32 => !normalized,
            // A matrix of small integers has padding between its columns, which a stream does not store.
            _ => json.get("type").str().is_some_and(|shape| !shape.starts_with("MAT")),
        };
        is_valid.then_some(stream)
    }

    fn report_left_out(&mut self, place: String) {
        self.report.warn(
            codes::METADATA_NOT_KEPT,
            place,
            "was left out, since nothing uses it and its data is not valid",
        );
    }

    pub fn add_unused_data(&mut self) {
        let original = self.original;
        let [accessors, views] = original.used_accessors_and_views();
        let unused = |used: Vec<bool>| (0..used.len()).filter(move |&index| !used[index]);
        for index in unused(accessors) {
            let (reference, json) = (Value::from(index), original.root.get("accessors").item(index));
            match self.valid_stream(&reference) {
                Some(stream) => {
                    let written = self.accessor(&stream, Usage::Other, &reference);
                    self.buffer.accessors[written].set("type", json.get("type").str());
                }
                // An accessor without a view holds only zeros.
                None if !json.get("bufferView").is_some()
                    && !json.get("sparse").is_some()
                    && !self.is_annotated(json) => {}
                None => self.report_left_out(format!("accessors[{index}]")),
            }
        }
        for index in unused(views) {
            match original.view_bytes(index).filter(|bytes| !bytes.is_empty()) {
                Some(bytes) => _ = self.buffer.whole_view(bytes, Some(index)),
                None => self.report_left_out(format!("bufferViews[{index}]")),
            }
        }
    }

    /// The samplers of the source's animation `clip` that none of its channels names.
    pub fn unused_samplers(&mut self, clip: &'a Value<'a>, place: &str) -> Vec<Value<'a>> {
        let mut samplers = Vec::new();
        for (index, source) in Original::unused_samplers(clip) {
            let (input, output, interpolation) =
                (source.get("input"), source.get("output"), source.get("interpolation").str());
            let are_times = |times: &Stream| {
                let seconds = times.flat_floats();
                times.format() == Format::float(1)
                    && seconds[0] >= 0.0
                    && seconds.is_sorted_by(|earlier, later| earlier < later)
                    && (times.len() > 1 || interpolation != Some("CUBICSPLINE"))
                    && interpolation.is_none_or(|name| meaning(&INTERPOLATIONS, name).is_some())
            };
            let Some((times, values)) = self.valid_stream(input).filter(are_times).zip(self.valid_stream(output))
            else {
                self.report_left_out(format!("{place}.samplers[{index}]"));
                continue;
            };
            let mut json = Value::object()
                .with("input", self.times(&times, input))
                .with("interpolation", interpolation)
                .with("output", self.accessor(&values, Usage::Other, output));
            self.annotate(&mut json, source);
            samplers.push(json);
        }
        samplers
    }
}
