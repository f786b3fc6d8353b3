//! Validates the layout of accessors and buffer views, and tracks what each is used for.

use std::fmt::Display;

use maquette_scene::{Component, Format, codes};

use super::findings::Findings;
use super::tables::{Tables, named};
use crate::formats::gltf::names::{COMPONENTS, SHAPES, meaning};
use crate::formats::gltf::read::accessors::{Accessor, parse_sparse};
use crate::json::Value;

/// What an accessor or a buffer view is used for. Each may have only one usage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Usage {
    Vertices,
    Indices,
    InverseBinds,
    Times,
    Keys,
    Image,
}

/// The constraints that an accessor's usage puts on its values.
#[derive(Clone, Copy, Default)]
pub(super) struct Demands {
    pub unit_vectors: bool,
    pub signs: bool,
    pub fractions: bool,
    pub rotations: bool,
    pub cubic: bool,
}

pub(super) struct Entry {
    pub accessor: Accessor,
    pub has_bounds: bool,
    /// Whether the accessor lies inside its buffer view, so that its values can be read.
    pub is_readable: bool,
    pub usage: Option<Usage>,
    pub demands: Demands,
}

pub(super) struct Accessors<'a> {
    views: &'a [Value<'a>],
    /// One entry for each accessor, or `None` if its type or component type is invalid.
    pub entries: Vec<Option<Entry>>,
    view_usages: Vec<Option<Usage>>,
    /// For each buffer view, the first accessor that reads a vertex attribute from it.
    pub first_attribute: Vec<Option<usize>>,
}

fn size(json: &Value, key: &str) -> u64 {
    json.get(key).index().map_or(0, |size| size as u64)
}

fn check_view(index: usize, view: &Value, buffers: &[Value], out: &mut Findings) {
    let (offset, len, stride) = (size(view, "byteOffset"), size(view, "byteLength"), size(view, "byteStride"));
    let place = format_args!("bufferViews[{index}].byteStride");
    if len > 0 && stride > len {
        out.error(
            codes::BUFFER_VIEW_TOO_BIG_BYTE_STRIDE,
            place,
            format_args!("is {stride}, but the view has only {len} bytes"),
        );
    }
    if stride % 4 != 0 {
        out.error(codes::VALUE_MULTIPLE_OF, place, format_args!("is {stride}; expected a multiple of 4"));
    }
    if stride > 0 && size(view, "target") == 34963 {
        out.error(codes::BUFFER_VIEW_INVALID_BYTE_STRIDE, place, "a view of indices must have no stride");
    }
    if let Some((number, buffer)) = named(buffers, view.get("buffer"))
        && (1..offset.saturating_add(len)).contains(&size(buffer, "byteLength"))
    {
        let message = format_args!(
            "ends at byte {}, but buffers[{number}] has {}",
            offset.saturating_add(len),
            size(buffer, "byteLength")
        );
        out.error(codes::BUFFER_VIEW_TOO_LONG, format_args!("bufferViews[{index}].byteLength"), message);
    }
}

/// Whether `span` bytes can be read from the buffer view of `holder`, which is an accessor or the `indices` or `values`
/// object of a sparse accessor.
fn fits(
    holder: &Value,
    views: &[Value],
    component_size: u64,
    span: u64,
    place: &dyn Display,
    out: &mut Findings,
) -> bool {
    let offset = size(holder, "byteOffset");
    if !offset.is_multiple_of(component_size) {
        let message = format_args!("is {offset}; expected a multiple of {component_size}");
        out.error(codes::ACCESSOR_OFFSET_ALIGNMENT, format_args!("{place}.byteOffset"), message);
    }
    let Some((index, view)) = named(views, holder.get("bufferView")) else {
        return !holder.get("bufferView").is_some();
    };
    let (start, end, len) =
        (offset.saturating_add(size(view, "byteOffset")), offset.saturating_add(span), size(view, "byteLength"));
    if start % component_size != 0 {
        let message = format_args!("starts at byte {start} of its buffer; expected a multiple of {component_size}");
        out.error(codes::ACCESSOR_TOTAL_OFFSET_ALIGNMENT, place, message);
    }
    if end > len && len > 0 {
        out.error(
            codes::ACCESSOR_TOO_LONG,
            place,
            format_args!("needs {end} bytes, but bufferViews[{index}] has {len}"),
        );
    }
    // Do not read values at a bad offset, because the follow-on errors would hide the real cause.
    let has_offset = |json: &Value| !json.get("byteOffset").is_some() || json.get("byteOffset").index().is_some();
    end <= len && start % component_size == 0 && has_offset(holder) && has_offset(view)
}

