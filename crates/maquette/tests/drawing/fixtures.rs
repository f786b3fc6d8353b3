//! Small scenes and plain views, whose pictures can be worked out by hand.

use std::sync::Mutex;

use glam::{Quat, Vec3};
pub use maquette::*;

pub const WHITE: [f32; 4] = [1.0; 4];
pub const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
pub const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];
pub const BLUE: [f32; 4] = [0.0, 0.0, 1.0, 1.0];
pub const BLACK: [u8; 4] = [0, 0, 0, 255];
/// The side of a plain view, which shows from -2 to 2.
pub const SIDE: u32 = 64;

pub fn backends() -> Vec<Option<Backend>> {
    if cfg!(target_os = "linux") { vec![Some(Backend::Vulkan), Some(Backend::Gl)] } else { vec![None] }
}

/// Drivers do not all take kindly to devices that come and go on several threads.
pub static ONE_DEVICE: Mutex<()> = Mutex::new(());

pub fn on_each_backend(test: impl Fn(&mut Renderer)) {
    let _alone = ONE_DEVICE.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    for backend in backends() {
        let mut options = GpuOptions::default();
        options.backend = backend;
        let mut renderer = Renderer::new(&options).unwrap();
        println!("on {}", renderer.adapter());
        test(&mut renderer);
    }
}

/// From -1 to 1 in the XY plane, facing +Z, with the top left of an image at its top left.
pub fn square() -> Primitive {
    let vertices = Vertices::new()
        .with(
            Attribute::Position,
            Stream::from_floats(vec![[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]]),
        )
        .with(Attribute::Normal, Stream::from_floats(vec![[0.0, 0.0, 1.0]; 4]))
        .with(Attribute::TexCoord(0), Stream::from_floats(vec![[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]]));
    Primitive::new(vertices, Some(Stream::from_indices(vec![0, 1, 2, 0, 2, 3])))
}

/// The 24 vertices of a cube from -1 to 1, as positions and normals, and its indices.
pub fn cube_data() -> (Vec<[f32; 3]>, Vec<[f32; 3]>, Stream) {
    let turns = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z]
        .map(|to| Quat::from_rotation_arc(Vec3::Z, to));
    let corners = [[-1.0, -1.0, 1.0], [1.0, -1.0, 1.0], [1.0, 1.0, 1.0], [-1.0, 1.0, 1.0]];
    let turned = |points: [[f32; 3]; 4]| {
        turns.iter().flat_map(|turn| points.map(|point| (*turn * Vec3::from(point)).round().into())).collect()
    };
    let indices = (0..6).flat_map(|face| [0, 1, 2, 0, 2, 3].map(|corner| 4 * face + corner)).collect();
    (turned(corners), turned([[0.0, 0.0, 1.0]; 4]), Stream::from_indices(indices))
}

pub fn cube() -> Primitive {
    let (positions, normals, indices) = cube_data();
    let vertices = Vertices::new().with(Attribute::Position, Stream::from_floats(positions));
    Primitive::new(vertices.with(Attribute::Normal, Stream::from_floats(normals)), Some(indices))
}

/// Normals come before positions, which is not the usual order.
pub fn interleaved_cube() -> (Primitive, VertexLayout) {
    let (positions, normals, indices) = cube_data();
    let woven: Vec<[f32; 3]> =
        normals.iter().zip(&positions).flat_map(|(&normal, &position)| [normal, position]).collect();
    let layout = VertexLayout::default()
        .with_buffer([(Attribute::Normal, Format::float(3)), (Attribute::Position, Format::float(3))]);
    (Primitive::new(Vertices::from_layout(&layout, &[Blob::from_values(woven)], 24).unwrap(), Some(indices)), layout)
}

pub fn with(mut primitive: Primitive, attribute: Attribute, stream: Stream) -> Primitive {
    primitive.vertices.insert(attribute, stream);
    primitive
}

pub fn without(mut primitive: Primitive, attribute: Attribute) -> Primitive {
    primitive.vertices.remove(&attribute);
    primitive
}

/// Lambertian: it has no highlight at all.
pub fn matte(color: [f32; 4]) -> Material {
    let material = Material::default().with_factor(Factor::BaseColor, &color);
    material.with_factor(Factor::Metallic, &[0.0]).with_factor(Factor::Specular, &[0.0])
}

pub fn unlit(color: [f32; 4]) -> Material {
    let mut material = matte(color);
    material.shading = Shading::Unlit;
    material
}

pub fn with_alpha(mut material: Material, mode: AlphaMode) -> Material {
    material.alpha_mode = mode;
    material
}

pub fn pixels(width: u32, texels: &[[u8; 4]]) -> Pixels {
    Pixels::new(width, texels.len() as u32 / width, PixelFormat::Rgba8, texels.concat())
}

/// A texture whose texels stay sharp.
pub fn texture(data: &mut SceneData, width: u32, texels: &[[u8; 4]]) -> TextureRef {
    let mut texture = TextureRef::new(data.add(Image::from_pixels(pixels(width, texels))));
    texture.sampler.magnify = Some(Filter::Nearest);
    texture
}

