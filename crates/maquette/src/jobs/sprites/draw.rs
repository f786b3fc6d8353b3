//! Draws the sprites of a sheet. The model turns, and the camera and the light stay.

use std::f32::consts::{PI, TAU};
use std::ops::ControlFlow;

use glam::{Mat4, Vec2, Vec3};
use maquette_render::Renderer;
use maquette_scene::view::{Picture, Viewpoint};
use maquette_scene::{Clip, Error, Id, Node, Pose, Projection, Scene};

use super::layout::Layout;
use super::options::SpriteOptions;
use super::sheet::{Sprite, SpriteSheet};
use crate::jobs::pose_options::find_clip;
use crate::jobs::progress::{Callback, Progress, step};
use crate::jobs::render::options::{MOST_FRAMES, RenderOptions};
use crate::jobs::render::picture;
use crate::jobs::render::stage::{Stage, frame_times};
use crate::jobs::triangles::world_triangles;

/// A clip or the rest pose, with the moments of its frames.
struct Take {
    clip: Option<Id<Clip>>,
    name: String,
    times: Vec<f32>,
    seconds_each: f32,
}

fn takes(scene: &Scene, options: &SpriteOptions) -> Result<Vec<Take>, Error> {
    let mut clips = options.clips.iter().map(|choice| find_clip(scene, choice)).collect::<Result<Vec<_>, _>>()?;
    clips.extend(options.render.pose.moment(scene)?.map(|(clip, _)| clip));
    if clips.is_empty() {
        clips.extend(scene.all::<Clip>().filter(|(_, clip)| !clip.channels.is_empty()).map(|(id, _)| id));
    }
    let (mut takes, seconds_each) = (Vec::<Take>::new(), 1.0 / options.render.fps);
    for id in clips {
        let (clip, times) = (&scene[id], frame_times(&scene[id], &options.render)?);
        let name = match &clip.name {
            Some(name) if takes.iter().all(|take| take.name != *name) => name.clone(),
            Some(name) => format!("{name} {}", id.index()),
            None => id.index().to_string(),
        };
        let seconds_each = if clip.duration() > 0.0 { clip.duration() / times.len() as f32 } else { seconds_each };
        if takes.iter().all(|take| take.clip != Some(id)) {
            takes.push(Take { clip: Some(id), name, times, seconds_each });
        }
    }
    takes.extend(takes.is_empty().then(|| Take { clip: None, name: "rest".into(), times: vec![0.0], seconds_each }));
    match takes.iter().map(|take| take.times.len()).sum::<usize>() * options.directions as usize {
        count if count > MOST_FRAMES as usize => {
            Err(Error::new(format!("{count} sprites are more than {MOST_FRAMES}")))
        }
        _ => Ok(takes),
    }
}

/// The point that the model stands on: its origin, unless it stands clearly beside or above that.
fn pivot(stage: &Stage) -> Vec3 {
    let bounds = stage.pose.bounds().transformed(&stage.world_from_scene);
    if bounds.is_empty() {
        return Vec3::ZERO;
    }
    let (min, max) = (Vec3::from(bounds.min), Vec3::from(bounds.max));
    let is_above_origin = (min.x..=max.x).contains(&0.0) && (min.z..=max.z).contains(&0.0);
    let level = if min.y.abs() < 0.1 * (max.y - min.y) { 0.0 } else { min.y };
    if is_above_origin { Vec3::ZERO } else { min.midpoint(max) }.with_y(level)
}

/// Whether `clip` moves a character or all the meshes, and not only a part such as a door.
fn moves_all(scene: &Scene, clip: Id<Clip>) -> bool {
    let poses = [0.0, 0.5, 1.0].map(|share| {
        let mut pose = Pose::rest(scene);
        pose.sample(clip, scene[clip].start + share * scene[clip].duration());
        pose
    });
    let mut meshes = scene.all::<Node>().filter(|&(id, node)| node.mesh.is_some() && poses[0].is_shown(id));
    !scene.skins.is_empty() || meshes.all(|(id, _)| poses.iter().any(|pose| pose.world(id) != poses[0].world(id)))
}

