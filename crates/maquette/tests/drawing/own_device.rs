//! Drawing on the caller's device, into the caller's target.

use glam::camera::rh::proj::directx;
use maquette::wgpu30::{self, wgpu};

use crate::fixtures::*;

fn on_each_device(limits: wgpu::Limits, test: impl Fn(&wgpu::Device, &wgpu::Queue)) {
    backends().into_iter().for_each(|backend| on_device(backend, &limits, &test));
}

fn on_device(backend: Option<Backend>, limits: &wgpu::Limits, test: impl Fn(&wgpu::Device, &wgpu::Queue)) {
    let _alone = ONE_DEVICE.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    descriptor.backends = if backend == Some(Backend::Gl) { wgpu::Backends::GL } else { wgpu::Backends::PRIMARY };
    let adapter = pollster::block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default())).unwrap();
    let descriptor = wgpu::DeviceDescriptor { required_limits: limits.clone(), ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    test(&device, &queue);
}

fn attachment(device: &wgpu::Device, format: wgpu::TextureFormat, sample_count: u32) -> wgpu::TextureView {
    let is_read = sample_count == 1 && !format.has_depth_aspect();
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT
            | if is_read { wgpu::TextureUsages::COPY_SRC } else { wgpu::TextureUsages::empty() },
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

/// The bytes of the pixel in the middle.
fn middle(device: &wgpu::Device, queue: &wgpu::Queue, view: &wgpu::TextureView) -> Vec<u8> {
    let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
    let buffer =
        device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 256, usage, mapped_at_creation: false });
    let mut encoder = device.create_command_encoder(&Default::default());
    let from =
        wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x: 32, y: 32, z: 0 }, ..view.texture().as_image_copy() };
    encoder.copy_texture_to_buffer(
        from,
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: Default::default() },
        Default::default(),
    );
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., |mapped| mapped.unwrap());
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    buffer.get_mapped_range(..8).unwrap().to_vec()
}

fn draw_into(
    renderer: &mut Renderer,
    (device, queue): (&wgpu::Device, &wgpu::Queue),
    target: &wgpu30::Target,
    scene: &Scene,
    view: &View,
) {
    let mut encoder = device.create_command_encoder(&Default::default());
    wgpu30::draw(renderer, &mut encoder, target, &[Figure::new(&Pose::rest(scene))], view).unwrap();
    queue.submit([encoder.finish()]);
}

#[test]
fn a_float_target_gets_radiance_and_a_plain_one_gets_srgb() {
    let scene = swatch(|_| {
        matte([0.0; 4]).with_factor(Factor::Emissive, &[1.0, 0.0625, 0.0]).with_factor(Factor::EmissiveStrength, &[8.0])
    });
    on_each_device(wgpu::Limits::downlevel_webgl2_defaults(), |device, queue| {
        let mut renderer = wgpu30::renderer(device, queue);
        // 8 and 0.5 as half floats; then blue, green and red in sRGB.
        for (format, expected) in [
            (wgpu::TextureFormat::Rgba16Float, [0, 0x48, 0, 0x38]),
            (wgpu::TextureFormat::Bgra8Unorm, [0, 188, 255, 255]),
        ] {
            let (color, resolve) = (attachment(device, format, 4), attachment(device, format, 1));
            let depth = attachment(device, wgpu::TextureFormat::Depth24Plus, 4);
            let mut target = wgpu30::Target::new(&color, &depth);
            (target.resolve, target.clear) = (Some(&resolve), true);
            draw_into(&mut renderer, (device, queue), &target, &scene, &plain());
            assert_eq!(middle(device, queue, &resolve)[..4], expected, "{format:?}");
        }
    });
}

#[test]
fn depth_is_shared_in_either_direction() {
    let at_depth = |z: f32, color| scene(|data| _ = put(data, square(), unlit(color), at([0.0, 0.0, z], 1.0)));
    on_each_device(wgpu::Limits::downlevel_webgl2_defaults(), |device, queue| {
        let mut renderer = wgpu30::renderer(device, queue);
        let (color, depth) = (
            attachment(device, wgpu::TextureFormat::Rgba8UnormSrgb, 1),
            attachment(device, wgpu::TextureFormat::Depth32Float, 1),
        );
        for (reversed_depth, lens) in [
            (false, directx::perspective(1.0, 1.0, 0.1, 50.0)),
            (true, directx::perspective_infinite_reverse(1.0, 1.0, 0.1)),
        ] {
            let mut viewpoint = Viewpoint::look_at([0.0, 0.0, 5.0], [0.0; 3], 1.0);
            viewpoint.clip_from_camera = Some(lens.to_cols_array_2d());
            let mut target = wgpu30::Target::new(&color, &depth);
            (target.reversed_depth, target.clear) = (reversed_depth, true);
            for (scene, expected) in [
                (at_depth(0.0, RED), [255, 0, 0]),
                (at_depth(-1.0, GREEN), [255, 0, 0]),
                (at_depth(1.0, BLUE), [0, 0, 255]),
            ] {
                draw_into(&mut renderer, (device, queue), &target, &scene, &plain().seen_from(viewpoint));
                assert_eq!(middle(device, queue, &color)[..3], expected);
                target.clear = false;
            }
        }
    });
}

