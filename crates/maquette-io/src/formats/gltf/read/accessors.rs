//! Accessors, which become streams that view the file's own bytes.

use maquette_scene::{Blob, Component, Error, Finding, Format, Metadata, Severity, Stream, codes, cold_path};
use rustc_hash::{FxHashMap, FxHashSet};

use super::buffers::Views;
use super::common::{Notes, item, missing, not_in_list};
use crate::Limits;
use crate::codecs::decoders::Decoders;
use crate::context::Context;
use crate::formats::gltf::names::{COMPONENTS, SHAPES, meaning};
use crate::json::{Reader, Value};
use crate::limits::Budget;
use crate::memory::zeroed;

pub(crate) struct Accessor {
    pub view: Option<u32>,
    pub offset: usize,
    pub count: u32,
    pub format: Format,
    /// More than one for a matrix, whose columns each start on four bytes.
    pub columns: u8,
    pub sparse: Option<Box<Sparse>>,
}

pub(crate) struct Sparse {
    pub count: usize,
    index_component: Component,
    /// A view and an offset into it.
    indices: (usize, usize),
    values: (usize, usize),
}

fn component(code: usize) -> Result<Component, Error> {
    meaning(&COMPONENTS, code).ok_or_else(|| not_in_list(code, "5120 to 5123, 5125 or 5126"))
}

#[inline]
pub(crate) fn parse(json: &mut Reader, notes: &mut Notes) -> Result<Accessor, Error> {
    let (mut view, mut offset, mut count, mut stored, mut shape) = (None, 0, None, None, None);
    let (mut normalized, mut sparse, mut metadata) = (false, None, Metadata::default());
    json.object(|json, key| {
        match key {
            b"bufferView" => view = json.optional_index()?,
            b"byteOffset" => offset = json.unsigned()?,
            b"componentType" => stored = Some(component(json.unsigned()?)?),
            b"count" => count = Some(json.unsigned()?),
            b"normalized" => normalized = json.boolean()?,
            b"type" => {
                let name = json.bytes()?;
                let known = SHAPES.iter().find(|(known, _)| known.as_bytes() == &*name);
                let unknown = || not_in_list(name.escape_ascii(), "SCALAR, VEC2 to VEC4, or MAT2 to MAT4");
                shape = Some(known.ok_or_else(unknown)?.1);
            }
            b"sparse" => {
                let value = json.value()?;
                notes.scan(&value);
                sparse = Some(Box::new(parse_sparse(&value)?));
            }
            _ => notes.other_member(json, key, &mut metadata)?,
        }
        Ok(())
    })?;
    notes.leave_in_source(&metadata);
    let (stored, (rows, columns)) =
        (stored.ok_or_else(|| missing("componentType"))?, shape.ok_or_else(|| missing("type"))?);
    let format =
        if normalized { Format::normalized(stored, rows * columns) } else { Format::new(stored, rows * columns) };
    Ok(Accessor { view, offset, count: count.ok_or_else(|| missing("count"))?, format, columns, sparse })
}

pub(crate) fn parse_sparse(sparse: &Value) -> Result<Sparse, Error> {
    let required = |path| sparse.at_path(path).index().ok_or_else(|| missing(path));
    let offset = |part| sparse.get(part).get("byteOffset").index().unwrap_or(0);
    Ok(Sparse {
        count: required("count")?,
        index_component: component(required("indices/componentType")?)?,
        indices: (required("indices/bufferView")?, offset("indices")),
        values: (required("values/bufferView")?, offset("values")),
    })
}

impl Accessor {
    /// The bytes that one element takes in a view, with any padding between its columns.
    pub fn stored_size(&self) -> usize {
        let (size, columns) = (self.format.size(), usize::from(self.columns));
        if columns > 1 { (size / columns).next_multiple_of(4) * columns } else { size }
    }

    /// [`Accessor::stored_size`] without the padding after the last column, which a view need not hold.
    pub fn last_size(&self) -> usize {
        self.stored_size() - (self.stored_size() - self.format.size()) / usize::from(self.columns)
    }

