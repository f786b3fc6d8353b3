//! One model on a canvas: setting it up, and drawing it.

use host::{Given, json, or_fail, pixels};
use maquette::web::{cold_path, unpack_environment};
use maquette::wgpu30::{self, Target};
use maquette::{
    Background, Change, Environment, Figure, Framing, Hit, Id, LightMeter, Node, Orbit, PixelFormat, Player, Pose,
    Renderer, SceneData, Skeleton, View, Viewpoint,
};
use wgpu::{Features, TextureFormat, TextureUsages};

use crate::webgpu::{self, Capabilities};

pub struct Stage {
    device: wgpu::Device,
    queue: wgpu::Queue,
    renderer: Renderer,
    pub view: View,
    format: TextureFormat,
    /// The multisampled colour attachment and the depth attachment, which are as large as the canvas.
    attachments: Option<[wgpu::TextureView; 2]>,
    pub pose: Pose,
    /// It is drawn if the model has no meshes.
    pub skeleton: Option<Skeleton>,
    pub meter: LightMeter,
    pub player: Player,
    pub orbit: Orbit,
    /// The node of the file's camera that is looked through, in place of `orbit`.
    pub camera: Option<Id<Node>>,
    /// What the current clip reaches, if that has been measured, and whether it includes the ground.
    pub framing: Option<(Framing, bool)>,
    pub highlighted: Option<Hit>,
}

impl Stage {
    pub fn viewpoint(&self) -> Viewpoint {
        self.camera.and_then(|node| Viewpoint::of_node(&self.pose, node)).unwrap_or_else(|| self.orbit.viewpoint())
    }
}

pub fn figures<'a>(model: Figure<'a>, skeleton: &'a mut Option<Skeleton>) -> Vec<Figure<'a>> {
    let Some(skeleton) = skeleton else { return vec![model] };
    cold_path(|| {
        skeleton.follow(model.pose);
        skeleton.figures(model).into()
    })
}

/// The nodes that hold the file's cameras.
pub fn cameras(scene: &SceneData) -> impl Iterator<Item = (Id<Node>, &Node)> {
    scene.all::<Node>().filter(|(_, node)| node.camera.is_some())
}

pub fn name(name: &Option<String>) -> String {
    json::optional(name.as_deref().map(json::string))
}

/// Uploads the model, and answers with what it holds. `block_format` is a number of [`pixels::FORMATS`].
#[unsafe(no_mangle)]
extern "C" fn stage(
    mut data: Box<SceneData>,
    is_bgra: bool,
    is_software: bool,
    block_format: usize,
    largest_texture: u32,
    largest_buffer: f64,
) -> Box<Stage> {
    // The worker has tried each image, so one that has no pixels has had its warning.
    data.images.iter_mut().for_each(|image| image.encoded = None);
    let scene = or_fail(data.build());
    let features = match pixels::FORMATS[block_format] {
        PixelFormat::Bc7 => Features::TEXTURE_COMPRESSION_BC,
        PixelFormat::Astc4x4 => Features::TEXTURE_COMPRESSION_ASTC,
        PixelFormat::Etc2Rgba8 => Features::TEXTURE_COMPRESSION_ETC2,
        _ => Features::empty(),
    };
    let capabilities = Capabilities { is_software, features, largest_texture, largest_buffer: largest_buffer as u64 };
    let (device, queue) = webgpu::open(capabilities);
    let (mut renderer, pose) = (wgpu30::renderer(&device, &queue), Pose::rest(&scene));
    let mut skeleton = Skeleton::is_all_of(&scene).then(|| cold_path(|| or_fail(Skeleton::new(&pose))));
    // This is the slow part, which the worker must do. By the first frame it would also be too late to fetch `extras.wasm`.
    or_fail(renderer.preload(&figures(Figure::new(&pose), &mut skeleton)));

    let clips = scene
        .clips
        .iter()
        .map(|clip| json::object(&[("name", &name(&clip.name)), ("duration", &json::Number(clip.duration()))]));
    let camera_name = |node: &Node| match node.camera.filter(|_| node.name.is_none()) {
        Some(camera) => name(&scene[camera].name),
        None => name(&node.name),
    };
    host::reply(json::object(&[
        ("clips", &json::list(clips)),
        ("variants", &json::list(scene.variants.iter().map(|variant| json::string(&variant.name)))),
        ("scenes", &json::list(scene.root_sets.iter().map(|set| name(&set.name)))),
        ("cameras", &json::list(cameras(&scene).map(|(_, node)| camera_name(node)))),
        ("warnings", &host::warnings(&scene.findings)),
        ("defaultClip", &json::optional(scene.default_clip().map(Id::index))),
        ("defaultScene", &pose.root_set().index()),
        ("isSkeleton", &skeleton.is_some()),
    ]));

    let mut view = View::new(1, 1);
    view.background = Background::Transparent;
    Box::new(Stage {
        renderer,
        device,
        queue,
        view,
        format: if is_bgra { TextureFormat::Bgra8Unorm } else { TextureFormat::Rgba8Unorm },
        attachments: None,
        skeleton,
        meter: LightMeter::default(),
        pose,
        player: Player::new(&scene),
        orbit: Orbit::looking_at([0.0, 0.0, 1.0], [0.0; 3]),
        camera: None,
        framing: None,
        highlighted: None,
    })
}

