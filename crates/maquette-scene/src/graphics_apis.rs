//! Vertex layouts in the terms of WebGPU, OpenGL and Direct3D, as plain data.

use crate::{Attribute, AttributeLayout, Component, Error, Format, Repack, VertexLayout, Vertices};

/// The least that all three promise.
const LONGEST_STRIDE: usize = 2048;

/// An API that fetches vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GraphicsApi {
    /// WebGPU, and so wgpu.
    WebGpu,
    /// OpenGL 3.3, OpenGL ES 3 and WebGL 2, or later.
    OpenGl,
    /// Direct3D 11 and 12.
    Direct3d,
}

/// An attribute that an API cannot fetch as it is stored. [`Vertices::fetchable_by`] repacks it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unfetchable {
    /// Which.
    pub attribute: Attribute,
    /// Why.
    pub reason: Repack,
    /// The nearest format that the API has.
    pub format: Format,
}

/// The fields of a `GPUVertexBufferLayout` or `wgpu::VertexBufferLayout` whose step mode is a vertex.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WebGpuBuffer {
    /// Bytes from one vertex to the next.
    pub array_stride: u64,
    /// Those of its attributes that were given a location.
    pub attributes: Vec<WebGpuAttribute>,
}

/// The fields of a `GPUVertexAttribute` or `wgpu::VertexAttribute`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WebGpuAttribute {
    /// What it means.
    pub attribute: Attribute,
    /// The `GPUVertexFormat`, such as `float32x3`.
    pub format: String,
    /// Bytes from the start of a vertex.
    pub offset: u64,
    /// The shader's `@location`.
    pub shader_location: u32,
    /// Whether the shader must declare integers, as for joints and for quantised positions that are not normalised.
    pub integer: bool,
}

/// The arguments that describe one attribute to OpenGL, in either of two ways:
///
/// ```c
/// glVertexAttribFormat(index, size, data_type, normalized, relative_offset);
/// glVertexAttribBinding(index, binding);
/// glBindVertexBuffer(binding, buffer, start, stride);
///
/// glBindBuffer(GL_ARRAY_BUFFER, buffer);
/// glVertexAttribPointer(index, size, data_type, normalized, stride, start + relative_offset);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct OpenGlAttribute {
    /// What it means.
    pub attribute: Attribute,
    /// The shader's location.
    pub index: u32,
    /// The count of its numbers.
    pub size: i32,
    /// Such as `GL_FLOAT`.
    pub data_type: u32,
    /// Whether integers become fractions.
    pub normalized: bool,
    /// Whether to call `glVertexAttribIFormat` or `glVertexAttribIPointer` instead, as joints need.
    pub integer: bool,
    /// Bytes from the start of a vertex.
    pub relative_offset: u32,
    /// The index of its buffer in the layout.
    pub binding: u32,
    /// Bytes from one vertex to the next.
    pub stride: i32,
}

/// The fields of a `D3D11_INPUT_ELEMENT_DESC` or `D3D12_INPUT_ELEMENT_DESC` for per-vertex data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Direct3dElement {
    /// What it means.
    pub attribute: Attribute,
    /// Such as `TEXCOORD` or `BLENDINDICES`. A custom attribute has its own name, less digits at its end.
    pub semantic_name: String,
    /// The attribute's set, or those digits.
    pub semantic_index: u32,
    /// A `DXGI_FORMAT`.
    pub format: u32,
    /// The index of its buffer in the layout.
    pub input_slot: u32,
    /// Bytes from the start of a vertex.
    pub aligned_byte_offset: u32,
    /// Whether the shader must declare integers, as for joints and for quantised positions that are not normalised.
    pub integer: bool,
}

impl Attribute {
    /// A shader location that depends only on the meaning: position 0, normal 1, tangent 2, the first texture
    /// coordinates 3, colour 4, joints 5 and weights 6, then the second set of those four at 7 to 10 and the third
    /// at 11 to 14. Others have none.
    pub fn usual_location(&self) -> Option<u32> {
        let (first, set) = match *self {
            Self::Position => (0, 0),
            Self::Normal => (1, 0),
            Self::Tangent => (2, 0),
            Self::TexCoord(set) => (3, set),
            Self::Color(set) => (4, set),
            Self::Joints(set) => (5, set),
            Self::Weights(set) => (6, set),
            Self::Custom(_) => return None,
        };
        (set < 3).then(|| first + 4 * u32::from(set))
    }
}