fn check_bounds(json: &Value, format: Format, place: &dyn Display, out: &mut Findings) {
    let (least, greatest) = match format.component {
        Component::I8 => (-128.0, 127.0),
        Component::I16 => (-32768.0, 32767.0),
        Component::F32 => (f32::MIN.into(), f32::MAX.into()),
        unsigned => (0.0, f64::from(u32::MAX >> (32 - 8 * unsigned.size()))),
    };
    for key in ["min", "max"] {
        let (numbers, place) = (json.get(key).items(), format_args!("{place}.{key}"));
        if !numbers.is_empty() && numbers.len() != usize::from(format.width) {
            out.error(
                codes::ARRAY_LENGTH_NOT_IN_LIST,
                place,
                format_args!("has {} numbers; expected {}", numbers.len(), format.width),
            );
        }
        for number in numbers.iter().filter_map(Value::number).filter(|_| format.component != Component::F32) {
            if number.fract() != 0.0 {
                out.error(codes::ARRAY_TYPE_MISMATCH, place, format_args!("holds {number}; expected whole numbers"));
            } else if number < least || number > greatest {
                out.error(
                    codes::INVALID_GL_VALUE,
                    place,
                    format_args!("holds {number}; expected {least} to {greatest}"),
                );
            }
        }
    }
}

fn check_accessor(index: usize, json: &Value, views: &[Value], out: &mut Findings) -> Option<Entry> {
    let component = meaning(&COMPONENTS, json.get("componentType").index()?)?;
    let (rows, columns) = meaning(&SHAPES, json.get("type").str()?)?;
    let (count, place) = (size(json, "count"), format_args!("accessors[{index}]"));
    let is_normalized = json.get("normalized").is_true();
    if is_normalized && component.size() == 4 {
        out.error(
            codes::ACCESSOR_NORMALIZED_INVALID,
            format_args!("{place}.normalized"),
            "only bytes and shorts can be normalized",
        );
    }
    let format = if is_normalized {
        Format::normalized(component, rows * columns)
    } else {
        Format::new(component, rows * columns)
    };
    check_bounds(json, format, &place, out);
    let view = named(views, json.get("bufferView"));
    let accessor = Accessor {
        view: view.map(|(view, _)| view as u32),
        offset: json.get("byteOffset").index().unwrap_or(0),
        count: count.try_into().unwrap_or(u32::MAX),
        format,
        columns,
        sparse: parse_sparse(json.get("sparse")).ok().map(Box::new),
    };
    let (element, component_size) = (accessor.stored_size() as u64, component.size() as u64);
    if columns > 1 && !accessor.offset.is_multiple_of(4) {
        out.error(
            codes::ACCESSOR_MATRIX_ALIGNMENT,
            format_args!("{place}.byteOffset"),
            format_args!("is {}; expected a multiple of 4", accessor.offset),
        );
    }
    let stride = view.map(|(_, view)| size(view, "byteStride")).filter(|stride| *stride > 0).unwrap_or(element);
    if stride < element {
        out.error(
            codes::ACCESSOR_SMALL_BYTESTRIDE,
            place,
            format_args!("its elements take {element} bytes, but its view's stride is {stride}"),
        );
    }
    let span = stride.saturating_mul(count.saturating_sub(1)).saturating_add(accessor.last_size() as u64);
    let mut is_readable = fits(json, views, component_size, span, &place, out) && stride >= element && count > 0;

    let (sparse, replaced) = (json.get("sparse"), size(json.get("sparse"), "count"));
    if replaced > count && count > 0 {
        out.error(
            codes::ACCESSOR_SPARSE_COUNT_OUT_OF_RANGE,
            format_args!("{place}.sparse.count"),
            format_args!("is {replaced}, but the accessor has only {count} elements"),
        );
    }
    if sparse.is_some() {
        let index_type = sparse.at_path("indices/componentType").index().and_then(|code| meaning(&COMPONENTS, code));
        let index_size = index_type.map_or(1, |component| component.size() as u64);
        for (part, component_size, element) in
            [("indices", index_size, index_size), ("values", component_size, element)]
        {
            let (json, place) = (sparse.get(part), format_args!("{place}.sparse.{part}"));
            is_readable &= fits(
                json,
                views,
                component_size,
                replaced.saturating_mul(element).saturating_sub(if part == "values" {
                    element - accessor.last_size() as u64
                } else {
                    0
                }),
                &place,
                out,
            ) && accessor.sparse.is_some();
            if named(views, json.get("bufferView")).is_some_and(|(_, view)| view.get("byteStride").is_some()) {
                out.error(codes::BUFFER_VIEW_INVALID_BYTE_STRIDE, place, "a view of sparse data must have no stride");
            }
        }
    }
    let has_bounds = json.get("min").is_some() && json.get("max").is_some();
    Some(Entry { accessor, has_bounds, is_readable, usage: None, demands: Demands::default() })
}

