//! Translates vertex layouts into the descriptors of WebGPU, OpenGL and Direct3D, as plain data.

use crate::{Attribute, AttributeLayout, Component, Error, Format, Repack, VertexLayout, Vertices};

/// The largest vertex stride, in bytes, that all three APIs guarantee to support.
const LONGEST_STRIDE: usize = 2048;

/// A graphics API, which determines the vertex formats, strides and offsets that are allowed.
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

/// A vertex attribute that a graphics API cannot read in its stored layout. [`Vertices::fetchable_by`] repacks it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unfetchable {
    /// The attribute that must be repacked.
    pub attribute: Attribute,
    /// Why the API cannot read it.
    pub reason: Repack,
    /// The closest vertex format that the API supports.
    pub format: Format,
}

/// The fields of a `GPUVertexBufferLayout` or `wgpu::VertexBufferLayout` with a per-vertex step mode.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WebGpuBuffer {
    /// The vertex stride, in bytes.
    pub array_stride: u64,
    /// The buffer's attributes that were assigned a shader location.
    pub attributes: Vec<WebGpuAttribute>,
}

/// The fields of a `GPUVertexAttribute` or `wgpu::VertexAttribute`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WebGpuAttribute {
    /// The vertex attribute that this entry describes.
    pub attribute: Attribute,
    /// The `GPUVertexFormat`, such as `float32x3`.
    pub format: String,
    /// The attribute's offset from the start of a vertex, in bytes.
    pub offset: u64,
    /// The shader's `@location`.
    pub shader_location: u32,
    /// Whether the shader input must have an integer type, as it must for joint indices and for quantised positions
    /// that are not normalised.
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
    /// The vertex attribute that this entry describes.
    pub attribute: Attribute,
    /// The attribute's location in the shader.
    pub index: u32,
    /// The number of components, from 1 to 4.
    pub size: i32,
    /// The component type, such as `GL_FLOAT`.
    pub data_type: u32,
    /// Whether integers are normalised to the range from 0 to 1, or from -1 to 1 if they are signed.
    pub normalized: bool,
    /// Whether to call `glVertexAttribIFormat` or `glVertexAttribIPointer` instead, which joint indices require.
    pub integer: bool,
    /// The attribute's offset from the start of a vertex, in bytes.
    pub relative_offset: u32,
    /// The index of the attribute's vertex buffer in the layout.
    pub binding: u32,
    /// The vertex stride, in bytes.
    pub stride: i32,
}

/// The fields of a `D3D11_INPUT_ELEMENT_DESC` or `D3D12_INPUT_ELEMENT_DESC` for per-vertex data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Direct3dElement {
    /// The vertex attribute that this entry describes.
    pub attribute: Attribute,
    /// The HLSL semantic, such as `TEXCOORD` or `BLENDINDICES`. A custom attribute uses its own name without any
    /// trailing digits.
    pub semantic_name: String,
    /// The attribute's set index, or the trailing digits of a custom attribute's name.
    pub semantic_index: u32,
    /// A `DXGI_FORMAT`.
    pub format: u32,
    /// The index of the attribute's vertex buffer in the layout.
    pub input_slot: u32,
    /// The attribute's offset from the start of a vertex, in bytes.
    pub aligned_byte_offset: u32,
    /// Whether the shader input must have an integer type, as it must for joint indices and for quantised positions
    /// that are not normalised.
    pub integer: bool,
}

impl Attribute {
    /// A fixed shader location for each standard attribute: position 0, normal 1, tangent 2, texture coordinates 3,
    /// colour 4, joints 5 and weights 6. The second set of the last four uses 7 to 10, and the third set 11 to 14.
    /// Returns `None` for later sets and for other attributes.
    pub fn usual_location(&self) -> Option<u32> {
        let (first, set) = match *self {
            Self::Position => (0, 0),
            Self::Normal => (1, 0),
            Self::Tangent => (2, 0),
            Self::TexCoord(set) => (3, set),
            Self::Color(set) => (4, set),
            Self::Joints(set) => (5, set),
            Self::Weights(set) => (6, set),
            Self::DualQuaternion | Self::Custom(_) => return None,
        };
        (set < 3).then(|| first + 4 * u32::from(set))
    }
}

impl Component {
    /// The OpenGL type constant, such as `GL_FLOAT`, for vertex attributes and for `glDrawElements`.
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

/// The `DXGI_FORMAT` value of `format`, which must be a format that Direct3D supports.
fn dxgi_format(format: Format) -> u32 {
    // dxgiformat.h orders the formats of each size as FLOAT, UINT for 32-bit components, and as UNORM, UINT, SNORM,
    // SINT for smaller ones.
    let first = match format.component.size() {
        4 => [41, 16, 6, 2],
        2 => [56, 35, 0, 11],
        _ => [61, 49, 0, 28],
    };
    let signed = matches!(format.component, Component::I8 | Component::I16);
    let place = 2 * u32::from(signed) + u32::from(is_integer(format));
    // The R8G8B8A8 formats have an extra entry, UNORM_SRGB, after UNORM.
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
        Attribute::DualQuaternion => ("_DUAL_QUATERNION", 0),
        Attribute::Custom(name) => {
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            (stem, name[stem.len()..].parse().unwrap_or(0))
        }
    }
}

impl VertexLayout {
    /// The attributes that `api` cannot read from this layout. If the list is empty, the buffers can be uploaded
    /// unchanged.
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

    /// The attributes to which `location` assigns a shader location. Fails if `api` cannot read one of them.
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

    /// Describes the layout to WebGPU, with one entry per vertex buffer. `location` returns the shader location of each
    /// attribute that the shader reads; [`Attribute::usual_location`] is a suitable default. The error names an
    /// attribute that must be repacked.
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

    /// Describes the layout to OpenGL, with one entry for each attribute to which `location` assigns a shader location.
    /// See [`VertexLayout::to_webgpu`].
    pub fn to_opengl(&self, location: impl Fn(&Attribute) -> Option<u32>) -> Result<Vec<OpenGlAttribute>, Error> {
        let describe = |(placed, index): (&AttributeLayout, u32)| OpenGlAttribute {
            attribute: placed.attribute.clone(),
            index,
            size: placed.format.width.into(),
            data_type: placed.format.component.opengl_type(),
            normalized: placed.format.normalized,
            // OpenGL converts the other integer attributes to floats automatically.
            integer: is_integer(placed.format) && matches!(placed.attribute, Attribute::Joints(_)),
            relative_offset: placed.offset as u32,
            binding: placed.buffer as u32,
            stride: self.strides[placed.buffer] as i32,
        };
        Ok(self.located(GraphicsApi::OpenGl, location)?.into_iter().map(describe).collect())
    }

    /// Describes the layout to Direct3D, with one input element per attribute. Each input slot's stride is in
    /// [`VertexLayout::strides`]. The error names an attribute that must be repacked.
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
    /// Returns these vertices in a layout that `api` can read. The buffers that it cannot read are repacked into one
    /// new buffer, and the others are shared without copying.
    pub fn fetchable_by(&self, api: GraphicsApi) -> Result<Self, Error> {
        let layout = self.layout();
        let unfetchable = layout.unfetchable_by(api);
        if unfetchable.is_empty() {
            return Ok(self.clone());
        }
        // A buffer is repacked whole if any of its attributes needs it. Further buffers are repacked if they would
        // leave no binding slot for the new one.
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