impl Component {
    /// OpenGL's name for it, for attributes and for `glDrawElements`.
    pub const fn opengl_type(self) -> u32 {
        match self {
            Self::I8 => 0x1400,
            Self::U8 => 0x1401,
            Self::I16 => 0x1402,
            Self::U16 => 0x1403,
            Self::U32 => 0x1405,
            Self::F32 => 0x1406,
        }
    }
}

fn is_integer(format: Format) -> bool {
    format.component != Component::F32 && !format.normalized
}

fn nearest_format(format: Format, api: GraphicsApi) -> Format {
    let width = format.width.min(4);
    match format.component {
        _ if api == GraphicsApi::OpenGl => Format { width, ..format },
        Component::U32 if format.normalized => Format::float(width),
        small if small.size() < 4 && width == 3 => Format { width: 4, ..format },
        _ => Format { width, ..format },
    }
}

/// `format` must be one that Direct3D has.
fn dxgi_format(format: Format) -> u32 {
    // dxgiformat.h lists each size as FLOAT, UINT for 32 bits, and as UNORM, UINT, SNORM, SINT for fewer.
    let first = match format.component.size() {
        4 => [41, 16, 6, 2],
        2 => [56, 35, 0, 11],
        _ => [61, 49, 0, 28],
    };
    let signed = matches!(format.component, Component::I8 | Component::I16);
    let place = 2 * u32::from(signed) + u32::from(is_integer(format));
    // Four bytes have UNORM_SRGB after UNORM.
    let past_srgb = place > 0 && (format.component.size(), format.width) == (1, 4);
    first[usize::from(format.width) - 1] + place + u32::from(past_srgb)
}

fn semantic(attribute: &Attribute) -> (&str, u32) {
    match attribute {
        Attribute::Position => ("POSITION", 0),
        Attribute::Normal => ("NORMAL", 0),
        Attribute::Tangent => ("TANGENT", 0),
        Attribute::TexCoord(set) => ("TEXCOORD", (*set).into()),
        Attribute::Color(set) => ("COLOR", (*set).into()),
        Attribute::Joints(set) => ("BLENDINDICES", (*set).into()),
        Attribute::Weights(set) => ("BLENDWEIGHT", (*set).into()),
        Attribute::Custom(name) => {
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            (stem, name[stem.len()..].parse().unwrap_or(0))
        }
    }
}

impl VertexLayout {
    /// The attributes that `api` cannot fetch from this layout. None means that the bytes can go as they are.
    pub fn unfetchable_by(&self, api: GraphicsApi) -> Vec<Unfetchable> {
        let most_buffers = if api == GraphicsApi::WebGpu { 8 } else { 16 };
        let examine = |placed: &AttributeLayout| {
            let (format, stride) = (nearest_format(placed.format, api), *self.strides.get(placed.buffer).unwrap_or(&0));
            let alignment = if api == GraphicsApi::OpenGl { format.component.size() } else { format.size().min(4) };
            let stride_alignment = if api == GraphicsApi::OpenGl { alignment } else { 4 };
            let reason = if format != placed.format {
                Repack::Format
            } else if stride == 0 || stride > LONGEST_STRIDE || !stride.is_multiple_of(stride_alignment) {
                Repack::Stride
            } else if !placed.offset.is_multiple_of(alignment) {
                Repack::Offset
            } else if placed.buffer >= most_buffers {
                Repack::TooManyBuffers
            } else {
                return None;
            };
            Some(Unfetchable { attribute: placed.attribute.clone(), reason, format })
        };
        self.attributes.iter().filter_map(examine).collect()
    }

    /// The attributes that `location` gives a place, if `api` can fetch them all.
    fn located<T>(
        &self,
        api: GraphicsApi,
        location: impl Fn(&Attribute) -> Option<T>,
    ) -> Result<Vec<(&AttributeLayout, T)>, Error> {
        match self.unfetchable_by(api).into_iter().find(|found| location(&found.attribute).is_some()) {
            None => {
                Ok(self.attributes.iter().filter_map(|placed| Some((placed, location(&placed.attribute)?))).collect())
            }
            Some(Unfetchable { attribute, reason, format }) => {
                let message =
                    format!("{api:?} cannot fetch it ({reason}); `Vertices::fetchable_by` repacks it as {format}");
                Err(Error::new(message).at(attribute.to_string()))
            }
        }
    }

