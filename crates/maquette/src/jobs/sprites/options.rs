//! What a sprite sheet shows.

use maquette_scene::Error;
use maquette_scene::view::Background;

use crate::jobs::render::options::RenderOptions;
use crate::jobs::settings::{refuse_any, settings};

/// What a sprite sheet shows. The default is every clip from eight directions, in sprites of at most 128 pixels square.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SpriteOptions {
    /// The clips, each by index or name. If this and the clip of `render` are empty, all are drawn, or else the rest pose.
    pub clips: Vec<String>,
    /// The number of directions. The first faces the camera, and the next is turned to the right of the picture.
    pub directions: u32,
    /// The scale. By default it is the largest at which every sprite fits the size of `render`.
    pub pixels_per_metre: Option<f32>,
    /// How steeply the orthographic camera looks down, in degrees.
    pub camera_elevation: f32,
    /// Lets the character travel within its sprites. Otherwise its clips play in place.
    pub travel: bool,
    /// The light, the background, the frame rate and so on. The sheet chooses the camera and the moments itself.
    pub render: RenderOptions,
}

settings!(SpriteOptions {
    clips: "clips", directions: "directions", pixels_per_metre: "pixels-per-metre", camera_elevation: "camera-elevation", travel: "travel",
} and render);

impl Default for SpriteOptions {
    fn default() -> Self {
        let render = RenderOptions {
            size: [128; 2],
            background: Background::Transparent,
            fps: 12.0,
            ..RenderOptions::default()
        };
        Self { clips: Vec::new(), directions: 8, pixels_per_metre: None, camera_elevation: 30.0, travel: false, render }
    }
}

impl SpriteOptions {
    pub(super) fn validate(&self) -> Result<(), Error> {
        let render = &self.render;
        let has_camera = [render.eye, render.from].iter().any(Option::is_some)
            || render.camera.is_some()
            || render.fov.or(render.margin).is_some();
        let has_series = !render.is_one_frame()
            || render.is_dataset()
            || render.pose.time.is_some()
            || render.variant.as_deref() == Some("all");
        refuse_any([
            (
                has_camera || has_series,
                "a sprite sheet chooses its cameras and moments itself, and has one variant and no layers",
            ),
            (
                render.ground || render.unit_box || render.bit_depth != 8,
                "a sprite sheet has no ground, no unit box and 8 bits",
            ),
            (!(1..=360).contains(&self.directions), "the number of directions must be from 1 to 360"),
            (!(-90.0..=90.0).contains(&self.camera_elevation), "the elevation must be from -90 to 90"),
            (
                self.pixels_per_metre.is_some_and(|scale| !(scale.is_normal() && scale > 0.0)),
                "the pixels a metre must be above 0",
            ),
            (render.size.iter().any(|&side| side < 8), "a sprite must be at least 8 pixels wide and high"),
        ])?;
        RenderOptions { animate: true, ..render.clone() }.validate()
    }
}
