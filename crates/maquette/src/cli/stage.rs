//! Poses and places a model as the options ask.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{DVec3, Mat4, Vec3};
use maquette::{Camera, Clip, Error, Factor, Figure, Framing, Id, Material, Node, Pose, Scene, Variant, Viewpoint};

use crate::load_args::LoadArgs;
use crate::pose_args::PoseArgs;
use crate::skeleton::Skeleton;
use crate::view_args::{Axis, Property, ViewArgs};

/// The options that say what is drawn and how.
#[derive(clap::Args, Clone)]
#[group(skip)]
pub struct StageArgs {
    #[command(flatten)]
    pub view: ViewArgs,
    #[command(flatten)]
    pub pose: PoseArgs,
    #[command(flatten)]
    pub load: LoadArgs,
}

/// A model, posed and placed.
pub struct Stage {
    pub pose: Pose,
    pub clip: Option<Id<Clip>>,
    pub variant: Option<Id<Variant>>,
    pub world_from_scene: Mat4,
    /// Where the world's (0, 0, 0) lies in the space that the user's coordinates are in.
    pub origin: DVec3,
    pub camera: Option<Id<Node>>,
    pub skeleton: Option<Skeleton>,
    has_ground: bool,
}

impl Stage {
    pub fn new(scene: &Scene, args: &StageArgs) -> Result<Self, Error> {
        let (mut pose, view) = (args.pose.pose(scene)?, &args.view);
        if let Some(choice) = &view.scene {
            pose.set_root_set(find("scene", choice, scene.root_sets.iter().map(|set| set.name.as_deref()))?);
        }
        let names = scene.variants.iter().map(|variant| Some(variant.name.as_str()));
        let variant = view.variant.as_ref().map(|choice| find("variant", choice, names)).transpose()?;
        let camera = view.camera.as_ref().map(|choice| find_camera(&pose, choice)).transpose()?;

        let mut world_from_scene = match view.up {
            Axis::X => Mat4::from_rotation_z(FRAC_PI_2),
            Axis::Y => Mat4::IDENTITY,
            Axis::Z => Mat4::from_rotation_x(-FRAC_PI_2),
            Axis::MinusX => Mat4::from_rotation_z(-FRAC_PI_2),
            Axis::MinusY => Mat4::from_rotation_z(PI),
            Axis::MinusZ => Mat4::from_rotation_x(FRAC_PI_2),
        };
        world_from_scene = Mat4::from_cols_array(&world_from_scene.to_cols_array().map(f32::round));
        let mut origin = world_from_scene.as_dmat4().transform_vector3(scene.origin.into());
        if let Some(bounds) = view.unit_box.then(|| pose.bounds()).filter(|bounds| !bounds.is_empty()) {
            let scale = Some(Vec3::from(bounds.size()).max_element().recip()).filter(|scale| scale.is_finite());
            world_from_scene *= Mat4::from_scale(Vec3::splat(scale.unwrap_or(1.0)))
                * Mat4::from_translation(-Vec3::from(bounds.center()));
            origin = DVec3::ZERO;
            // Glass is to absorb as much as it did at its own size.
            for (id, material) in
                scene.all::<Material>().filter(|(_, material)| material.scalar(Factor::Thickness) > 0.0)
            {
                let distance = material.scalar(Factor::AttenuationDistance) * scale.unwrap_or(1.0);
                pose.material_mut(id).set_factor(Factor::AttenuationDistance, &[distance]);
            }
        }
        Ok(Self {
            skeleton: (view.show == Some(Property::Skeleton)).then(|| Skeleton::new(&pose)).transpose()?,
            pose,
            clip: args.pose.clip(scene)?,
            variant,
            world_from_scene,
            origin,
            camera,
            has_ground: view.ground,
        })
    }

    pub fn scene(&self) -> &Scene {
        self.pose.scene()
    }

