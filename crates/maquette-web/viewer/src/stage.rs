//! One model on a canvas: playing, framing, drawing and picking.

use host::{json, or_fail, pixels};
use maquette::web::cold_path;
use maquette::wgpu30::{self, Target};
use maquette::{
    Action, Background, Figure, Framing, Id, LightMeter, Mixer, PixelFormat, Pose, Prepared, Renderer, Repeat,
    SceneData, Skeleton, View, Viewpoint,
};
use wgpu::{Features, TextureFormat, TextureUsages};

use crate::webgpu::{self, Capabilities};

/// A clip's motion is framed by this many of its poses.
const POSES_FRAMED: u16 = 12;

struct Stage {
    device: wgpu::Device,
    queue: wgpu::Queue,
    renderer: Renderer,
    view: View,
    format: TextureFormat,
    /// The multisampled colour attachment and the depth attachment, which are as large as the canvas.
    attachments: Option<[wgpu::TextureView; 2]>,
    pose: Pose,
    /// It is drawn if the model has no meshes.
    skeleton: Option<Skeleton>,
    meter: LightMeter,
    mixer: Mixer,
    /// One for each clip that has been played.
    actions: Vec<Option<Id<Action>>>,
    playing: Option<Id<Action>>,
}

/// Answers with the model's clips, variants and warnings. `block_format` is a number of [`pixels::FORMATS`].
#[unsafe(no_mangle)]
extern "C" fn stage(
    mut data: Box<SceneData>,
    is_bgra: bool,
    is_software: bool,
    block_format: usize,
    largest_texture: u32,
    largest_buffer: f64,
) -> Box<Stage> {
    // The page has tried each image, so one that has no pixels has had its warning.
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
    let mut renderer = wgpu30::renderer(&device, &queue);
    // The scene is prepared now, because by the first frame it would be too late to fetch `extras.wasm`.
    or_fail(renderer.add(Prepared::new(&scene)));

    let clips = scene
        .clips
        .iter()
        .map(|clip| json::object(&[("name", &name(&clip.name)), ("duration", &json::number(clip.duration()))]));
    host::reply(json::object(&[
        ("clips", &json::list(clips)),
        ("defaultClip", &json::optional(scene.default_clip().map(Id::index))),
        ("variants", &json::list(scene.variants.iter().map(|variant| json::string(&variant.name)))),
        ("warnings", &host::warnings(&scene.findings)),
    ]));

    let mut view = View::new(1, 1);
    view.background = Background::Transparent;
    let pose = Pose::rest(&scene);
    Box::new(Stage {
        renderer,
        device,
        queue,
        view,
        format: if is_bgra { TextureFormat::Bgra8Unorm } else { TextureFormat::Rgba8Unorm },
        attachments: None,
        skeleton: Skeleton::is_all_of(&scene).then(|| cold_path(|| or_fail(Skeleton::new(&pose)))),
        meter: LightMeter::of(&[Figure::new(&pose)]),
        pose,
        mixer: Mixer::new(&scene),
        actions: vec![None; scene.clips.len()],
        playing: None,
    })
}

fn figures<'a>(model: Figure<'a>, skeleton: &'a mut Option<Skeleton>) -> Vec<Figure<'a>> {
    let Some(skeleton) = skeleton else { return vec![model] };
    cold_path(|| {
        skeleton.follow(model.pose);
        skeleton.figures(model).into()
    })
}

fn name(name: &Option<String>) -> String {
    json::optional(name.as_deref().map(json::string))
}

fn vector(values: [f32; 3]) -> String {
    json::list(values.map(json::number))
}

/// Fades to the start of `clip`, or to the rest pose if there is none of that index.
#[unsafe(no_mangle)]
extern "C" fn play(stage: &mut Stage, clip: usize, fade_seconds: f32, repeats: bool, backwards: bool) {
    let Stage { mixer, actions, playing, .. } = stage;
    let next = actions.get_mut(clip).map(|action| *action.get_or_insert_with(|| mixer.add(Id::new(clip))));
    if let Some(action) = next {
        mixer[action].repeat = if repeats { Repeat::Loop } else { Repeat::Once };
        mixer.crossfade(action, fade_seconds);
        mixer[action].seek(if backwards { f32::INFINITY } else { f32::NEG_INFINITY });
    } else {
        actions.iter().flatten().for_each(|&action| mixer.fade_out(action, fade_seconds));
    }
    *playing = next;
}

/// Goes to `seconds` from the start of the clip, and ends any fade.
#[unsafe(no_mangle)]
extern "C" fn seek(stage: &mut Stage, seconds: f32) {
    if let Some(action) = stage.playing {
        let start = stage.pose.scene()[stage.mixer[action].clip()].start;
        stage.mixer.crossfade(action, 0.0);
        stage.mixer[action].seek(start + seconds);
    }
}

