//! Drawing on a device, and into a target, that the caller owns.
//!
//! This is the only public module with wgpu's types, so that a later version of wgpu can get a module beside it.

use maquette_scene::view::{Figure, View};
use maquette_scene::{Attribute, Error, VertexLayout, cold_path};
#[doc(no_inline)]
pub use wgpu;

pub use crate::device::adapter::{AdapterSearch, backend_flag};
use crate::device::gpu::{self, Gpu};
use crate::passes::frame::Owner;
use crate::pipeline::keys::Attachments;
use crate::pipeline::mesh::vertex_format;
use crate::renderer::Renderer;
use crate::resources::targets::RenderTarget;

/// The features that the renderer uses where a device has them. It needs none.
pub const OPTIONAL_FEATURES: wgpu::Features = gpu::OPTIONAL_FEATURES;

/// A renderer on the caller's device. Errors go to the device's own handler.
pub fn renderer(device: &wgpu::Device, queue: &wgpu::Queue) -> Renderer {
    Renderer::on(Gpu::on(device.clone(), queue.clone()))
}

/// The caller's attachments. They must have the size of the [`View`], whose `samples` are ignored.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Target<'a> {
    /// The colour attachment, which gets premultiplied alpha. A floating-point format gets linear light, and any
    /// other gets sRGB.
    pub color: &'a wgpu::TextureView,
    /// The format of that view.
    pub format: wgpu::TextureFormat,
    /// The resolve target of a multisampled `color`, if any.
    pub resolve: Option<&'a wgpu::TextureView>,
    /// The depth attachment, which is tested and written.
    pub depth: &'a wgpu::TextureView,
    /// The format of that view.
    pub depth_format: wgpu::TextureFormat,
    /// The samples per pixel of `color` and `depth`.
    pub samples: u32,
    /// Whether depth is reversed, so that nearer surfaces have greater values.
    pub reversed_depth: bool,
    /// Whether to clear to the view's background and the farthest depth first.
    pub clear: bool,
}

impl<'a> Target<'a> {
    /// Takes the formats and the samples from the views' textures. Depth is not reversed, and nothing is cleared.
    pub fn new(color: &'a wgpu::TextureView, depth: &'a wgpu::TextureView) -> Self {
        let (format, samples, depth_format) =
            (color.texture().format(), color.texture().sample_count(), depth.texture().format());
        Self { color, format, resolve: None, depth, depth_format, samples, reversed_depth: false, clear: false }
    }
}

/// Records `figures` into `encoder`, which must be submitted before this renderer draws again.
///
/// To share depth with the caller's own drawing, give the viewpoint the caller's `clip_from_camera`. Glass shows the
/// figures and the view's background through it, but not what the caller drew.
pub fn draw(
    renderer: &mut Renderer,
    encoder: &mut wgpu::CommandEncoder,
    target: &Target,
    figures: &[Figure],
    view: &View,
) -> Result<(), Error> {
    let &Target { format: color, depth_format: depth, samples, reversed_depth, .. } = target;
    if !depth.has_depth_aspect()
        || !matches!(color.sample_type(None, None), Some(wgpu::TextureSampleType::Float { .. }))
    {
        let message = || format!("the target is {color:?} with {depth:?}; expected a colour format and a depth format");
        return Err(Error::new(cold_path(message)));
    }
    if view.size.contains(&0) {
        return Err(Error::new("the view has no pixels"));
    }
    let attachments = Attachments { color, depth, samples, reversed_depth };
    let attached = RenderTarget {
        color: target.color.clone(),
        resolve: target.resolve.cloned(),
        depth: target.depth.clone(),
        attachments,
    };
    renderer.update(figures)?;
    renderer.encode_picture(encoder, (&attached, Owner::Caller { clear: target.clear }), figures, view)
}

/// A [`VertexLayout`] for a pipeline of the caller's own. It holds the attributes that wgpu's layouts borrow.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VertexBuffers(Vec<(u64, Vec<wgpu::VertexAttribute>)>);

impl VertexBuffers {
    /// `location` and the error are as for [`VertexLayout::to_webgpu`].
    pub fn new(layout: &VertexLayout, location: impl Fn(&Attribute) -> Option<u32>) -> Result<Self, Error> {
        let buffers = layout.to_webgpu(location)?.into_iter().map(|buffer| {
            let attributes = buffer.attributes.iter().filter_map(|read| {
                let format = vertex_format(layout.get(&read.attribute)?.format);
                Some(wgpu::VertexAttribute { format, offset: read.offset, shader_location: read.shader_location })
            });
            (buffer.array_stride, attributes.collect())
        });
        Ok(Self(buffers.collect()))
    }

    /// For [`wgpu::VertexState::buffers`]: a slot for each buffer of the layout, empty if nothing in it is read.
    pub fn layouts(&self) -> Vec<Option<wgpu::VertexBufferLayout<'_>>> {
        let step_mode = wgpu::VertexStepMode::Vertex;
        let each = self.0.iter().map(|&(array_stride, ref attributes)| {
            (!attributes.is_empty()).then_some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
        });
        each.collect()
    }
}
