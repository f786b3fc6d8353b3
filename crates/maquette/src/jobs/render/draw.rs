//! Draws the planned shots of a model, and hands each frame to a sink.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glam::{DMat4, DVec3};
use maquette_render::{Prepared, Readback, RenderStats, Renderer, Surfaces};
use maquette_scene::view::{Picture, SurfaceSamples, View};
use maquette_scene::{Error, Finding, Pose, Scene, Severity, codes};

use super::choices::why_blank;
use super::flow::{self, Moment};
use super::frame::{Exposure, Frame, FrameCamera, FrameSink, Rendered, Sequence, rows};
use super::joints::Joints;
use super::layers::{self, Ids};
use super::measures::Measures;
use super::options::RenderOptions;
use super::picture::{self, Share};
use super::shots::{Shot, Shots, spun};
use super::stage::Stage;
use super::values::Layer;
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
    Drawing::new(&renderer, &mut stage, &shots, options.view()?, None).run(options, sink, &mut progress)
}

/// A renderer that the jobs of a batch may share. Each holds it only while a frame is drawn, not while it is encoded.
pub(crate) type SharedRenderer<'r> = Mutex<&'r mut Renderer>;

pub(crate) fn lock<'a, 'r>(renderer: &'a SharedRenderer<'r>) -> MutexGuard<'a, &'r mut Renderer> {
    renderer.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Drawing<'a, 'r> {
    renderer: &'a SharedRenderer<'r>,
    stage: &'a mut Stage,
    shots: &'a Shots,
    view: View,
    /// Geometry that is uploaded with the first frame, so that the findings of the upload go to this job.
    prepared: Option<Prepared>,
    findings: Vec<Finding>,
    stats: RenderStats,
    metered: Option<Exposure>,
    ids: Ids,
    joints: Joints,
    measures: Measures,
    /// The moment that this job last posed the model at.
    posed_at: Option<f32>,
    /// The pose that optical flow leads to, and its moment.
    next_pose: Option<(Pose, Option<f32>)>,
}

impl<'a, 'r> Drawing<'a, 'r> {
    pub fn new(
        renderer: &'a SharedRenderer<'r>,
        stage: &'a mut Stage,
        shots: &'a Shots,
        view: View,
        prepared: Option<Prepared>,
    ) -> Self {
        let (findings, stats, metered, ids, joints, measures, posed_at, next_pose) = Default::default();
        Self {
            renderer,
            stage,
            shots,
            view,
            prepared,
            findings,
            stats,
            metered,
            ids,
            joints,
            measures,
            posed_at,
            next_pose,
        }
    }

    pub fn run(
        mut self,
        options: &RenderOptions,
        sink: &mut dyn FrameSink,
        progress: Callback,
    ) -> Result<Rendered, Error> {
        let (scene, shots, mut outputs) = (self.stage.scene().clone(), self.shots, Vec::new());
        let (frames, all_variants) = (shots.list.len(), self.stage.all_variants.clone());
        let sequences = all_variants.len().max(1);
        self.prepare_view();
        if options.joints {
            self.joints = Joints::of(self.stage)?;
        }
        let parts = if options.trace { 100 } else { 1 };
        let total = frames * sequences * parts;
        step(progress, 0, total)?;
        let mut rendered = Rendered::default();
        for sequence in 0..sequences {
            let variant = all_variants.get(sequence).copied();
            self.stage.variant = variant.or(self.stage.variant);
            let samples = shots.list.iter().step_by(frames.div_ceil(sink.previews().max(1))).take(sink.previews());
            let mut waiting = |_| progress(Progress { done: sequence * frames * parts, total });
            let previews =
                samples.map(|shot| self.preview(shot, options, &mut waiting)).collect::<Result<_, Error>>()?;
            let points = (options.points > 0).then(|| self.points(options)).transpose()?;
            sink.begin(&Sequence {
                options,
                variant: variant.map(|variant| scene[variant].name.as_str()),
                frames,
                views: shots.views,
                is_last: sequence + 1 == sequences,
                world_from_model: self.world_from_model(),
                points: points.clone(),
                seconds_each: shots.seconds_each,
                previews,
            })?;
            for (index, shot) in shots.list.iter().enumerate() {
                let before = (sequence * frames + index) * parts;
                let mut tracing = |share: f32| progress(Progress { done: before + (share * 99.0) as usize, total });
                sink.frame(self.frame(index, shot, options, &mut tracing)?)?;
                step(progress, before + parts, total)?;
            }
            rendered = Rendered { outputs, points, ..self.summary() };
            sink.finish(&mut rendered)?;
            outputs = rendered.outputs.clone();
        }
        Ok(rendered)
    }

    fn prepare_view(&mut self) {
        self.view.ground_level = self.shots.ground_level;
        if self.shots.meter.is_some_and(|meter| meter.expose(&mut self.view)) {
            let (exposure, lights) = (self.view.exposure, self.view.light_intensity.unwrap_or(1.0));
            let message = format!(
                "the file's lights would burn out the picture, so they are multiplied by {lights:.3e}, \
                 at an exposure of {exposure}"
            );
            self.findings.push(Finding::new(Severity::Info, codes::LIGHTS_METERED, "", message));
            self.metered = Some(Exposure { exposure, lights });
        }
    }

    fn points(&mut self, options: &RenderOptions) -> Result<Arc<SurfaceSamples>, Error> {
        self.set_up(&self.shots.list[0]);
        self.stage.surface_samples(options.points as usize, options.random.numbers("points", 0).bits()).map(Arc::new)
    }

    fn preview(&mut self, shot: &Shot, options: &RenderOptions, progress: Share) -> Result<Picture, Error> {
        let view = self.set_up(shot);
        Ok(self.draw(|renderer, stage| picture::draw(renderer, &stage.figures(), &view, options, progress))?.0)
    }

    fn frame(&mut self, index: usize, shot: &Shot, options: &RenderOptions, progress: Share) -> Result<Frame, Error> {
        let view = self.set_up(shot);
        let (picture, surfaces, properties) = self.draw(|renderer, stage| {
            let (model, mut layers) = ([stage.figure()], options.layers.iter());
            let needs_properties = layers.clone().any(|layer| layer.is_property());
            let needs_surfaces = layers.any(|&layer| layer != Layer::Color && !layer.is_property());
            // All passes are started before any is waited for.
            let surfaces = needs_surfaces.then(|| renderer.render_surfaces(&model, &view)).transpose()?;
            let properties = needs_properties.then(|| renderer.render_properties(&model, &view)).transpose()?;
            let picture = options
                .has_layer(Layer::Color)
                .then(|| picture::draw(renderer, &stage.figures(), &view, options, progress));
            Ok((
                picture.transpose()?,
                surfaces.map(Readback::wait).transpose()?,
                properties.map(Readback::wait).transpose()?,
            ))
        })?;
        let ((color, linear), camera) = (picture.unzip(), self.camera(&view, shot));
        self.measures.add(view.size, color.as_ref(), surfaces.as_ref(), view.background);
        let property = |layer| properties.as_ref().filter(|_| options.has_layer(layer));
        let mut frame = Frame {
            index,
            view: shot.view,
            step: shot.step,
            time: self.stage.time,
            variant: self.stage.variant.map(|variant| self.stage.scene()[variant].name.clone()),
            camera,
            light: self.shots.lighting(shot).map(|lighting| lighting.light.clone()),
            color,
            linear: linear.flatten(),
            roughness: property(Layer::Roughness).map(|properties| properties.roughness().collect()),
            metalness: property(Layer::Metalness).map(|properties| properties.metalness().collect()),
            emission: property(Layer::Emission).map(|properties| properties.emission().collect()),
            joints: self.joints.seen_by(&camera, self.stage),
            depth: None,
            normals: None,
            base_color: None,
            mask: None,
            ids: None,
            camera_normals: None,
            position: None,
            flow: None,
            objects: Vec::new(),
        };
        if let Some(surfaces) = &surfaces {
            layers::fill(&mut frame, surfaces, options);
            if options.has_layer(Layer::Ids) {
                self.ids.fill(&mut frame, surfaces, self.stage);
            }
            frame.flow = options.has_layer(Layer::Flow).then(|| self.flow(shot, surfaces, camera));
        }
        Ok(frame)
    }

    fn flow(&mut self, shot: &Shot, surfaces: &Surfaces, camera: FrameCamera) -> Vec<[f32; 2]> {
        let after = self.shots.after(shot);
        let (mut pose, time) = self.next_pose.take().unwrap_or_else(|| (self.stage.pose.clone(), shot.time));
        if let Some((clip, time)) = self.stage.clip.zip(after.time).filter(|_| after.time != time) {
            pose.sample(clip, time);
        }
        let next = Moment { pose: &pose, camera: self.camera(&self.view_of(&after, &pose), &after) };
        let now = Moment { pose: if after.time == shot.time { &pose } else { &self.stage.pose }, camera };
        let flow = flow::flow(surfaces, self.stage.user_from_scene(), &now, &next);
        self.next_pose = Some((pose, after.time));
        flow
    }

    /// Poses the model for `shot`, and gives its view. The views of one moment share a pose, and so its shadows.
    fn set_up(&mut self, shot: &Shot) -> View {
        if let Some(time) = shot.time.filter(|_| shot.time != self.posed_at) {
            self.stage.seek(time);
            self.posed_at = shot.time;
        }
        self.view_of(shot, &self.stage.pose)
    }

    fn view_of(&self, shot: &Shot, pose: &Pose) -> View {
        let view = self.view.clone().seen_from(self.stage.own_viewpoint_in(pose).unwrap_or(shot.viewpoint));
        let view = self.shots.lighting(shot).into_iter().fold(view, |view, lighting| lighting.applied_to(view));
        self.shots.pivot.into_iter().fold(view, |view, pivot| spun(view, &self.stage.figure(), pivot, shot.spin))
    }

    fn camera(&self, view: &View, shot: &Shot) -> FrameCamera {
        FrameCamera::new(&view.viewpoint.unwrap_or(shot.viewpoint), view.size, self.stage.origin)
    }

    fn draw<T>(&mut self, draw: impl FnOnce(&mut Renderer, &Stage) -> Result<T, Error>) -> Result<T, Error> {
        let mut renderer = lock(self.renderer);
        let uploaded = self.prepared.take().map_or(Ok(()), |prepared| renderer.add(prepared));
        let drawn = uploaded.and_then(|()| draw(&mut renderer, self.stage));
        for finding in renderer.take_findings() {
            if !self.findings.contains(&finding) {
                self.findings.push(finding);
            }
        }
        self.stats = renderer.stats();
        drawn
    }

    fn world_from_model(&self) -> [[f64; 4]; 4] {
        rows(self.stage.user_from_scene() * DMat4::from_translation(-DVec3::from(self.stage.scene().origin)))
    }

    fn summary(&self) -> Rendered {
        let blank = self.stats.is_blank.then(|| why_blank(&self.stage.pose));
        let blank = blank.map(|message| Finding::new(Severity::Warning, codes::NOTHING_IN_VIEW, "", message));
        Rendered {
            outputs: Vec::new(),
            findings: self.stage.findings.iter().chain(&self.findings).cloned().chain(blank).collect(),
            metered: self.metered,
            triangles: self.stats.triangles,
            objects: self.ids.objects(self.stage),
            world_from_model: self.world_from_model(),
            coverage: self.measures.coverage(),
            brightness: self.measures.brightness(),
            points: None,
        }
    }
}