/// Poses the model `seconds` later, and returns the time from the start of the clip.
#[unsafe(no_mangle)]
extern "C" fn advance(stage: &mut Stage, seconds: f32, speed: f32) -> f32 {
    if let Some(action) = stage.playing {
        stage.mixer[action].speed = speed;
    }
    stage.mixer.update(seconds, &mut stage.pose);
    let action = stage.playing.map(|action| &stage.mixer[action]);
    action.map_or(0.0, |action| action.time() - stage.pose.scene()[action.clip()].start)
}

#[unsafe(no_mangle)]
extern "C" fn has_ended(stage: &Stage) -> bool {
    stage.playing.is_some_and(|action| stage.mixer[action].is_finished())
}

/// Answers with the eye and the target from which the model is seen whole, through all of its clip.
#[unsafe(no_mangle)]
extern "C" fn frame(stage: &mut Stage, aspect: f32, has_ground: bool) {
    let (scene, mut framing) =
        (stage.pose.scene(), Framing::of(&figures(Figure::new(&stage.pose), &mut stage.skeleton)));
    if let Some(clip) = stage.playing.map(|action| stage.mixer[action].clip()) {
        let mut pose = Pose::rest(scene);
        for step in 0..POSES_FRAMED {
            pose.sample(clip, scene[clip].start + scene[clip].duration() * f32::from(step) / f32::from(POSES_FRAMED));
            figures(Figure::new(&pose), &mut stage.skeleton).iter().for_each(|figure| framing.include(figure));
            stage.meter.measure(&[Figure::new(&pose)]);
        }
    }
    let bounds = framing.bounds();
    // The ground stays where it is while the model jumps.
    stage.view.ground_level = (!bounds.is_empty()).then_some(bounds.min[1]);
    if has_ground {
        framing.include_ground();
    }
    let [_, _, back, eye] = framing.viewpoint(framing.best_side(), Some(Framing::Y_FOV), aspect).world_from_camera;
    let center = if bounds.is_empty() { [0.0; 3] } else { bounds.center() };
    let distance: f32 = (0..3).map(|axis| (eye[axis] - center[axis]) * back[axis]).sum();
    let along = |distance: f32| vector([0, 1, 2].map(|axis| eye[axis] - back[axis] * distance));
    host::reply(json::object(&[("eye", &along(0.0)), ("target", &along(distance))]));
}

#[unsafe(no_mangle)]
extern "C" fn look(stage: &mut Stage, x: f32, y: f32, z: f32, at_x: f32, at_y: f32, at_z: f32) {
    stage.view.viewpoint = Some(Viewpoint::look_at([x, y, z], [at_x, at_y, at_z], Framing::Y_FOV));
}

/// Draws into the canvas, and answers with what had to be changed to fit the device. An `exposure` of 0 is metered.
#[unsafe(no_mangle)]
extern "C" fn draw(stage: &mut Stage, width: u32, height: u32, exposure: f32, has_ground: bool, variant: usize) {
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
    if exposure > 0.0 { LightMeter::default() } else { *meter }.expose(view);
    let [samples, depth] = stage.attachments.get_or_insert_with(|| {
        [*format, TextureFormat::Depth32Float]
            .map(|format| whole(device.create_texture(&describe(format, view.samples))))
    });
    let canvas = whole(webgpu::canvas_texture(&describe(*format, 1)));
    let mut target = Target::new(samples, depth);
    (target.resolve, target.reversed_depth, target.clear) = (Some(&canvas), true, true);

    let variant = (variant < stage.pose.scene().variants.len()).then(|| Id::new(variant));
    let figures = figures(Figure::new(&stage.pose).with_variant(variant), &mut stage.skeleton);
    let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
    or_fail(wgpu30::draw(&mut stage.renderer, &mut encoder, &target, &figures, view));
    stage.queue.submit([encoder.finish()]);
    host::reply(host::warnings(&stage.renderer.take_findings()));
}

/// Answers with what is seen at a point of a picture of this size, or with `null`.
#[unsafe(no_mangle)]
extern "C" fn pick(stage: &Stage, x: f32, y: f32, width: u32, height: u32) {
    let (scene, ray) =
        (stage.pose.scene(), stage.view.viewpoint.map(|viewpoint| viewpoint.ray([width, height], [x, y])));
    let hit = ray.and_then(|(origin, direction)| stage.pose.pick(origin, direction));
    host::reply(json::optional(hit.map(|hit| {
        let (node, mesh) = (&scene[hit.node], &scene[hit.mesh]);
        let material = mesh.primitives[hit.primitive].material;
        json::object(&[
            ("node", &node.file_index.unwrap_or(hit.node.index() as u32)),
            ("nodeName", &name(&node.name)),
            ("meshName", &name(&mesh.name)),
            ("materialName", &material.map_or_else(|| name(&None), |material| name(&scene[material].name))),
            ("position", &vector(hit.position)),
            ("normal", &vector(hit.normal)),
        ])
    })));
}
