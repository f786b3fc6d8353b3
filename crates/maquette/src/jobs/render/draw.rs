//! Draws the planned shots of a model, and hands each frame to a sink.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use glam::{DMat4, DVec3, Mat4, Vec3};
use maquette_render::{Object, Prepared, RenderStats, Renderer, Surfaces};
use maquette_scene::view::{LinearPicture, Picture, View};
use maquette_scene::{Error, Finding, Scene, Severity, codes};

use super::choices::why_blank;
use super::frame::{Exposure, Frame, FrameCamera, FrameObject, FrameSink, Rendered, Sequence, rows};
use super::options::RenderOptions;
use super::picture;
use super::shots::{Shot, Shots, spun};
use super::stage::Stage;
use super::values::Layer;
use crate::jobs::describe::node_index;
use crate::jobs::progress::{Callback, Progress, step};

/// Draws a model that is already loaded, with a renderer of the caller's, and hands each frame to `sink`.
///
/// The renderer keeps the scene afterwards, until [`Renderer::remove`].
pub fn render_frames(
    renderer: &mut Renderer,
    scene: &Scene,
    options: &RenderOptions,
    sink: &mut dyn FrameSink,
    mut progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Rendered, Error> {
    options.validate()?;
    let mut stage = Stage::new(scene, options)?;
    let shots = Shots::plan(&mut stage, options)?;
    let renderer = Mutex::new(renderer);
    Drawing::new(&renderer, &mut stage, options.view()?, None).run(&shots, options, sink, &mut progress)
}

/// A renderer that the jobs of a batch may share. Each holds it only while a frame is drawn, not while it is encoded.
pub(crate) type SharedRenderer<'r> = Mutex<&'r mut Renderer>;

pub(crate) fn lock<'a, 'r>(renderer: &'a SharedRenderer<'r>) -> MutexGuard<'a, &'r mut Renderer> {
    renderer.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Drawing<'a, 'r> {
    renderer: &'a SharedRenderer<'r>,
    stage: &'a mut Stage,
    view: View,
    /// Geometry that is uploaded with the first frame, so that the findings of the upload go to this job.
    prepared: Option<Prepared>,
    findings: Vec<Finding>,
    stats: RenderStats,
    pivot: Option<Vec3>,
    metered: Option<Exposure>,
    /// Numbered as they are first seen.
    ids: BTreeMap<Object, u32>,
}

impl<'a, 'r> Drawing<'a, 'r> {
    pub fn new(renderer: &'a SharedRenderer<'r>, stage: &'a mut Stage, view: View, prepared: Option<Prepared>) -> Self {
        let (findings, stats, ids) = Default::default();
        Self { renderer, stage, view, prepared, findings, stats, pivot: None, metered: None, ids }
    }

    pub fn run(
        mut self,
        shots: &Shots,
        options: &RenderOptions,
        sink: &mut dyn FrameSink,
        progress: Callback,
    ) -> Result<Rendered, Error> {
        let (scene, mut outputs) = (self.stage.scene().clone(), Vec::new());
        let (frames, all_variants) = (shots.list.len(), self.stage.all_variants.clone());
        let sequences = all_variants.len().max(1);
        self.prepare_view(shots);
        step(progress, 0, frames * sequences)?;
        let mut rendered = Rendered::default();
        for sequence in 0..sequences {
            let variant = all_variants.get(sequence).copied();
            self.stage.variant = variant.or(self.stage.variant);
            let samples = shots.list.iter().step_by(frames.div_ceil(sink.previews().max(1))).take(sink.previews());
            let previews = samples.map(|shot| Ok(self.picture(shot, options)?.0)).collect::<Result<_, Error>>()?;
            let variant = variant.map(|variant| scene[variant].name.as_str());
            sink.begin(&Sequence { options, variant, frames, seconds_each: shots.seconds_each, previews })?;
            for (index, shot) in shots.list.iter().enumerate() {
                sink.frame(self.frame(index, shot, options)?)?;
                step(progress, sequence * frames + index + 1, frames * sequences)?;
            }
            rendered = Rendered { outputs, ..self.summary() };
            sink.finish(&mut rendered)?;
            outputs = rendered.outputs.clone();
        }
        Ok(rendered)
    }

    fn prepare_view(&mut self, shots: &Shots) {
        (self.view.ground_level, self.pivot) = (shots.ground_level, shots.pivot);
        if shots.meter.is_some_and(|meter| meter.expose(&mut self.view)) {
            let (exposure, lights) = (self.view.exposure, self.view.light_intensity.unwrap_or(1.0));
            let message = format!(
                "the file's lights would burn out the picture, so they are multiplied by {lights:.3e}, \
                 at an exposure of {exposure}"
            );
            self.findings.push(Finding::new(Severity::Info, codes::LIGHTS_METERED, "", message));
            self.metered = Some(Exposure { exposure, lights });
        }
    }

    fn frame(&mut self, index: usize, shot: &Shot, options: &RenderOptions) -> Result<Frame, Error> {
        let (color, linear) = options.has_layer(Layer::Color).then(|| self.picture(shot, options)).transpose()?.unzip();
        let needs_surfaces = options.layers.iter().any(|&layer| layer != Layer::Color);
        let surfaces = needs_surfaces.then(|| self.surfaces(shot)).transpose()?;
        let layer = |layer| surfaces.as_ref().filter(|_| options.has_layer(layer));
        let mut id_of = |object: Option<Object>| {
            let next = self.ids.len() as u32 + 1;
            object.map_or(0, |object| *self.ids.entry(object).or_insert(next))
        };
        Ok(Frame {
            index,
            variant: self.stage.variant.map(|variant| self.stage.scene()[variant].name.clone()),
            color,
            linear: linear.flatten(),
            depth: layer(Layer::Depth).map(|surfaces| surfaces.depths().collect()),
            normals: layer(Layer::Normals).map(|surfaces| surfaces.normals().collect()),
            base_color: layer(Layer::BaseColor).map(|surfaces| surfaces.base_colors().collect()),
            mask: layer(Layer::Mask).map(|surfaces| surfaces.base_colors().map(|[.., alpha]| alpha).collect()),
            ids: layer(Layer::Ids).map(|surfaces| surfaces.objects().map(&mut id_of).collect()),
            time: self.stage.time,
            camera: FrameCamera::new(&self.view.viewpoint.unwrap_or(shot.viewpoint), self.view.size, self.stage.origin),
        })
    }

    fn picture(&mut self, shot: &Shot, options: &RenderOptions) -> Result<(Picture, Option<LinearPicture>), Error> {
        self.draw(shot, |renderer, stage, view| picture::draw(renderer, &stage.figures(), view, options))
    }

    fn surfaces(&mut self, shot: &Shot) -> Result<Surfaces, Error> {
        self.draw(shot, |renderer, stage, view| renderer.render_surfaces(&[stage.figure()], view)?.wait())
    }

    fn draw<T>(
        &mut self,
        shot: &Shot,
        draw: impl FnOnce(&mut Renderer, &Stage, &View) -> Result<T, Error>,
    ) -> Result<T, Error> {
        shot.time.into_iter().for_each(|time| self.stage.seek(time));
        self.view.viewpoint = self.stage.own_viewpoint().or(Some(shot.viewpoint));
        let spun = self.pivot.map(|pivot| spun(&self.view, &self.stage.figure(), pivot, shot.spin));
        self.view.viewpoint = spun.as_ref().unwrap_or(&self.view).viewpoint;
        let mut renderer = lock(self.renderer);
        let uploaded = self.prepared.take().map_or(Ok(()), |prepared| renderer.add(prepared));
        let drawn = uploaded.and_then(|()| draw(&mut renderer, self.stage, spun.as_ref().unwrap_or(&self.view)));
        for finding in renderer.take_findings() {
            if !self.findings.contains(&finding) {
                self.findings.push(finding);
            }
        }
        self.stats = renderer.stats();
        drawn
    }

    fn summary(&self) -> Rendered {
        let (stage, scene) = (&*self.stage, self.stage.scene());
        let describe = |(object, &id): (&Object, &u32)| {
            let mesh = scene[object.node].mesh.map(|mesh| &scene[mesh]);
            let material = mesh.and_then(|mesh| mesh.primitives[object.primitive].material_for(stage.variant));
            FrameObject {
                id,
                node: node_index(scene, object.node),
                node_name: scene[object.node].name.clone(),
                mesh_name: mesh.and_then(|mesh| mesh.name.clone()),
                material_name: material.and_then(|material| scene[material].name.clone()),
                primitive: object.primitive,
                instance: object.instance,
            }
        };
        let mut objects: Vec<_> = self.ids.iter().map(describe).collect();
        objects.sort_by_key(|object| object.id);
        let blank = self.stats.is_blank.then(|| why_blank(&stage.pose));
        let blank = blank.map(|message| Finding::new(Severity::Warning, codes::NOTHING_IN_VIEW, "", message));
        let world_from_model = DMat4::from_translation(stage.origin.into())
            * Mat4::from_cols_array_2d(&stage.world_from_scene).as_dmat4()
            * DMat4::from_translation(-DVec3::from(scene.origin));
        Rendered {
            outputs: Vec::new(),
            findings: stage.findings.iter().chain(&self.findings).cloned().chain(blank).collect(),
            metered: self.metered,
            triangles: self.stats.triangles,
            objects,
            world_from_model: rows(world_from_model),
        }
    }
}
