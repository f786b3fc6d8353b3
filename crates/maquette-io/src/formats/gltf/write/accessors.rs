//! Chooses the accessor for each stream: a new one with the annotations of the source's, or the source's own.
//!
//! Each method takes `reference`, the JSON index that the source has in the same place, or `Null`.

use maquette_scene::{Attribute, Blob, Error, Format, Stream, Vertices, codes, sort};

use super::buffer::{Layout, Usage, ViewGroups, bounds};
use super::document::Document;
use crate::formats::gltf::names::MESHOPT_EXT;
use crate::formats::gltf::original::has_annotations;
use crate::formats::gltf::uri;
use crate::json::Value;
use crate::output::companions::Companions;

fn has_same_elements(a: &Stream, b: &Stream) -> bool {
    let same_bytes = |a: &Stream, b: &Stream| a.identity() == b.identity() || a.elements().eq(b.elements());
    (a.format(), a.len()) == (b.format(), b.len())
        && match (a.sparse(), b.sparse()) {
            (Some(a), Some(b)) => a.0 == b.0 && same_bytes(a.1, b.1),
            _ => same_bytes(a, b),
        }
}

impl<'a> Document<'a> {
    /// If every index is kept, starts the output with the source's accessors and leaves room for its views.
    pub fn copy_source_accessors(&mut self) {
        if self.keeps_indices {
            self.buffer.accessors = self.original.table("accessors").to_vec();
            self.buffer.first_view = self.original.table("bufferViews").len();
        }
    }

    /// An accessor for a stream that is not a vertex attribute.
    pub fn accessor(&mut self, stream: &Stream, usage: Usage, reference: &Value) -> usize {
        self.reuse(stream, usage, false, reference).unwrap_or_else(|| {
            let index = self.buffer.packed(stream, usage);
            self.annotated(index, reference)
        })
    }

    /// An accessor for keyframe times.
    pub fn times(&mut self, times: &Stream, reference: &Value) -> usize {
        self.reuse(times, Usage::Other, true, reference).unwrap_or_else(|| {
            let index = self.buffer.times(times);
            self.annotated(index, reference)
        })
    }