/// Shows the scene at `index`, and returns whether anything is in it.
#[unsafe(no_mangle)]
extern "C" fn set_scene(stage: &mut Stage, index: usize) -> bool {
    let pose = &mut stage.pose;
    pose.set_root_set(Id::new(index));
    (stage.framing, stage.view.ground_level, stage.highlighted) = (None, None, None);
    stage.meter = LightMeter::default();
    let is_drawn = |node: &Node| node.mesh.is_some() || stage.skeleton.is_some();
    pose.scene().all::<Node>().any(|(id, node)| is_drawn(node) && pose.is_in_root_set(id))
}

/// Lights the model with what `environment.wasm` has made, or with the studio if that is null.
#[unsafe(no_mangle)]
extern "C" fn set_environment(stage: &mut Stage, packed: Option<Given>) {
    let unpack = |packed: Given| cold_path(|| unpack_environment(&packed));
    stage.view.environment = Some(packed.map_or_else(Environment::studio, unpack));
}

/// Draws into the canvas, and answers with what had to be changed to fit the device. An `exposure` of 0 is metered.
#[unsafe(no_mangle)]
extern "C" fn draw(
    stage: &mut Stage,
    width: u32,
    height: u32,
    exposure: f32,
    has_ground: bool,
    has_skybox: bool,
    variant: usize,
) {
    stage.view.viewpoint = Some(stage.viewpoint());
    let Stage { device, view, format, meter, .. } = stage;
    let describe = |format, sample_count| wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    };
    let whole = |texture: wgpu::Texture| texture.create_view(&wgpu::TextureViewDescriptor::default());
    if let Some(old) = stage.attachments.take_if(|_| view.size != [width, height]) {
        old.iter().for_each(|view| view.texture().destroy());
    }
    (view.size, view.exposure, view.ground) =
        ([width, height], if exposure > 0.0 { exposure } else { 1.0 }, has_ground);
    view.background = if has_skybox { Background::Environment } else { Background::Transparent };
    if exposure > 0.0 { LightMeter::default() } else { *meter }.expose(view);
    let [samples, depth] = stage.attachments.get_or_insert_with(|| {
        [*format, TextureFormat::Depth32Float]
            .map(|format| whole(device.create_texture(&describe(format, view.samples))))
    });
    let canvas = whole(webgpu::canvas_texture(&describe(*format, 1)));
    let mut target = Target::new(samples, depth);
    (target.resolve, target.reversed_depth, target.clear) = (Some(&canvas), true, true);

    let variant = (variant < stage.pose.scene().variants.len()).then(|| Id::new(variant));
    let model = Figure::new(&stage.pose).with_variant(variant);
    let highlight = stage.highlighted.as_ref().map(|hit| Change::highlight(&model, hit));
    let figures = figures(model.with_changes(highlight.as_slice()), &mut stage.skeleton);
    let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
    or_fail(wgpu30::draw(&mut stage.renderer, &mut encoder, &target, &figures, view));
    stage.queue.submit([encoder.finish()]);
    host::reply(host::warnings(&stage.renderer.take_findings()));
}
