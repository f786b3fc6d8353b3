//! Draws the planned shots of a model, and hands each frame to a sink.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use glam::{DMat4, DVec3, Mat4};
use maquette_render::{Object, Prepared, RenderStats, Renderer, Surfaces};
use maquette_scene::view::{Picture, View};
use maquette_scene::{Error, Finding, Scene, Severity, codes};

use super::frame::{Frame, FrameCamera, FrameObject, FrameSink, Rendered, Sequence, rows};
use super::options::RenderOptions;
use super::shots::{Shot, Shots};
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
    /// Numbered as they are first seen.
    ids: BTreeMap<Object, u32>,
}

impl<'a, 'r> Drawing<'a, 'r> {
    pub fn new(renderer: &'a SharedRenderer<'r>, stage: &'a mut Stage, view: View, prepared: Option<Prepared>) -> Self {
        Self { renderer, stage, view, prepared, findings: Vec::new(), stats: <_>::default(), ids: BTreeMap::new() }
    }

    pub fn run(
        mut self,
        shots: &Shots,
        options: &RenderOptions,
        sink: &mut dyn FrameSink,
        progress: Callback,
    ) -> Result<Rendered, Error> {
        let frames = shots.list.len();
        self.view.ground_level = shots.ground_level;
        step(progress, 0, frames)?;
        let samples = shots.list.iter().step_by(frames.div_ceil(sink.previews().max(1))).take(sink.previews());
        let previews = samples.map(|shot| self.picture(shot)).collect::<Result<_, _>>()?;
        sink.begin(&Sequence { options, frames, seconds_each: shots.seconds_each, previews })?;
        for (index, shot) in shots.list.iter().enumerate() {
            sink.frame(self.frame(index, shot, options)?)?;
            step(progress, index + 1, frames)?;
        }
        let mut rendered = self.summary();
        sink.finish(&mut rendered).map(|()| rendered)
    }

    fn frame(&mut self, index: usize, shot: &Shot, options: &RenderOptions) -> Result<Frame, Error> {
        let color = options.has_layer(Layer::Color).then(|| self.picture(shot)).transpose()?;
        let needs_surfaces = options.layers.iter().any(|&layer| layer != Layer::Color);
        let surfaces = needs_surfaces.then(|| self.surfaces(shot)).transpose()?;
        let layer = |layer| surfaces.as_ref().filter(|_| options.has_layer(layer));
        let mut id_of = |object: Option<Object>| {
            let next = self.ids.len() as u32 + 1;
            object.map_or(0, |object| *self.ids.entry(object).or_insert(next))
        };
        Ok(Frame {
            index,
            color,
            depth: layer(Layer::Depth).map(|surfaces| surfaces.depths().collect()),
            normals: layer(Layer::Normals).map(|surfaces| surfaces.normals().collect()),
            base_color: layer(Layer::BaseColor).map(|surfaces| surfaces.base_colors().collect()),
            mask: layer(Layer::Mask).map(|surfaces| surfaces.base_colors().map(|[.., alpha]| alpha).collect()),
            ids: layer(Layer::Ids).map(|surfaces| surfaces.objects().map(&mut id_of).collect()),
            time: self.stage.time,
            camera: FrameCamera::new(&self.view.viewpoint.unwrap_or(shot.viewpoint), self.view.size, self.stage.origin),
        })
    }

    fn picture(&mut self, shot: &Shot) -> Result<Picture, Error> {
        self.draw(shot, |renderer, stage, view| renderer.render(&stage.figures(), view)?.wait())
    }

    fn surfaces(&mut self, shot: &Shot) -> Result<Surfaces, Error> {
        self.draw(shot, |renderer, stage, view| renderer.render_surfaces(&[stage.figure()], view)?.wait())
    }

    fn draw<T>(&mut self, shot: &Shot, draw: fn(&mut Renderer, &Stage, &View) -> Result<T, Error>) -> Result<T, Error> {
        shot.time.into_iter().for_each(|time| self.stage.seek(time));
        self.view.viewpoint = self.stage.own_viewpoint().or(Some(shot.viewpoint));
        let mut renderer = lock(self.renderer);
        let uploaded = self.prepared.take().map_or(Ok(()), |prepared| renderer.add(prepared));
        let drawn = uploaded.and_then(|()| draw(&mut renderer, self.stage, &self.view));
        for finding in renderer.take_findings() {
            if !self.findings.contains(&finding) {
                self.findings.push(finding);
            }
        }
        self.stats = renderer.stats();
        drawn
    }

    fn summary(mut self) -> Rendered {
        let (stage, scene) = (&*self.stage, self.stage.scene());
        let describe = |(object, id): (Object, u32)| {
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
        let mut objects: Vec<_> = self.ids.into_iter().map(describe).collect();
        objects.sort_by_key(|object| object.id);
        if self.stats.is_blank {
            let message = "nothing is in view, so the picture shows only the background";
            self.findings.push(Finding::new(Severity::Warning, codes::NOTHING_IN_VIEW, "", message));
        }
        let world_from_model = DMat4::from_translation(stage.origin.into())
            * Mat4::from_cols_array_2d(&stage.world_from_scene).as_dmat4()
            * DMat4::from_translation(-DVec3::from(scene.origin));
        Rendered {
            outputs: Vec::new(),
            findings: self.findings,
            triangles: self.stats.triangles,
            objects,
            world_from_model: rows(world_from_model),
        }
    }
}