    /// One entry for each buffer. `location` gives the shader's location of each attribute that it reads;
    /// [`Attribute::usual_location`] will do. The error names an attribute that needs repacking.
    pub fn to_webgpu(&self, location: impl Fn(&Attribute) -> Option<u32>) -> Result<Vec<WebGpuBuffer>, Error> {
        let empty = |&stride: &usize| WebGpuBuffer { array_stride: stride as u64, attributes: Vec::new() };
        let mut buffers: Vec<_> = self.strides.iter().map(empty).collect();
        for (placed, shader_location) in self.located(GraphicsApi::WebGpu, location)? {
            buffers[placed.buffer].attributes.push(WebGpuAttribute {
                attribute: placed.attribute.clone(),
                format: placed.format.to_string(),
                offset: placed.offset as u64,
                shader_location,
                integer: is_integer(placed.format),
            });
        }
        Ok(buffers)
    }

    /// One entry for each attribute that `location` gives a place, as in [`VertexLayout::to_webgpu`].
    pub fn to_opengl(&self, location: impl Fn(&Attribute) -> Option<u32>) -> Result<Vec<OpenGlAttribute>, Error> {
        let describe = |(placed, index): (&AttributeLayout, u32)| OpenGlAttribute {
            attribute: placed.attribute.clone(),
            index,
            size: placed.format.width.into(),
            data_type: placed.format.component.opengl_type(),
            normalized: placed.format.normalized,
            // OpenGL turns other integers into floats by itself.
            integer: is_integer(placed.format) && matches!(placed.attribute, Attribute::Joints(_)),
            relative_offset: placed.offset as u32,
            binding: placed.buffer as u32,
            stride: self.strides[placed.buffer] as i32,
        };
        Ok(self.located(GraphicsApi::OpenGl, location)?.into_iter().map(describe).collect())
    }

    /// One element for each attribute. Each slot's stride is in [`VertexLayout::strides`]. The error names an
    /// attribute that needs repacking.
    pub fn to_direct3d(&self) -> Result<Vec<Direct3dElement>, Error> {
        let describe = |(placed, ()): (&AttributeLayout, ())| Direct3dElement {
            attribute: placed.attribute.clone(),
            semantic_name: semantic(&placed.attribute).0.to_owned(),
            semantic_index: semantic(&placed.attribute).1,
            format: dxgi_format(placed.format),
            input_slot: placed.buffer as u32,
            aligned_byte_offset: placed.offset as u32,
            integer: is_integer(placed.format),
        };
        Ok(self.located(GraphicsApi::Direct3d, |_| Some(()))?.into_iter().map(describe).collect())
    }
}

impl Vertices {
    /// These vertices with what `api` cannot fetch repacked into one new buffer. All else stays where it is.
    pub fn fetchable_by(&self, api: GraphicsApi) -> Result<Self, Error> {
        let layout = self.layout();
        let unfetchable = layout.unfetchable_by(api);
        if unfetchable.is_empty() {
            return Ok(self.clone());
        }
        // A buffer moves whole, and so do those that would leave no room for the new one.
        let mut moves = vec![false; layout.strides.len()];
        unfetchable
            .iter()
            .filter_map(|found| layout.get(&found.attribute))
            .for_each(|placed| moves[placed.buffer] = true);
        let room = if api == GraphicsApi::WebGpu { 7 } else { 15 };
        moves.iter_mut().filter(|moves| !**moves).skip(room).for_each(|moves| *moves = true);

        let moved = layout.attributes.iter().filter(|placed| moves[placed.buffer]);
        let formats = moved.map(|placed| (placed.attribute.clone(), nearest_format(placed.format, api)));
        let repacked = self.to_layout(&VertexLayout::default().with_buffer(formats))?;
        Ok(repacked.iter().chain(self.iter()).map(|(attribute, stream)| (attribute.clone(), stream.clone())).collect())
    }
}