/// Draws a sprite sheet of a model that is already loaded, with a renderer of the caller's.
pub fn render_sprites(
    renderer: &mut Renderer,
    scene: &Scene,
    options: &SpriteOptions,
    mut progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<SpriteSheet, Error> {
    options.validate()?;
    let takes = takes(scene, options)?;
    let mut held = takes.iter().filter_map(|take| take.clip).filter(|&clip| !options.travel && moves_all(scene, clip));
    let played = held.try_fold(scene.clone(), Scene::with_clip_in_place)?;
    let mut stage = Stage::new(&played, &RenderOptions { pose: Default::default(), ..options.render.clone() })?;
    let sheet = draw(renderer, &mut stage, &takes, options, &mut progress);
    // The caller could not remove these scenes.
    stage
        .figures()
        .iter()
        .map(|figure| figure.pose.scene())
        .filter(|drawn| !drawn.is_same(scene))
        .for_each(|drawn| _ = renderer.remove(drawn));
    sheet
}

fn draw(
    renderer: &mut Renderer,
    stage: &mut Stage,
    takes: &[Take],
    options: &SpriteOptions,
    progress: Callback,
) -> Result<SpriteSheet, Error> {
    let placed = Mat4::from_translation(-pivot(stage)) * Mat4::from_cols_array_2d(&stage.world_from_scene);
    let front = if stage.scene().faces_minus_z() { PI } else { 0.0 };
    let turn =
        |direction: u32| Mat4::from_rotation_y(front + TAU * direction as f32 / options.directions as f32) * placed;
    let world_from_camera = Mat4::from_rotation_x(-options.camera_elevation.to_radians());

    let (mut low, mut high) = (Vec3::ZERO, Vec3::ZERO);
    for (take, &time) in takes.iter().flat_map(|take| take.times.iter().map(move |time| (take, time))) {
        stage.clip = take.clip;
        stage.seek(time);
        let meshes =
            stage.figures().into_iter().map(|figure| world_triangles(figure.pose)).collect::<Result<Vec<_>, _>>()?;
        for camera_from_scene in
            (0..options.directions).map(|direction| world_from_camera.transpose() * turn(direction))
        {
            let seen = meshes
                .iter()
                .flat_map(|mesh| &mesh.positions)
                .map(|&point| camera_from_scene.transform_point3(point.into()));
            (low, high) = seen
                .filter(|point| point.is_finite())
                .fold((low, high), |(low, high), point| (low.min(point), high.max(point)));
        }
    }
    if low == high {
        return Err(Error::new("has no triangles to draw"));
    }
    let rows: Vec<_> = takes.iter().flat_map(|take| (0..options.directions).map(|_| take.times.len())).collect();
    let layout = Layout::new([low.truncate(), high.truncate()], &rows, options)?;

    let half = Vec2::from(layout.size.map(|side| side as f32)) / 2.0 / layout.pixels_per_metre;
    let eye = Vec3::new(0.0, layout.pivot[1] as f32 / layout.pixels_per_metre - half.y, high.z + low.distance(high));
    let camera = (world_from_camera * Mat4::from_translation(eye)).to_cols_array_2d();
    let mut view = options
        .render
        .view()?
        .seen_from(Viewpoint::new(camera, Projection::Orthographic { x_mag: half.x, y_mag: half.y }));
    view.size = layout.size;
    if options.render.is_metered() {
        stage.meter(&[]).expose(&mut view);
    }

    let [width, height] = layout.atlas.map(|side| side as usize);
    let (mut atlas, mut sprites) = (maquette_scene::memory::zeroed::<u8>(width * height * 4)?, Vec::new());
    for (take, direction) in
        takes.iter().flat_map(|take| (0..options.directions).map(move |direction| (take, direction)))
    {
        (stage.clip, stage.world_from_scene) = (take.clip, turn(direction).to_cols_array_2d());
        for (frame, &time) in take.times.iter().enumerate() {
            step(progress, sprites.len(), layout.corners.len())?;
            stage.seek(time);
            let mut tracing = |_| progress(Progress { done: sprites.len(), total: layout.corners.len() });
            let drawn = picture::draw(renderer, &stage.figures(), &view, &options.render, &mut tracing)?.0;
            let corner = layout.corners[sprites.len()];
            for (y, row) in (corner[1] as usize..).zip(drawn.rgba.chunks_exact(4 * drawn.width as usize)) {
                atlas[4 * (y * width + corner[0] as usize)..][..row.len()].copy_from_slice(row);
            }
            sprites.push(Sprite { clip: take.name.clone(), direction, frame, seconds: take.seconds_each, corner });
        }
    }
    step(progress, sprites.len(), sprites.len())?;
    let (picture, findings) = (
        Picture::new(layout.atlas[0], layout.atlas[1], atlas)?,
        [stage.findings.clone(), renderer.take_findings()].concat(),
    );
    let Layout { size, pivot, pixels_per_metre, .. } = layout;
    Ok(SpriteSheet { picture, sprites, size, pivot, pixels_per_metre, directions: options.directions, findings })
}
