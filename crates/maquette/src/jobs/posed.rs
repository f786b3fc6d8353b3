//! Draws and picks a pose of the caller's, such as one from a mixer.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use maquette_io::{Inputs, Naming};
use maquette_render::Renderer;
use maquette_scene::view::View;
use maquette_scene::{Error, Factor, Pose};

use super::progress::Progress;
use super::render::draw::Drawing;
use super::render::frame::{FrameSink, Rendered};
use super::render::lighting::Lighting;
use super::render::options::RenderOptions;
use super::render::pick::Picked;
use super::render::shots::Shots;
use super::render::stage::Stage;
use super::render::values::EnvironmentSource;
use super::settings::invalid;
use super::sinks::files::FileSink;

/// As [`render_frames`](crate::render_frames), for a model in `pose`. A clip that the options choose is sampled on
/// top of it.
///
/// The unit box is fitted to the pose that the options alone give, so a series of poses has one scale and centre.
pub fn render_pose(
    renderer: &mut Renderer,
    pose: &Pose,
    options: &RenderOptions,
    sink: &mut dyn FrameSink,
    mut progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Rendered, Error> {
    let mut stage = stage_pose(pose, options)?;
    let shots = Shots::plan(&mut stage, options)?;
    let shared = Mutex::new(&mut *renderer);
    let rendered = Drawing::new(&shared, &mut stage, &shots, view(options)?, None).run(options, sink, &mut progress);
    // A skeleton is a scene of its own, which the caller could not remove.
    for figure in stage.figures().iter().filter(|figure| !figure.pose.scene().is_same(pose.scene())) {
        renderer.remove(figure.pose.scene());
    }
    rendered
}

/// Draws `pose` as [`render_pose`] does, and writes the result to `output` as [`render_file`](crate::render_file) does.
///
/// `source` is the file that the model was loaded from, with what an [`InputLog`](crate::InputLog) recorded of that.
/// None of those files is replaced.
pub fn save_pose(
    renderer: &mut Renderer,
    pose: &Pose,
    output: impl AsRef<Path>,
    options: &RenderOptions,
    source: Option<&(PathBuf, Inputs)>,
    progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Rendered, Error> {
    let (options, sink) = (options.for_output(&output)?, FileSink::new(output.as_ref(), Naming::Given));
    let mut sink = source.into_iter().fold(sink, |sink, (model, inputs)| sink.sparing(model, inputs.clone()));
    render_pose(renderer, pose, &options, &mut sink, progress)
}

/// As [`RenderOptions::view`]. A panorama is taken as a pool of one, which is not prefiltered again for every call.
fn view(options: &RenderOptions) -> Result<View, Error> {
    let Some(panorama) = options.environment.file().filter(|path| path.is_file()) else { return options.view() };
    let mut pooled = RenderOptions { environment: EnvironmentSource::None, random: <_>::default(), ..options.clone() };
    pooled.random.environments.push(panorama.into());
    let view = pooled.view()?;
    Ok(Lighting::choose(&pooled, 1)?.iter().fold(view, |view, lighting| lighting.applied_to(view)))
}

/// What the first frame of [`render_pose`] shows at `pixel`, counted from the top left, or `None` for the background.
pub fn pick_pose(
    renderer: &mut Renderer,
    pose: &Pose,
    options: &RenderOptions,
    pixel: [u32; 2],
) -> Result<Option<Picked>, Error> {
    let mut stage = stage_pose(pose, options)?;
    let ([x, y], [width, height]) = (pixel, options.size);
    if x >= width || y >= height {
        return Err(invalid(format!("pixel {x}, {y} is outside a picture of {width}x{height}")));
    }
    let shots = Shots::plan(&mut stage, options)?;
    shots.list[0].time.into_iter().for_each(|time| stage.seek(time));
    let view = view(options)?.seen_from(stage.own_viewpoint().unwrap_or(shots.list[0].viewpoint));
    let pick = renderer.pick(&[stage.figure()], &view, pixel)?.wait()?;
    Ok(pick.map(|pick| Picked::new(&stage, &pick)))
}

/// The stage that `options` set up, with `pose` in place of the rest pose.
pub fn stage_pose(pose: &Pose, options: &RenderOptions) -> Result<Stage, Error> {
    options.validate()?;
    let mut stage = Stage::new(pose.scene(), options)?;
    let chosen = std::mem::replace(&mut stage.pose, pose.clone());
    if options.scene.is_some() {
        stage.pose.set_root_set(chosen.root_set());
    }
    // The unit box scales how far light travels in a volume.
    for (id, material) in chosen.changed_materials().filter(|_| options.unit_box) {
        let distance = material.factor(Factor::AttenuationDistance);
        stage.pose.material_mut(id).set_factor(Factor::AttenuationDistance, distance);
    }
    stage.seek(stage.time.unwrap_or_default());
    Ok(stage)
}
