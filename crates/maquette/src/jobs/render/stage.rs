//! Poses and places a model as the options ask.

use std::collections::HashMap;

use glam::{DMat4, DVec3, Mat4, Vec3};
use maquette_io::Loader;
use maquette_scene::view::{Figure, Framing, LightMeter, Skeleton, SurfaceSamples, Viewpoint};
use maquette_scene::{
    Bounds, Clip, Error, Factor, Finding, Id, Image, Material, Matrix, Node, Pixels, Pose, Scene, Variant,
};

use super::choices::{find, find_camera, matching_nodes};
use super::options::{MOST_FRAMES, RenderOptions};
use super::values::Property;
use crate::jobs::axis::up_rotation;

/// A model that is posed and placed as [`RenderOptions`] ask. A viewer can draw its figures with a renderer of its own.
#[non_exhaustive]
pub struct Stage {
    /// The model in its current pose.
    pub pose: Pose,
    /// The clip that [`Stage::seek`] samples.
    pub clip: Option<Id<Clip>>,
    /// The moment of the clip that the pose was last sampled at.
    pub time: Option<f32>,
    /// The material variant.
    pub variant: Option<Id<Variant>>,
    /// The transform that turns the up axis and fits the unit box.
    pub world_from_scene: Matrix,
    /// Add this to a point of the world to get the user's coordinates. It is zero unless the model is far from its
    /// file's origin.
    pub origin: [f64; 3],
    /// The node of the file's camera that is looked through.
    pub camera: Option<Id<Node>>,
    /// The skeleton that is drawn inside the model.
    pub skeleton: Option<Skeleton>,
    /// The options that named nothing in this model.
    pub findings: Vec<Finding>,
    /// The variants that are drawn one after another. It is empty unless all were asked for.
    pub(crate) all_variants: Vec<Id<Variant>>,
    hidden: Vec<Id<Node>>,
    has_ground: bool,
    margin: Option<f32>,
    /// Decodes the images that framing looks at.
    loader: Loader,
}

/// An animation's lights are metered at no more than this many moments.
const MOST_METERED: usize = 64;

/// The moment of each frame of an animation. The clip's end is left out, since in a loop it is the start again.
pub(crate) fn frame_times(clip: &Clip, options: &RenderOptions) -> Result<Vec<f32>, Error> {
    let length = clip.duration();
    let count = options.frames.unwrap_or((length * options.fps).round().max(1.0) as u32);
    if count > MOST_FRAMES {
        return Err(Error::new(format!(
            "a clip of {length} s takes {count} frames; choose a number of frames up to {MOST_FRAMES}"
        )));
    }
    Ok((0..count).map(|frame| clip.start + length * frame as f32 / count as f32).collect())
}

impl Stage {
    /// Poses and places `scene`. It fails if the options name a clip, scene, variant or camera that is not there.
    pub fn new(scene: &Scene, options: &RenderOptions) -> Result<Self, Error> {
        let rests = options.rest_if_static && scene.default_clip().is_none();
        let (mut pose, mut moment) = (Pose::rest(scene), if rests { None } else { options.pose.moment(scene)? });
        if options.animate && moment.is_none() && !rests {
            let no_clip = || Error::new("an animation needs a clip, and the model has none that animates anything");
            moment = Some(scene.default_clip().map(|clip| (clip, scene[clip].start)).ok_or_else(no_clip)?);
        }
        moment.into_iter().for_each(|(clip, time)| pose.sample(clip, time));
        if let Some(choice) = &options.scene {
            pose.set_root_set(find("scene", choice, scene.root_sets.iter().map(|set| set.name.as_deref()))?);
        }
        let names = scene.variants.iter().map(|variant| Some(variant.name.as_str()));
        let wants_all = options.variant.as_deref() == Some("all") && !names.clone().any(|name| name == Some("all"));
        let (rotation, mut findings) = (up_rotation(options.up), Vec::new());
        let hidden = matching_nodes(scene, &options.hide, &mut findings);
        hidden.iter().for_each(|&node| pose.set_hidden(node, true));
        let shows_skeleton = options.show == Some(Property::Skeleton) || Skeleton::is_all_of(scene);
        let mut stage = Self {
            clip: moment.map(|(clip, _)| clip),
            time: moment.map(|(_, time)| time),
            variant: options
                .variant
                .as_ref()
                .filter(|_| !wants_all)
                .map(|choice| find("variant", choice, names))
                .transpose()?,
            all_variants: (0..scene.variants.len()).filter(|_| wants_all).map(Id::new).collect(),
            world_from_scene: rotation.to_cols_array_2d(),
            origin: rotation.as_dmat4().transform_vector3(scene.origin.into()).into(),
            camera: options.camera.as_ref().map(|choice| find_camera(&pose, choice)).transpose()?,
            skeleton: shows_skeleton.then(|| Skeleton::new(&pose)).transpose()?,
            has_ground: options.ground,
            margin: options.margin,
            loader: options.load.loader(),
            findings,
            hidden,
            pose,
        };
        if options.unit_box {
            let played = stage.clip.filter(|_| options.animate);
            stage.fit_unit_box(&played.map_or(Ok(Vec::new()), |clip| frame_times(&scene[clip], options))?);
        }
        Ok(stage)
    }