#[test]
fn what_is_too_large_for_the_adapter_is_scaled_down_or_split_with_a_warning() {
    // 200 x 200 small squares of their own make a mesh of 1.9 MB of positions.
    let corner = |at: usize| {
        let (cell, [x, y]) = (at / 4, [[0, 0], [1, 0], [1, 1], [0, 1]][at % 4]);
        [(cell % 200 + x) as f32 / 100.0 - 1.0, (cell / 200 + y) as f32 / 100.0 - 1.0, 0.0]
    };
    let positions: Vec<[f32; 3]> = (0..160_000).map(corner).collect();
    let uvs = Stream::from_floats(positions.iter().map(|&[x, ..]| [x / 2.0 + 0.5, 0.5]).collect());
    let vertices =
        Vertices::new().with(Attribute::Position, Stream::from_floats(positions)).with(Attribute::TexCoord(0), uvs);
    let indices =
        Stream::from_indices((0..40_000).flat_map(|cell| [0, 1, 2, 0, 2, 3].map(|corner| 4 * cell + corner)).collect());
    let scene = scene(|data| {
        let wide = texture(
            data,
            5000,
            &Vec::from_iter((0..5000).map(|x| if x < 2500 { [255, 0, 0, 255] } else { [0, 0, 255, 255] })),
        );
        put(
            data,
            Primitive::new(vertices, Some(indices)),
            unlit(WHITE).with_texture(Slot::BaseColor, wide),
            Transform::IDENTITY,
        );
    });
    on_each_device(
        wgpu::Limits { max_buffer_size: 1 << 20, ..wgpu::Limits::downlevel_webgl2_defaults() },
        |device, queue| {
            let mut renderer = wgpu30::renderer(device, queue);
            let picture = draw(&mut renderer, &scene, &plain());
            assert_eq!((count(&picture, |pixel| pixel != BLACK), renderer.stats().triangles), (32 * 32, 80_000));
            assert_eq!((pixel(&picture, -0.5, 0.0), pixel(&picture, 0.5, 0.0)), ([255, 0, 0, 255], [0, 0, 255, 255]));
            assert_eq!(
                Vec::from_iter(renderer.take_findings().into_iter().map(|finding| finding.code)),
                ["MESH_SPLIT", "IMAGE_SCALED_DOWN"]
            );
        },
    );
}

#[cfg(feature = "trace")]
#[test]
fn tracing_is_refused_by_a_device_that_binds_too_little() {
    let scene = swatch(|_| unlit(RED));
    for (textures, buffers, refusal) in
        [(8, 7, None), (7, 7, Some("TRACING_UNSUPPORTED")), (8, 6, Some("TRACING_UNSUPPORTED"))]
    {
        let limits = wgpu::Limits {
            max_storage_textures_per_shader_stage: textures,
            max_storage_buffers_per_shader_stage: buffers,
            ..wgpu::Limits::default()
        };
        on_device(None, &limits, |device, queue| {
            let (pose, mut options) = (Pose::rest(&scene), TraceOptions::default());
            options.samples = Some(1);
            let go_on = |_| std::ops::ControlFlow::Continue(());
            let traced = wgpu30::renderer(device, queue).trace(&[Figure::new(&pose)], &plain(), &options, go_on);
            assert_eq!(traced.as_ref().err().map(Error::code), refusal.map(Some));
        });
    }
}

#[test]
fn a_vertex_layout_becomes_wgpus_own() {
    let layout = VertexLayout::default()
        .with_buffer([(Attribute::Joints(0), Format::new(Component::U8, 4)), (Attribute::Position, Format::float(3))])
        .with_buffer([(Attribute::Color(0), Format::normalized(Component::U8, 3))])
        .with_buffer([(Attribute::TexCoord(0), Format::normalized(Component::I16, 2))]);
    assert_eq!(wgpu30::VertexBuffers::new(&layout, Attribute::usual_location).unwrap_err().place(), Some("COLOR_0"));

    let but_color = |attribute: &Attribute| attribute.usual_location().filter(|_| *attribute != Attribute::Color(0));
    let buffer = |array_stride, attributes| {
        Some(wgpu::VertexBufferLayout { array_stride, step_mode: wgpu::VertexStepMode::Vertex, attributes })
    };
    let (first, last) =
        (wgpu::vertex_attr_array![5 => Uint8x4, 0 => Float32x3], wgpu::vertex_attr_array![3 => Snorm16x2]);
    let found = wgpu30::VertexBuffers::new(&layout, but_color).unwrap();
    assert_eq!(found.layouts(), [buffer(16, &first[..]), None, buffer(4, &last[..])]);
}