    /// `count` of its elements in `bytes`.
    #[inline]
    pub fn view_of(&self, bytes: &Blob, offset: usize, stride: usize, count: usize) -> Result<Stream, Error> {
        let too_long = |error: Error| error.with_code(codes::ACCESSOR_TOO_LONG);
        if self.stored_size() == self.format.size() {
            return Stream::new(bytes, offset, stride, count, self.format).map_err(too_long);
        }
        let (column, step) =
            (Format::new(self.format.component, self.columns), self.stored_size() / usize::from(self.columns));
        let columns = (0..usize::from(self.columns))
            .map(|at| Stream::new(bytes, offset.saturating_add(at * step), stride, count, column));
        let columns: Vec<Stream> = columns.collect::<Result<_, _>>().map_err(too_long)?;
        let each = (0..count)
            .flat_map(|element| columns.iter().map(move |stream| &stream.bytes()[element * stride..][..column.size()]));
        let packed: Vec<u8> = each.flatten().copied().collect();
        Ok(Stream::packed(packed.into(), self.format))
    }

    /// The positions and values that its sparse part replaces. `view` gives a view's bytes.
    pub fn replacements(
        &self,
        sparse: &Sparse,
        view: impl Fn(usize) -> Result<Blob, Error>,
    ) -> Result<(Stream, Stream), Error> {
        let format = Format::new(sparse.index_component, 1);
        let indices = Stream::new(&view(sparse.indices.0)?, sparse.indices.1, format.size(), sparse.count, format);
        let values = self.view_of(&view(sparse.values.0)?, sparse.values.1, self.stored_size(), sparse.count);
        Ok((
            indices.map_err(|error| error.at("indices").with_code(codes::ACCESSOR_TOO_LONG))?,
            values.map_err(|error| error.at("values"))?,
        ))
    }
}

/// `base` with `values` put at `indices`. The result stays sparse if it is large and mostly zero, and is packed otherwise.
pub(crate) fn with_replacements(base: &Stream, indices: &Stream, values: &Stream) -> Result<Stream, Error> {
    let size = base.format().size();
    let is_zero = base.stride() == 0 && base.bytes().iter().all(|&byte| byte == 0);
    if is_zero
        && base.len() * size > 4096
        && 2 * indices.len() <= base.len()
        && let Ok(sparse) = Stream::from_sparse(base.len() as u32, indices.integers().into_owned(), values)
    {
        return Ok(sparse);
    }
    let mut bytes = zeroed(base.len() * size)?;
    if base.stride() != 0 {
        bytes.chunks_exact_mut(size).zip(base.elements()).for_each(|(to, from)| to.copy_from_slice(from));
    }
    for (&index, value) in indices.integers().iter().zip(values.elements()) {
        if index as usize >= base.len() {
            let message = format!("replaces element {index}, but there are {}", base.len());
            return Err(Error::new(message).with_code(codes::ACCESSOR_SPARSE_INDEX_OOB));
        }
        bytes[index as usize * size..][..size].copy_from_slice(value);
    }
    Ok(Stream::packed(bytes.into(), base.format()))
}

/// Turns accessor indices into streams. However often one is named, it is built and charged for once.
pub(crate) struct Accessors<'a> {
    pub list: &'a [Accessor],
    pub views: &'a Views<'a>,
    pub budget: &'a Budget,
    pub decoders: &'a dyn Decoders,
    limits: &'a Limits,
    pub findings: Vec<Finding>,
    /// The streams of accessors that are not plain views of a buffer, such as sparse ones.
    pub built: FxHashMap<u32, Stream>,
    is_seen: Vec<bool>,
    charged: FxHashSet<(usize, usize, u32, u32, Format)>,
    /// For each view, whether a vertex attribute reads it.
    holds_attribute: Vec<bool>,
}

impl<'a> Accessors<'a> {
    pub fn new(list: &'a [Accessor], views: &'a Views<'a>, context: &'a Context) -> Self {
        Self {
            list,
            views,
            budget: context.budget,
            decoders: context.decoders,
            limits: &context.limits,
            findings: Vec::new(),
            built: FxHashMap::default(),
            is_seen: vec![false; list.len()],
            charged: FxHashSet::default(),
            holds_attribute: vec![false; views.views.len()],
        }
    }

    /// Whether any accessor has not been read, or any view belongs to neither an accessor nor `other_views`.
    pub fn has_unread_data(&self, other_views: &mut dyn Iterator<Item = u32>) -> bool {
        let mut is_used = vec![false; self.views.views.len()];
        let mut mark = |view: usize| is_used.get_mut(view).into_iter().for_each(|used| *used = true);
        other_views.for_each(|view| mark(view as usize));
        for accessor in self.list {
            accessor.view.into_iter().for_each(|view| mark(view as usize));
            accessor
                .sparse
                .iter()
                .for_each(|sparse| [sparse.indices.0, sparse.values.0].into_iter().for_each(&mut mark));
        }
        self.is_seen.contains(&false) || is_used.contains(&false)
    }