    /// Scales and centres the model so that it fits the unit box now and at each of `times`.
    fn fit_unit_box(&mut self, times: &[f32]) {
        let (mut bounds, mut moving) = (self.pose.bounds(), self.pose.clone());
        for (clip, &time) in self.clip.into_iter().cycle().zip(times) {
            moving.sample(clip, time);
            let reached = Some(moving.bounds()).filter(|reached| !reached.is_empty());
            reached
                .into_iter()
                .flat_map(|Bounds { min, max, .. }| [min, max])
                .for_each(|corner| bounds.include(corner));
        }
        if bounds.is_empty() {
            return;
        }
        let scale =
            Some(Vec3::from(bounds.size()).max_element().recip()).filter(|scale| scale.is_finite()).unwrap_or(1.0);
        let fitting = Mat4::from_scale(Vec3::splat(scale)) * Mat4::from_translation(-Vec3::from(bounds.center()));
        self.world_from_scene = (Mat4::from_cols_array_2d(&self.world_from_scene) * fitting).to_cols_array_2d();
        self.origin = [0.0; 3];
        // A volume must absorb as much light as it did at its original size.
        let scene = self.scene().clone();
        for (id, material) in scene.all::<Material>().filter(|(_, material)| material.scalar(Factor::Thickness) > 0.0) {
            let distance = material.scalar(Factor::AttenuationDistance) * scale;
            self.pose.material_mut(id).set_factor(Factor::AttenuationDistance, &[distance]);
        }
    }

    /// The model.
    pub fn scene(&self) -> &Scene {
        self.pose.scene()
    }

