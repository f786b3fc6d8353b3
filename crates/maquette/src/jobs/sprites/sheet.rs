//! A finished sprite sheet, and its description.

use maquette_scene::Finding;
use maquette_scene::view::Picture;
use serde_json::{Map, Value, json};

/// An atlas of sprites that all have one size, one scale and one pivot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SpriteSheet {
    /// The atlas.
    pub picture: Picture,
    /// The sprites by clip, then by direction, and then by frame.
    pub sprites: Vec<Sprite>,
    /// The width and height of each sprite.
    pub size: [u32; 2],
    /// Where the character stands in each sprite, in pixels from its top left. The second number is the ground line.
    pub pivot: [u32; 2],
    /// The scale.
    pub pixels_per_metre: f32,
    /// The number of directions.
    pub directions: u32,
    /// The flaws that did not stop the job.
    pub findings: Vec<Finding>,
}

/// One frame of one clip, from one direction.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sprite {
    /// The clip's name. It gets the clip's index if it is missing or not unique.
    pub clip: String,
    /// The direction's number, from 0.
    pub direction: u32,
    /// The frame's number, from 0.
    pub frame: usize,
    /// How long the frame is shown, in seconds.
    pub seconds: f32,
    /// Its top left pixel in the atlas.
    pub corner: [u32; 2],
}

impl SpriteSheet {
    /// Describes the sheet as a "JSON hash" atlas, which PixiJS and Phaser read. `image` is the name of the atlas's file.
    pub fn to_json(&self, image: &str) -> String {
        let ([w, h], mut frames, mut animations) = (self.size, Map::new(), Map::new());
        let anchor =
            json!({ "x": f64::from(self.pivot[0]) / f64::from(w), "y": f64::from(self.pivot[1]) / f64::from(h) });
        for Sprite { clip, direction, frame, seconds, corner: [x, y] } in &self.sprites {
            let (animation, name) = (format!("{clip}/{direction}"), format!("{clip}/{direction}/{frame:03}"));
            if let Value::Array(names) = animations.entry(animation).or_insert_with(|| json!([])) {
                names.push(json!(name));
            }
            let fields = json!({
                "frame": { "x": x, "y": y, "w": w, "h": h }, "rotated": false, "trimmed": false, "anchor": anchor,
                "spriteSourceSize": { "x": 0, "y": 0, "w": w, "h": h }, "sourceSize": { "w": w, "h": h },
                "duration": (f64::from(*seconds) * 1e5).round() / 100.0,
            });
            frames.insert(name, fields);
        }
        let meta = json!({
            "app": "maquette", "image": image, "format": "RGBA8888", "scale": "1",
            "size": { "w": self.picture.width, "h": self.picture.height }, "pixels_per_metre": self.pixels_per_metre,
            "pivot": { "x": self.pivot[0], "y": self.pivot[1] }, "directions": self.directions,
        });
        format!(
            "{}\n",
            json!({ "version": crate::jobs::json::JSON_VERSION, "frames": frames, "animations": animations, "meta": meta })
        )
    }
}