    #[cold]
    fn violation(&mut self, code: &'static str, index: u32, message: String) {
        Finding::new(Severity::Error, code, format!("accessors[{index}]"), message).fold_into(&mut self.findings);
    }

    /// As [`Accessors::stream`], and also checks the alignment rules for vertex attributes.
    pub fn attribute(&mut self, index: u32, user: &dyn Fn() -> String) -> Result<Stream, Error> {
        let is_new = self.is_seen.get(index as usize) == Some(&false);
        let stream = self.stream(index, user)?;
        if let (true, Some(view)) = (is_new, self.list[index as usize].view) {
            let is_shared = std::mem::replace(&mut self.holds_attribute[view as usize], true);
            if is_shared && self.views.views[view as usize].stride.is_none() {
                let message = format!("shares bufferViews[{view}], which has no byteStride; read as tightly packed");
                self.violation(codes::MESH_PRIMITIVE_ACCESSOR_WITHOUT_BYTESTRIDE, index, message);
            }
            if stream.stride() % 4 != 0 && self.list[index as usize].sparse.is_none() {
                let message = format!("its elements are {} bytes apart, not a multiple of 4", stream.stride());
                self.violation(codes::MESH_PRIMITIVE_ACCESSOR_UNALIGNED, index, message);
            }
        }
        Ok(stream)
    }

    /// The data of accessor `index`, which the object at `user` names.
    pub fn stream(&mut self, index: u32, user: &dyn Fn() -> String) -> Result<Stream, Error> {
        let accessor = item(self.list, "accessors", index as usize).map_err(|error| error.at(user()))?;
        let is_plain = accessor.view.is_some() && accessor.sparse.is_none() && accessor.columns < 2;
        if !is_plain && let Some(stream) = self.built.get(&index) {
            return Ok(stream.clone());
        }
        let place = || format!("accessors[{index}]");
        let is_new = !std::mem::replace(&mut self.is_seen[index as usize], true);
        let mut stream = match accessor.view {
            None => {
                self.limits.allow_unbacked(accessor.count).map_err(|error| error.at(place()))?;
                Stream::zeros(accessor.count, accessor.format)
            }
            Some(view) => {
                let bytes = self.views.bytes(view as usize, place)?;
                let stated = self.views.views[view as usize].stride;
                let stride =
                    stated.filter(|stride| *stride > 0).map_or(accessor.stored_size(), |stride| stride as usize);
                let stream = accessor.view_of(&bytes, accessor.offset, stride, accessor.count as usize);
                if is_new && stated == Some(0) {
                    let message = format!("bufferViews[{view}] has a byteStride of 0; read as tightly packed");
                    self.violation(codes::VALUE_NOT_IN_RANGE, index, message);
                }
                let size = accessor.format.component.size();
                if is_new && accessor.offset & (size - 1) != 0 {
                    let message = format!("byteOffset {} is not a multiple of {size}; read as it is", accessor.offset);
                    self.violation(codes::ACCESSOR_OFFSET_ALIGNMENT, index, message);
                }
                stream.map_err(|error| error.at(place()))?
            }
        };
        // Charge for each distinct accessor, because overlapping or empty ones could make a small file cause unbounded
        // work.
        let size = u64::from(accessor.count) * accessor.format.size() as u64;
        if is_new && size > 4096 && (!is_plain || self.charged.insert(stream.identity())) {
            self.budget.spend(size).map_err(|error| error.at(place()))?;
        }
        if !is_plain {
            stream = self.with_sparse_part(index, stream)?;
            self.built.insert(index, stream.clone());
        }
        Ok(stream)
    }

    /// `base` with the replacements that accessor `index` lists, if it lists any.
    pub fn with_sparse_part(&self, index: u32, base: Stream) -> Result<Stream, Error> {
        let accessor = &self.list[index as usize];
        let Some(sparse) = &accessor.sparse else { return Ok(base) };
        cold_path(|| {
            self.budget
                .spend((sparse.count as u64).saturating_mul(4))
                .and_then(|_| accessor.replacements(sparse, |view| self.views.bytes(view, || "bufferView".into())))
                .and_then(|(indices, values)| with_replacements(&base, &indices, &values))
                .map_err(|error| error.at(format!("accessors[{index}].sparse")))
        })
    }
}