    /// The model as a figure to draw or pick.
    pub fn figure(&self) -> Figure<'_> {
        Figure::new(&self.pose).at(self.world_from_scene).with_variant(self.variant)
    }

    /// All that a picture shows: the model, and its skeleton if there is one.
    pub fn figures(&self) -> Vec<Figure<'_>> {
        self.skeleton.as_ref().map_or_else(|| vec![self.figure()], |skeleton| skeleton.figures(self.figure()).into())
    }

    /// The outline of the model as it is now and at each of `times` of its clip. It is left at the last of them.
    pub fn framing(&mut self, times: &[f32]) -> Framing {
        let (mut framing, scene, loader) = (Framing::default(), self.scene().clone(), self.loader.clone());
        self.margin.into_iter().for_each(|percent| framing.set_margin(percent / 100.0));
        let mut decoded = HashMap::<Id<Image>, Option<Pixels>>::new();
        let mut decode = |id| decoded.entry(id).or_insert_with(|| loader.decode_image(&scene[id]).ok()).clone();
        for time in [None].into_iter().chain(times.iter().map(Some)) {
            time.into_iter().for_each(|&time| self.seek(time));
            let variants = self.all_variants.iter().map(|&variant| self.figure().with_variant(Some(variant)));
            self.figures()
                .into_iter()
                .chain(variants)
                .for_each(|figure| framing.include_decoding(&figure, &mut decode));
        }
        if self.has_ground {
            framing.include_ground();
        }
        framing
    }

    /// Takes `count` random points of the model's surface as it is posed now, in the user's coordinates.
    pub fn surface_samples(&self, count: usize, seed: u64) -> Result<SurfaceSamples, Error> {
        let mut decode = |id| self.loader.decode_image(&self.scene()[id]).ok();
        let mut samples = SurfaceSamples::of(&self.figure(), count, seed, &mut decode)?;
        for position in &mut samples.positions {
            *position = (Vec3::from(*position).as_dvec3() + DVec3::from(self.origin)).as_vec3().into();
        }
        Ok(samples)
    }

    /// The transform from the pose's space to the user's coordinates, in which a dataset's cameras are given.
    pub(crate) fn user_from_scene(&self) -> DMat4 {
        DMat4::from_translation(self.origin.into()) * Mat4::from_cols_array_2d(&self.world_from_scene).as_dmat4()
    }

    /// Measures the model's own lights, now and through `times` of its clip. It may be left at any of them.
    pub fn meter(&mut self, times: &[f32]) -> LightMeter {
        let mut meter = LightMeter::of(&[self.figure()]);
        if !self.scene().lights.is_empty() {
            for &time in times.iter().step_by(times.len().div_ceil(MOST_METERED).max(1)) {
                self.seek(time);
                meter.measure(&[self.figure()]);
            }
        }
        meter
    }

    /// Poses the model at `time` of its clip, if it has one.
    pub fn seek(&mut self, time: f32) {
        self.time = self.clip.inspect(|&clip| self.pose.sample(clip, time)).map(|_| time);
        // A clip may animate the visibility of a node that was to be hidden.
        for &node in &self.hidden {
            if !self.pose.is_hidden(node) {
                self.pose.set_hidden(node, true);
            }
        }
        self.skeleton.iter_mut().for_each(|skeleton| skeleton.follow(&self.pose));
    }

    /// The file's camera as it is posed now, if one was chosen.
    pub fn own_viewpoint(&self) -> Option<Viewpoint> {
        self.own_viewpoint_in(&self.pose)
    }

    pub(crate) fn own_viewpoint_in(&self, pose: &Pose) -> Option<Viewpoint> {
        Some(Viewpoint::of_node(pose, self.camera?)?.moved_by(&self.world_from_scene))
    }

    /// The viewpoint that `options` ask for. Unless they fix the camera, it holds all of `framing`.
    pub fn viewpoint(options: &RenderOptions, framing: &Framing, origin: [f64; 3]) -> Result<Viewpoint, Error> {
        let Some(eye) = options.eye else {
            let side = options.side().unwrap_or_else(|| framing.best_side());
            return Ok(framing.viewpoint(side, options.y_fov(), options.aspect()));
        };
        let in_world = |point: [f64; 3]| (DVec3::from(point) - DVec3::from(origin)).as_vec3().to_array();
        let centre = || Some(framing.bounds()).filter(|bounds| !bounds.is_empty()).map_or([0.0; 3], |all| all.center());
        let (eye, target) = (in_world(eye), options.target.map_or_else(centre, in_world));
        if eye == target {
            return Err(Error::new("the eye is at the point that it looks at; move it, or give another target"));
        }
        Ok(Viewpoint::look_at(eye, target, options.y_fov().unwrap_or(Framing::Y_FOV)))
    }

    /// One viewpoint for all of `times`. The model is measured only if the options need that.
    pub(crate) fn viewpoint_for(&mut self, options: &RenderOptions, times: &[f32]) -> Result<Viewpoint, Error> {
        if let Some(viewpoint) = self.own_viewpoint() {
            return Ok(viewpoint);
        }
        let is_aimed = options.eye.is_some() && options.target.is_some();
        let framing = if is_aimed { Framing::default() } else { self.framing(times) };
        Self::viewpoint(options, &framing, self.origin)
    }
}