pub fn at(translation: [f32; 3], scale: f32) -> Transform {
    Transform { translation, scale: [scale; 3], ..Transform::IDENTITY }
}

pub fn turned(transform: Transform, axis: Vec3, degrees: f32) -> Transform {
    Transform { rotation: Quat::from_axis_angle(axis, degrees.to_radians()).into(), ..transform }
}

pub fn mesh(data: &mut SceneData, mut primitive: Primitive, material: Material) -> Id<Mesh> {
    primitive.material = Some(data.add(material));
    let mut mesh = Mesh::new([primitive]);
    mesh.targets = vec![MorphTarget::default(); mesh.primitives[0].targets.len()];
    data.add(mesh)
}

pub fn put(data: &mut SceneData, primitive: Primitive, material: Material, transform: Transform) -> Id<Node> {
    let mesh = mesh(data, primitive, material);
    data.add(Node::with_mesh(mesh, transform))
}

pub fn scene(fill: impl FnOnce(&mut SceneData)) -> Scene {
    let mut data = SceneData::new();
    fill(&mut data);
    data.build().unwrap()
}

/// One square, whose material may add images.
pub fn swatch(material: impl FnOnce(&mut SceneData) -> Material) -> Scene {
    scene(|data| {
        let material = material(data);
        put(data, square(), material, Transform::IDENTITY);
    })
}

pub fn flat_from(eye: [f32; 3], half_side: f32) -> Viewpoint {
    let placed = Viewpoint::look_at(eye, [0.0; 3], 1.0).world_from_camera;
    Viewpoint::new(placed, Projection::Orthographic { x_mag: half_side, y_mag: half_side })
}

/// Straight down -Z with no perspective, on black, with no light, shadow, anti-aliasing or tone curve.
pub fn plain() -> View {
    let mut view = View::without_light(SIDE, SIDE).seen_from(flat_from([0.0, 0.0, 10.0], 2.0));
    (view.samples, view.shadows, view.tone_map, view.background) = (1, false, ToneMap::None, Background::Color([0; 3]));
    view
}

/// A plain view in which a white matte square has a radiance of one.
pub fn sunlit() -> View {
    plain().with_sun([0.0, 0.0, -1.0], std::f32::consts::PI)
}

pub fn showing(show: Show) -> View {
    let mut view = plain();
    view.show = Some(show);
    view
}

pub fn even_light(radiance: f32) -> Environment {
    Environment::from_panorama(1, 1, &[[radiance; 3]]).unwrap()
}

pub fn draw(renderer: &mut Renderer, scene: &Scene, view: &View) -> Picture {
    draw_figures(renderer, &[Figure::new(&Pose::rest(scene))], view)
}

pub fn draw_figures(renderer: &mut Renderer, figures: &[Figure], view: &View) -> Picture {
    renderer.render(figures, view).unwrap().wait().unwrap()
}

/// The pixel of a plain view that holds a point.
pub fn pixel(picture: &Picture, x: f32, y: f32) -> [u8; 4] {
    picture.pixel(((x + 2.0) / 4.0 * picture.width as f32) as u32, ((2.0 - y) / 4.0 * picture.height as f32) as u32)
}

pub fn light_of(code: u8) -> f32 {
    let value = f32::from(code) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

pub fn light(picture: &Picture, x: f32, y: f32) -> [f32; 3] {
    let [r, g, b, _] = pixel(picture, x, y);
    [r, g, b].map(light_of)
}

/// Within what two codes of sRGB span at the bright end.
#[track_caller]
pub fn assert_light(picture: &Picture, [x, y]: [f32; 2], expected: [f32; 3]) {
    let found = light(picture, x, y);
    let is_near = (0..3).all(|channel| (found[channel] - expected[channel]).abs() <= 0.003 + 0.02 * expected[channel]);
    assert!(is_near, "at {x}, {y}: {found:?}, expected {expected:?}");
}

/// The normal that a view of [`Show::Normals`] has at a point.
#[track_caller]
pub fn assert_normal(picture: &Picture, [x, y]: [f32; 2], expected: Vec3) {
    let found = Vec3::from_slice(&pixel(picture, x, y).map(|code| f32::from(code) / 127.5 - 1.0));
    assert!(found.abs_diff_eq(expected.normalize(), 0.025), "at {x}, {y}: {found}, expected {}", expected.normalize());
}

pub fn count(picture: &Picture, is_counted: impl Fn([u8; 4]) -> bool) -> usize {
    picture.rgba.as_chunks().0.iter().filter(|&&pixel| is_counted(pixel)).count()
}

/// The pixels in which some channel differs by more than `tolerance`.
pub fn differing(a: &Picture, b: &Picture, tolerance: u8) -> usize {
    let pairs = a.rgba.chunks(4).zip(b.rgba.chunks(4));
    pairs.filter(|(a, b)| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > tolerance)).count()
}