    pub fn figure(&self) -> Figure<'_> {
        Figure::new(&self.pose).at(self.world_from_scene.to_cols_array_2d()).with_variant(self.variant)
    }

    /// All that a picture shows: the model, and its skeleton if that was asked for.
    pub fn figures(&self) -> Vec<Figure<'_>> {
        self.skeleton.as_ref().map_or_else(|| vec![self.figure()], |skeleton| skeleton.figures(self.figure()).into())
    }

    /// The outline of the model at each of `times` of its clip, or as it stands if there are none.
    pub fn framing(&mut self, times: impl IntoIterator<Item = f32>) -> Framing {
        let mut framing = Framing::of(&self.figures());
        for time in times {
            self.seek(time);
            self.figures().iter().for_each(|figure| framing.include(figure));
        }
        if self.has_ground {
            framing.include_ground();
        }
        framing
    }

    pub fn seek(&mut self, time: f32) {
        self.clip.into_iter().for_each(|clip| self.pose.sample(clip, time));
        self.skeleton.iter_mut().for_each(|skeleton| skeleton.follow(&self.pose));
    }

    /// The file's camera as it is posed now, if one was chosen.
    pub fn own_viewpoint(&self) -> Option<Viewpoint> {
        Some(Viewpoint::of_node(&self.pose, self.camera?)?.moved_by(&self.world_from_scene.to_cols_array_2d()))
    }

    /// The one viewpoint that the options ask for, which holds the model at all of `times`.
    pub fn viewpoint(&mut self, args: &ViewArgs, times: impl IntoIterator<Item = f32>) -> Result<Viewpoint, Error> {
        if let Some(viewpoint) = self.own_viewpoint() {
            return Ok(viewpoint);
        }
        let Some(eye) = args.eye else {
            let framing = self.framing(times);
            return Ok(framing.viewpoint(args.from.unwrap_or_else(|| framing.best_side()), y_fov(args), args.aspect()));
        };
        let origin = self.origin;
        let in_world = |point: [f64; 3]| (DVec3::from(point) - origin).as_vec3().to_array();
        let middle = || {
            Some(self.framing(times).bounds()).filter(|bounds| !bounds.is_empty()).map_or([0.0; 3], |all| all.center())
        };
        let (eye, target) = (in_world(eye), args.target.map_or_else(middle, in_world));
        if eye == target {
            return Err(Error::new("--eye is at the point that it looks at; move it, or give another --target"));
        }
        Ok(Viewpoint::look_at(eye, target, args.fov.unwrap_or(Framing::Y_FOV)))
    }
}

/// The field of view of a camera that frames the model, unless it has no perspective.
pub fn y_fov(args: &ViewArgs) -> Option<f32> {
    (!args.orthographic).then(|| args.fov.unwrap_or(Framing::Y_FOV))
}

/// The item that `choice` names: by index if it is a whole number, and otherwise by name.
fn find<'a, T>(
    kind: &str,
    choice: &str,
    names: impl ExactSizeIterator<Item = Option<&'a str>> + Clone,
) -> Result<Id<T>, Error> {
    let by_index = choice.parse().ok().filter(|&index| index < names.len());
    by_index.or_else(|| names.clone().position(|name| name == Some(choice))).map(Id::new).ok_or_else(|| {
        let entry =
            |(index, name): (usize, Option<&str>)| name.map_or(index.to_string(), |name| format!("{index} {name:?}"));
        let mut listed: Vec<String> = names.clone().enumerate().take(20).map(entry).collect();
        listed.extend((names.len() > 20).then(|| format!("and {} more", names.len() - 20)));
        let there = if listed.is_empty() {
            "the model has none".to_owned()
        } else {
            format!("there are: {}", listed.join(", "))
        };
        Error::new(format!("no {kind} is {choice:?}; {there}"))
    })
}

/// A camera goes by its own name or its node's. Of several nodes that hold it, one that is shown is taken.
fn find_camera(pose: &Pose, choice: &str) -> Result<Id<Node>, Error> {
    let scene = pose.scene();
    let by_node =
        || scene.all::<Node>().find(|(_, node)| node.camera.is_some() && node.name.as_deref() == Some(choice));
    let camera: Id<Camera> = match find("camera", choice, scene.cameras.iter().map(|camera| camera.name.as_deref())) {
        Ok(camera) => camera,
        Err(error) => return by_node().map(|(id, _)| id).ok_or(error),
    };
    let holders = scene.all::<Node>().filter(|(_, node)| node.camera == Some(camera)).map(|(id, _)| id);
    let unplaced =
        || Error::new("no node holds this camera, so it has no place").at(format!("cameras[{}]", camera.index()));
    holders.min_by_key(|&node| !pose.is_in_root_set(node)).ok_or_else(unplaced)
}
