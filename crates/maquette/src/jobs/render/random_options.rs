//! The options that vary a dataset's cameras and light.

use std::path::PathBuf;

use maquette_scene::Error;
use maquette_scene::random::Random;

use super::values::{Span, Views};
use crate::jobs::settings::{refuse_any, settings};

/// Varies the cameras and the light. What is drawn by chance depends on `seed` and `name` alone.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RandomOptions {
    /// The seed.
    pub seed: u32,
    /// The model's name. Calls that take a path default to its file name, and a batch takes its path below the folder.
    pub name: Option<String>,

    /// The degrees above the horizon of random views, by default -10 to 60, or of a sphere of views.
    pub elevation: Option<Span>,
    /// The degrees around the model of random views, from its front towards +X. The default is all the way round.
    pub azimuth: Option<Span>,
    /// Each view's distance, as a multiple of the distance at which it holds the model from any side.
    pub distance: Option<Span>,
    /// Each view's vertical field of view in degrees.
    pub fov_range: Option<Span>,
    /// Each view looks at a point that is up to this share of the model's radius from its centre.
    pub jitter: f32,

    /// Panoramas, and folders of them, of which one is chosen as the environment.
    pub environments: Vec<PathBuf>,
    /// Turns the environment about +Y by a random angle.
    pub random_turn: bool,
    /// Adds a sun from a random direction, at least 15 degrees above the horizon, with this many lux.
    pub random_sun: Option<Span>,
    /// Chooses the light again for each view. Otherwise all views of a model have one light.
    pub light_per_view: bool,
}

settings!(RandomOptions {
    seed: "seed",
    name: "name",
    elevation: "elevation",
    azimuth: "azimuth",
    distance: "distance",
    fov_range: "fov-range",
    jitter: "jitter",
    environments: "environments",
    random_turn: "random-turn",
    random_sun: "random-sun",
    light_per_view: "light-per-view",
});

impl RandomOptions {
    /// The numbers for one `purpose` in one view. Each has its own, so that no option changes what another one draws.
    pub(crate) fn numbers(&self, purpose: &str, view: usize) -> Random {
        Random::new(u64::from(self.seed) << 32 | view as u64, &[self.name.as_deref().unwrap_or_default(), purpose])
    }

    pub(crate) fn varies_lens(&self) -> bool {
        self.distance.is_some() || self.fov_range.is_some() || self.jitter > 0.0
    }

    pub(crate) fn varies_light(&self) -> bool {
        !self.environments.is_empty() || self.random_turn || self.random_sun.is_some()
    }

    pub(crate) fn validate(&self, views: Option<Views>) -> Result<(), Error> {
        let is_outside = |span: Option<Span>, least, most| span.is_some_and(|span| !span.is_within(least, most));
        let is_random = matches!(views, Some(Views::Random(_)));
        refuse_any([
            (is_outside(self.elevation, -90.0, 90.0), "the elevation must be from -90 to 90, with the low end first"),
            (is_outside(self.azimuth, -360.0, 360.0), "the azimuth must be from -360 to 360, with the low end first"),
            (is_outside(self.distance, 0.01, 1000.0), "the distance must be from 0.01 to 1000, with the low end first"),
            (
                is_outside(self.fov_range, 0.1, 179.0),
                "the field of view must be from 0.1 to 179, with the low end first",
            ),
            (is_outside(self.random_sun, 0.0, 1e6), "the sun's lux must be from 0 to 1000000, with the low end first"),
            (!(0.0..=1.0).contains(&self.jitter), "the jitter must be from 0 to 1"),
            (
                self.elevation.is_some() && !is_random && !matches!(views, Some(Views::Sphere(_))),
                "a range of elevation needs random views or a sphere of views",
            ),
            (self.azimuth.is_some() && !is_random, "a range of azimuth needs random views"),
            (self.varies_lens() && views.is_none(), "jitter, and ranges of distance and field of view, need views"),
            (self.light_per_view && !self.varies_light(), "light for each view needs environments, a turn or a sun"),
        ])
    }
}
