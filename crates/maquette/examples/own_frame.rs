//! Draws a model into an application's own wgpu frame, sharing the application's depth buffer.
//!
//!     cargo run --example own_frame -- model.glb out.png
//!
//! The application's pipeline draws a water plane. The model is drawn afterwards, and the depth test hides its
//! submerged parts.

use std::error::Error;

use glam::camera::rh::proj::directx;
use glam::{Mat4, Vec3};
use maquette::wgpu30::{self, wgpu};
use maquette::{Attribute, Figure, Pose, Stream, Vertices, View, Viewpoint};
use wgpu::util::{BufferInitDescriptor, DeviceExt};

const SIZE: wgpu::Extent3d = wgpu::Extent3d { width: 640, height: 480, depth_or_array_layers: 1 };
const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const WATER: &str = "
    @vertex fn place(@location(0) clip: vec4f) -> @builtin(position) vec4f { return clip; }
    @fragment fn shade() -> @location(0) vec4f { return vec4f(0.02, 0.2, 0.45, 1.0); }";

fn main() -> Result<(), Box<dyn Error>> {
    let [model, output] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: own_frame MODEL OUT.png".into());
    };
    let pose = Pose::rest(&maquette::load(model)?);
    let (middle, reach) = (Vec3::from(pose.bounds().center()), Vec3::from(pose.bounds().size()).length());

    // The application creates its own device, render targets and camera.
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
    let color = attachment(&device, COLOR, wgpu::TextureUsages::COPY_SRC);
    let depth = attachment(&device, DEPTH, wgpu::TextureUsages::empty());
    let mut viewpoint = Viewpoint::look_at((middle + Vec3::new(0.8, 0.6, 1.4) * reach).into(), middle.into(), 0.6);
    let clip_from_camera = directx::perspective(0.6, SIZE.width as f32 / SIZE.height as f32, 0.1 * reach, 5.0 * reach);
    let clip_from_world = clip_from_camera * Mat4::from_cols_array_2d(&viewpoint.world_from_camera).inverse();

    let mut encoder = device.create_command_encoder(&Default::default());
    let corners = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]].map(|[x, z]| Vec3::new(x, 0.0, z));
    let corners = corners.map(|corner| (clip_from_world * (middle + 0.5 * reach * corner).extend(1.0)).to_array());
    let water = Vertices::new().with(Attribute::Position, Stream::from_floats(corners.into()));
    draw_water(&device, &mut encoder, [&color, &depth], &water)?;

    // Draw the model with maquette. It uses the application's projection, so its depth values match the water's.
    viewpoint.clip_from_camera = Some(clip_from_camera.to_cols_array_2d());
    let view = View::new(SIZE.width, SIZE.height).seen_from(viewpoint);
    let mut renderer = wgpu30::renderer(&device, &queue);
    wgpu30::draw(&mut renderer, &mut encoder, &wgpu30::Target::new(&color, &depth), &[Figure::new(&pose)], &view)?;

    let (size, usage) = (4 * SIZE.width * SIZE.height, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size.into(),
        usage,
        mapped_at_creation: false,
    });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIZE.width), ..Default::default() };
    let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
    encoder.copy_texture_to_buffer(color.texture().as_image_copy(), destination, SIZE);
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let mut png = png::Encoder::new(std::fs::File::create(output)?, SIZE.width, SIZE.height);
    png.set_color(png::ColorType::Rgba);
    Ok(png.write_header()?.write_image_data(&buffer.get_mapped_range(..)?)?)
}

fn attachment(device: &wgpu::Device, format: wgpu::TextureFormat, usage: wgpu::TextureUsages) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: SIZE,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | usage,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

/// Clears both attachments and draws a triangle strip. A loaded primitive's vertices can be bound in the same way.
fn draw_water(
    device: &wgpu::Device,
    encoder: &mut wgpu::CommandEncoder,
    [color, depth]: [&wgpu::TextureView; 2],
    vertices: &Vertices,
) -> Result<(), maquette::Error> {
    let (layout, buffers) = vertices.layout_and_buffers();
    let described = wgpu30::VertexBuffers::new(&layout, Attribute::usual_location)?;
    let source = wgpu::ShaderSource::Wgsl(WATER.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("water"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &described.layouts(),
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(COLOR.into())],
        }),
        primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..Default::default() },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });

    let store = wgpu::StoreOp::Store;
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: color,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::WHITE), store },
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store }),
            stencil_ops: None,
        }),
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    for (slot, contents) in (0..).zip(&buffers) {
        let usage = wgpu::BufferUsages::VERTEX;
        let buffer = device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
        pass.set_vertex_buffer(slot, buffer.slice(..));
    }
    pass.draw(0..vertices.len() as u32, 0..1);
    Ok(())
}
