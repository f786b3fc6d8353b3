//! The settings of a picture: its size, camera, lighting and tone mapping.

use glam::Vec3;

use super::camera_math::look_to;
use super::environment::Environment;
use super::viewpoint::Viewpoint;
use crate::{Light, LightKind, Matrix};

/// The size, camera, lighting and tone mapping of a picture.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct View {
    /// Width and height in pixels.
    pub size: [u32; 2],
    /// The samples per pixel for anti-aliasing (MSAA): 1 or 4.
    pub samples: u32,
    /// The camera, or `None` for one that frames all the figures.
    pub viewpoint: Option<Viewpoint>,
    /// The image-based lighting, if any.
    pub environment: Option<Environment>,
    /// How far the environment is turned about +Y, in radians. A quarter turn brings its +Z to +X.
    pub environment_rotation: f32,
    /// What the environment's radiance is multiplied by.
    pub environment_intensity: f32,
    /// What the figures' own lights are multiplied by, so 0 turns them off. With `None` it is 1, unless they would burn
    /// out a tone-mapped picture whose `exposure` is 1. A [`LightMeter`](super::LightMeter) then sets both for each frame.
    pub light_intensity: Option<f32>,
    /// Punctual lights in addition to the figures' own, each with its light-to-world transform.
    pub lights: Vec<(Light, Matrix)>,
    /// Whether punctual lights and the environment cast shadows. The latter is ambient occlusion.
    pub shadows: bool,
    /// Whether there is a ground under the figures, which is an invisible shadow catcher. It needs `shadows`.
    pub ground: bool,
    /// The ground's height, or `None` for right under the figures. Set it to keep the ground still while they jump.
    pub ground_level: Option<f32>,
    /// What is behind everything.
    pub background: Background,
    /// What radiance is multiplied by before it is tone-mapped.
    pub exposure: f32,
    /// The curve that maps radiance to display values.
    pub tone_map: ToneMap,
    /// Shows one property of each surface in place of its shading.
    pub show: Option<Show>,
}

impl View {
    /// An anti-aliased view of everything, in the built-in studio, on white.
    pub fn new(width: u32, height: u32) -> Self {
        Self::without_light(width, height).with_environment(Environment::studio())
    }

    /// [`View::new`] with no environment, which saves the time of computing the studio.
    pub fn without_light(width: u32, height: u32) -> Self {
        Self {
            size: [width, height],
            samples: 4,
            viewpoint: None,
            environment: None,
            environment_rotation: 0.0,
            environment_intensity: 1.0,
            light_intensity: None,
            lights: Vec::new(),
            shadows: true,
            ground: false,
            ground_level: None,
            background: Background::Color([u8::MAX; 3]),
            exposure: 1.0,
            tone_map: ToneMap::Neutral,
            show: None,
        }
    }

    /// Sets [`View::viewpoint`].
    #[must_use]
    pub fn seen_from(mut self, viewpoint: Viewpoint) -> Self {
        self.viewpoint = Some(viewpoint);
        self
    }

    /// Sets [`View::environment`].
    #[must_use]
    pub fn with_environment(mut self, environment: Environment) -> Self {
        self.environment = Some(environment);
        self
    }

    /// Adds a white directional light that travels along `direction`. At π lux, a white surface that faces it has a
    /// radiance of one.
    #[must_use]
    pub fn with_sun(mut self, direction: [f32; 3], lux: f32) -> Self {
        let world_from_light = look_to(Vec3::ZERO, direction.into(), Vec3::Y);
        self.lights.push((Light::new(LightKind::Directional, lux), world_from_light.to_cols_array_2d()));
        self
    }

    /// Width over height.
    pub fn aspect(&self) -> f32 {
        self.size[0] as f32 / self.size[1] as f32
    }
}

/// What is behind everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Background {
    /// Exactly this sRGB colour: it is not tone-mapped.
    Color([u8; 3]),
    /// Alpha is zero where nothing is drawn.
    Transparent,
    /// The environment, exposed and tone-mapped like the figures. With no environment it is black.
    Environment,
}

/// The curve that maps radiance to display values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ToneMap {
    /// Khronos PBR Neutral, which keeps a product's colours.
    Neutral,
    /// A filmic curve, with more contrast.
    Aces,
    /// No curve. A floating-point target stores the radiance itself, and any other target clamps it.
    None,
}

/// A debug view that shows one property of each surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Show {
    /// The edges of the triangles, where the adapter can draw them.
    Wireframe,
    /// The shading normal in the world, with -1 to 1 as 0 to 255.
    Normals,
    /// The first texture coordinates as red and green, with a checker pattern.
    Uvs,
    /// A colour for each joint, blended by weight.
    Weights,
    /// The base colour, unlit.
    BaseColor,
    /// Alpha, as grey.
    Alpha,
    /// Metalness, as grey.
    Metallic,
    /// Roughness, as grey.
    Roughness,
    /// The occlusion map, as grey.
    Occlusion,
    /// The emitted light.
    Emissive,
}