impl<'a> Accessors<'a> {
    pub fn new(tables: &Tables<'a>, out: &mut Findings) -> Self {
        let (views, buffers) = (tables.views, tables.root.get("buffers").items());
        views.iter().enumerate().for_each(|(index, view)| check_view(index, view, buffers, out));
        let stated = |view: &Value| meaning(&[(34962, Usage::Vertices), (34963, Usage::Indices)], size(view, "target"));
        Self {
            views,
            entries: tables
                .accessors
                .iter()
                .enumerate()
                .map(|(index, json)| check_accessor(index, json, views, out))
                .collect(),
            view_usages: views.iter().map(stated).collect(),
            first_attribute: vec![None; views.len()],
        }
    }

    pub fn get(&self, reference: &Value) -> Option<&Entry> {
        self.entries.get(reference.index()?)?.as_ref()
    }

    pub fn has_stride(&self, view: usize) -> bool {
        self.views[view].get("byteStride").is_some()
    }

    /// Records that the object at `place` uses a buffer view for `usage`, and reports conflicts.
    pub fn use_view(&mut self, view: usize, usage: Usage, place: &dyn Display, out: &mut Findings) {
        let stride_code = match usage {
            Usage::Vertices => None,
            Usage::Indices => Some(codes::MESH_PRIMITIVE_INDICES_ACCESSOR_WITH_BYTESTRIDE),
            Usage::InverseBinds => Some(codes::SKIN_IBM_ACCESSOR_WITH_BYTESTRIDE),
            Usage::Times | Usage::Keys => Some(codes::ANIMATION_SAMPLER_ACCESSOR_WITH_BYTESTRIDE),
            Usage::Image => Some(codes::IMAGE_BUFFER_VIEW_WITH_BYTESTRIDE),
        };
        if let Some(code) = stride_code.filter(|_| self.has_stride(view)) {
            out.error(
                code,
                place,
                format_args!("reads bufferViews[{view}], which has a byteStride; only vertex data may have one"),
            );
        }
        // Keyframe times and keyframe values may share a buffer view.
        let usage = if usage == Usage::Times { Usage::Keys } else { usage };
        let earlier = *self.view_usages[view].get_or_insert(usage);
        if earlier != usage {
            out.error(
                codes::BUFFER_VIEW_TARGET_OVERRIDE,
                place,
                format_args!("reads bufferViews[{view}] as {usage:?}, but it holds {earlier:?}"),
            );
        }
    }

    /// Records that the object at `place` uses an accessor for `usage`, reports conflicts, and returns the accessor.
    pub fn claim(
        &mut self,
        reference: &Value,
        usage: Usage,
        place: &dyn Display,
        out: &mut Findings,
    ) -> Option<&mut Entry> {
        if let (index, None) = named(&self.entries, reference)? {
            let code = match usage {
                Usage::Vertices | Usage::Image => codes::MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT,
                Usage::Indices => codes::MESH_PRIMITIVE_INDICES_ACCESSOR_INVALID_FORMAT,
                Usage::InverseBinds => codes::SKIN_IBM_INVALID_FORMAT,
                Usage::Times => codes::ANIMATION_SAMPLER_INPUT_ACCESSOR_INVALID_FORMAT,
                Usage::Keys => codes::ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_FORMAT,
            };
            out.error(code, place, format_args!("accessors[{index}] is of no known type"));
        }
        if let Some(view) = self.get(reference)?.accessor.view {
            self.use_view(view as usize, usage, place, out);
        }
        let entry = self.entries[reference.index()?].as_mut()?;
        let earlier = *entry.usage.get_or_insert(usage);
        if earlier != usage {
            out.error(
                codes::ACCESSOR_USAGE_OVERRIDE,
                place,
                format_args!("reads accessors[{reference}] as {usage:?}, but it holds {earlier:?}"),
            );
        }
        Some(entry)
    }
}