    /// A primitive's `attributes`, or one of its morph targets. `original` is the source's object of the same kind.
    pub fn attributes(&mut self, vertices: &Vertices, is_target: bool, original: &Value) -> Value<'a> {
        let reference =
            |attribute: &Attribute| if original.is_some() { original.get(&attribute.to_string()) } else { Value::NULL };
        let mut accessors = Vec::with_capacity(vertices.iter().len());
        if is_target || self.keeps_indices {
            for (attribute, stream) in vertices.iter() {
                let (needs_bounds, reference) = (*attribute == Attribute::Position, reference(attribute));
                let index = self.reuse(stream, Usage::Vertices, needs_bounds, reference).unwrap_or_else(|| {
                    let index = self.buffer.separate_attribute(stream, needs_bounds, is_target);
                    self.annotated(index, reference)
                });
                accessors.push((attribute, index));
            }
        } else {
            let (layout, buffers) = vertices.layout_and_buffers();
            for group in layout.attributes.chunk_by(|a, b| a.buffer == b.buffer) {
                self.buffer.groups = self.view_groups(reference(&group[0].attribute));
                let stored = Layout {
                    attributes: group,
                    stride: layout.strides[group[0].buffer],
                    bytes: &buffers[group[0].buffer],
                };
                for (placed, index) in group.iter().zip(self.buffer.vertex_buffer(vertices, &stored)) {
                    let name = vertices.iter().find(|(name, _)| **name == placed.attribute).map(|(name, _)| name);
                    accessors.extend(name.zip(Some(self.annotated(index, reference(&placed.attribute)))));
                }
            }
            sort::by(&mut accessors, Ord::cmp);
        }
        Value::Object(accessors.into_iter().map(|(name, index)| (name.to_string().into(), index.into())).collect())
    }

    /// The source view that `reference` refers to, if it has annotations. Its data then gets a view of its own.
    pub fn annotated_view(&self, reference: &Value) -> Option<usize> {
        let view = self.original.referenced("bufferViews", reference);
        reference.index().filter(|_| !self.keeps_indices && self.is_annotated(view))
    }

    fn view_groups(&self, reference: &Value) -> ViewGroups {
        let accessor = self.original.referenced("accessors", reference);
        if !accessor.is_some() {
            return ViewGroups::default();
        }
        let view = |path| self.annotated_view(accessor.at_path(path));
        let (base, values) = (view("bufferView"), view("sparse/values/bufferView"));
        ViewGroups {
            base: base.or(values),
            sparse_indices: view("sparse/indices/bufferView"),
            sparse_values: values.or(base),
        }
    }

    /// The source's accessor, if every index is kept and it can stay as it is. Otherwise this prepares the buffer for
    /// the new accessor that the caller must add.
    fn reuse(&mut self, stream: &Stream, usage: Usage, needs_bounds: bool, reference: &Value) -> Option<usize> {
        (self.buffer.groups, self.buffer.slot) = (self.view_groups(reference), None);
        let (original, limits) = (self.original, self.limits);
        let accessor = original.referenced("accessors", reference);
        let index = reference.index().filter(|_| self.keeps_indices && accessor.is_some())?;
        let is_new = !self.source_streams.contains_key(&index);
        let held = self.source_streams.entry(index).or_insert_with(|| original.stream(accessor, limits));
        if !held.as_ref().is_some_and(|held| has_same_elements(held, stream)) {
            // An accessor without data gets it from Draco, and is filled in. Other data was repaired, and stays too.
            let is_compressed = !accessor.get("bufferView").is_some() && !accessor.get("sparse").is_some();
            if is_compressed && is_new && accessor.get("count").index() == Some(stream.len()) {
                (self.buffer.slot, *held) = (Some(index), Some(stream.clone()));
            }
            return None;
        }
        // Comparing identities is enough the next time.
        *held = Some(stream.clone());
        if is_new && !self.has_valid_layout(index, stream.format(), usage) {
            self.buffer.slot = Some(index);
            return None;
        }
        let json = &mut self.buffer.accessors[index];
        if needs_bounds && !json.get("min").is_some() || is_new && json.get("min").is_some() {
            for (key, exact) in ["min", "max"].into_iter().zip(bounds(stream)) {
                if !json.get(key).items().iter().map(Value::float).eq(exact.iter().copied().map(Some)) {
                    json.set(key, Value::from_iter(exact));
                }
            }
        }
        Some(index)
    }

    /// Whether glTF allows source accessor `index` to be used as `usage` where it lies.
    fn has_valid_layout(&mut self, index: usize, format: Format, usage: Usage) -> bool {
        let accessor = self.original.root.get("accessors").item(index);
        let Some(view_index) = accessor.get("bufferView").index() else { return true };
        let view = self.original.referenced("bufferViews", accessor.get("bufferView"));
        let [offset, view_offset] = [accessor, view].map(|json| json.get("byteOffset").index().unwrap_or(0));
        let (stride, size) = (view.get("byteStride").index(), format.component.size());
        let has_valid_stride = match (usage, stride) {
            (Usage::Vertices, Some(stride)) => stride > 0 && stride % 4 == 0 && offset % 4 == 0,
            (Usage::Vertices, None) => {
                format.size().is_multiple_of(4)
                    && offset % 4 == 0
                    && *self.tight_views.entry(view_index).or_insert(index) == index
            }
            _ => stride.is_none(),
        };
        let has_valid_target = view.get("target").index().is_none_or(|target| Some(target) == usage.target());
        has_valid_stride && has_valid_target && offset % size == 0 && view_offset % size == 0
    }

    /// Gives the new accessor `index` the annotations of the source's. If it has another's already, a copy gets them.
    fn annotated(&mut self, index: usize, reference: &Value) -> usize {
        self.buffer.slot = None;
        let original = self.original.referenced("accessors", reference);
        let Some(source_index) = reference.index().filter(|_| self.is_annotated(original)) else { return index };
        if let Some(&known) = self.annotated_accessors.get(&(index, source_index)) {
            return known;
        }
        let mut json = self.buffer.accessors[index].clone();
        let target = if has_annotations(&json) { self.buffer.accessors.len() } else { index };
        ["name", "extras", "extensions"].into_iter().for_each(|key| json.remove(key));
        self.annotate(&mut json, original);
        match self.buffer.accessors.get_mut(target) {
            Some(held) => *held = json,
            None => self.buffer.accessors.push(json),
        }
        self.annotated_accessors.insert((index, source_index), target);
        target
    }

    /// Sets `root`'s accessors, views and buffers. Returns the bytes for a GLB's binary chunk, and whether any view was
    /// compressed. With `companions`, the buffers become files instead.
    pub fn finish_buffers(
        &mut self,
        root: &mut Value<'a>,
        mut companions: Option<&mut Companions>,
        meshopt: bool,
    ) -> Result<(Vec<Blob>, bool), Error> {
        let original = self.original;
        let (mut views, mut buffers) = (Vec::new(), Vec::<(Value, Vec<Blob>)>::new());
        match original.source {
            Some(source) if self.keeps_indices => {
                views = original.table("bufferViews").to_vec();
                let bytes = |index: usize| Vec::from_iter(source.buffers.get(index).cloned().flatten());
                buffers =
                    original.table("buffers").iter().enumerate().map(|(at, json)| (json.clone(), bytes(at))).collect();
            }
            _ if self.keeps_unused => self.add_unused_data(),
            _ => {}
        }
        // New data goes at the end of the first buffer, unless that one is only a placeholder.
        let home = if buffers.first().is_some_and(|(_, parts)| !parts.is_empty()) { 0 } else { buffers.len() };
        let mut parts = buffers.get_mut(home).map(|(_, parts)| std::mem::take(parts)).unwrap_or_default();
        let packed = std::mem::take(&mut self.buffer).finish(home, &mut parts, meshopt)?;
        for (mut json, group) in packed.views {
            group.into_iter().for_each(|view| self.annotate(&mut json, original.root.get("bufferViews").item(view)));
            views.push(json);
        }
        if let Some((_, held)) = buffers.get_mut(home) {
            *held = parts;
        } else if !parts.is_empty() {
            let json = self.merged_buffer();
            buffers.push((json, parts));
        }
        if packed.decoded_len > 0 {
            let mut fallback = Value::object().with("byteLength", packed.decoded_len);
            fallback.entry("extensions").entry(MESHOPT_EXT).set("fallback", true);
            buffers.push((fallback, Vec::new()));
        }

        let mut binary_chunk = Vec::new();
        for (index, (json, parts)) in buffers.iter_mut().enumerate().filter(|(_, (_, parts))| !parts.is_empty()) {
            json.set("byteLength", parts.iter().map(|part| part.len()).sum::<usize>());
            match (&mut companions, std::mem::take(parts)) {
                (Some(companions), parts) => json.set("uri", uri::escape(&companions.add("bin", parts))),
                (None, parts) if index == 0 => (binary_chunk, ()) = (parts, json.remove("uri")),
                (None, parts) => json.set("uri", uri::encode_data(&parts)),
            }
        }
        root.set("accessors", Value::Array(packed.accessors));
        root.set("bufferViews", Value::Array(views));
        root.set("buffers", Value::from_iter(buffers.into_iter().map(|(json, _)| json)));
        Ok((binary_chunk, packed.decoded_len > 0))
    }

    /// The object for the one buffer that replaces all of the source's. It takes the first annotations among them.
    fn merged_buffer(&mut self) -> Value<'a> {
        let (mut json, original) = (Value::object(), self.original);
        let buffers = if self.keeps_indices { &[] } else { original.table("buffers") };
        let mut annotated =
            buffers.iter().enumerate().filter(|(_, buffer)| self.is_annotated(buffer)).collect::<Vec<_>>().into_iter();
        annotated.next().into_iter().for_each(|(_, buffer)| self.annotate(&mut json, buffer));
        for (index, _) in annotated {
            let message = "the buffers were merged, and only the first keeps its name and extras";
            self.report.warn(codes::METADATA_NOT_KEPT, format!("buffers[{index}]"), message);
        }
        json
    }
}
