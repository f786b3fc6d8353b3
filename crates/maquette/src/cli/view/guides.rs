//! What is drawn over the picture to measure it: the axes, the dimensions, the selected joint and a caption.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, vec2};
use glam::{DVec3, Mat4, Vec3};
use maquette::{Bounds, Figure, Projection, Viewpoint};

use super::grid::{AXIS_COLORS, Grid};
use super::model::Model;

const LABEL_FILL: Color32 = Color32::from_rgb(35, 38, 43);
const BOX_COLOR: Color32 = Color32::from_gray(120);
const JOINT_COLOR: Color32 = Color32::from_rgb(255, 137, 0);
/// The length of an arm of the axes in the corner, in egui's points.
const ARM: f32 = 30.0;

#[derive(Default)]
pub struct Guides {
    pub shows_grid: bool,
    pub shows_axes: bool,
    pub shows_dimensions: bool,
    /// The bounds of the pose of a revision. Finding them reads every vertex.
    measured: Option<(u64, Bounds)>,
}

/// Paints things of the world into the picture.
struct Overlay<'a> {
    painter: &'a Painter,
    camera_from_world: Mat4,
    has_perspective: bool,
    /// The points that one unit of the camera's space takes, at a depth of one if there is perspective.
    scale: f32,
}

impl Overlay<'_> {
    fn project(&self, seen: Vec3) -> Pos2 {
        let scale = self.scale / if self.has_perspective { -seen.z } else { 1.0 };
        self.painter.clip_rect().center() + vec2(seen.x, -seen.y) * scale
    }

    /// Where `point` is in the picture, unless it is behind the camera.
    fn place(&self, point: Vec3) -> Option<Pos2> {
        let seen = self.camera_from_world.transform_point3(point);
        Some(self.project(seen)).filter(|place| place.is_finite() && (!self.has_perspective || seen.z < 0.0))
    }

    fn line(&self, ends: [Vec3; 2], stroke: Stroke) {
        let [mut a, mut b] = ends.map(|end| self.camera_from_world.transform_point3(end));
        if a.z > b.z {
            (a, b) = (b, a);
        }
        if self.has_perspective {
            // Cut the line a little in front of the camera.
            let near = 0.01 * a.z;
            b = if b.z > near { a.lerp(b, (near - a.z) / (b.z - a.z)) } else { b };
        }
        let places = [a, b].map(|seen| self.project(seen));
        if (a.z < 0.0 || !self.has_perspective) && places.iter().all(|place| place.is_finite()) {
            self.painter.line_segment(places, stroke);
        }
    }

    fn label(&self, at: Pos2, anchor: Align2, text: String, fill: Color32) {
        let galley = self.painter.layout_no_wrap(text, FontId::proportional(13.0), Color32::WHITE);
        let rect = anchor.anchor_size(at, galley.size() + vec2(10.0, 4.0));
        self.painter.rect_filled(rect, 4.0, fill);
        self.painter.galley(rect.min + vec2(5.0, 2.0), galley, Color32::WHITE);
    }
}

impl Guides {
    pub fn grid(&self, model: &Model) -> Option<Grid> {
        Grid::around(model.bounds, model.stage.origin).filter(|_| self.shows_grid)
    }

    /// Draws into the picture, which is the painter's clip rectangle. `captions` are added to the guides' own.
    pub fn draw(&mut self, painter: &Painter, model: &Model, viewpoint: &Viewpoint, mut captions: Vec<String>) {
        let picture: Rect = painter.clip_rect();
        let overlay = Overlay {
            painter,
            camera_from_world: Mat4::from_cols_array_2d(&viewpoint.world_from_camera).inverse(),
            has_perspective: matches!(viewpoint.projection, Projection::Perspective { .. }),
            scale: picture.height() / 2.0 / viewpoint.half_extent(picture.aspect_ratio())[1],
        };
        if self.shows_dimensions {
            let figure = model.outlined().or(model.geometry().pop());
            let bounds = figure.map_or(Bounds::EMPTY, |figure| self.measure(&figure));
            if !bounds.is_empty() {
                draw_dimensions(&overlay, bounds);
                let subject = if model.outlined().is_some() { "Selection" } else { "Model" };
                captions.push(format!("{subject}: {}", bounds.size().map(length).join(" × ")));
            }
        }
        if self.shows_axes {
            draw_axes(&overlay, model);
        }
        if let Some(selection) = model.selection.as_ref().filter(|part| model.scene()[part.node].mesh.is_none()) {
            let in_scene = Vec3::from_slice(&model.stage.pose.world(selection.node)[3]);
            let place = overlay.place(Mat4::from_cols_array_2d(&model.figure().transform).transform_point3(in_scene));
            place.into_iter().for_each(|place| _ = painter.circle(place, 4.0, JOINT_COLOR, (1.5, Color32::WHITE)));
        }
        captions.extend(self.grid(model).map(|grid| format!("Grid: {}", length(grid.spacing()))));
        for (row, caption) in captions.into_iter().rev().enumerate() {
            let corner = picture.right_bottom() - vec2(8.0, 8.0 + 23.0 * row as f32);
            overlay.label(corner, Align2::RIGHT_BOTTOM, caption, LABEL_FILL);
        }
    }

    fn measure(&mut self, figure: &Figure) -> Bounds {
        let revision = figure.pose.revision();
        let kept = self.measured.filter(|(measured, _)| *measured == revision);
        self.measured.insert(kept.unwrap_or_else(|| (revision, figure.pose.bounds()))).1.transformed(&figure.transform)
    }
}

fn axis_color(axis: usize) -> Color32 {
    let [r, g, b] = AXIS_COLORS[axis];
    Color32::from_rgb(r, g, b)
}

/// The axes at the origin of the user's coordinates, and a small copy of them in the corner.
fn draw_axes(overlay: &Overlay, model: &Model) {
    let origin = -DVec3::from(model.stage.origin).as_vec3();
    let reach = if model.bounds.is_empty() { 1.0 } else { 0.3 * Vec3::from(model.bounds.size()).max_element() };
    let corner = overlay.painter.clip_rect().left_bottom() + vec2(ARM + 18.0, -ARM - 18.0);
    let mut arms = [0, 1, 2].map(|axis| (axis, overlay.camera_from_world.transform_vector3(Vec3::AXES[axis])));
    arms.sort_by(|a, b| a.1.z.total_cmp(&b.1.z));
    for (axis, seen) in arms {
        let (stroke, tip) = (Stroke::new(2.0, axis_color(axis)), corner + vec2(seen.x, -seen.y) * ARM);
        overlay.line([origin, origin + Vec3::AXES[axis] * reach], stroke);
        overlay.painter.line_segment([corner, tip], stroke);
        overlay.painter.circle_filled(tip, 8.0, stroke.color);
        overlay.painter.text(
            tip,
            Align2::CENTER_CENTER,
            ["X", "Y", "Z"][axis],
            FontId::proportional(11.0),
            Color32::WHITE,
        );
    }
}

/// The bounding box, with its length along each axis on the edge that is farthest from its centre in the picture.
fn draw_dimensions(overlay: &Overlay, bounds: Bounds) {
    let (min, size) = (Vec3::from(bounds.min), Vec3::from(bounds.size()));
    let (center, mut labels) = (overlay.place(bounds.center().into()), Vec::new());
    for axis in 0..3 {
        let [along, a, b] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3] * size);
        let starts = [min, min + a, min + b, min + a + b];
        starts.iter().for_each(|&start| overlay.line([start, start + along], Stroke::new(1.0, BOX_COLOR)));
        let middles = starts.iter().filter_map(|&start| Some((overlay.place(start + along / 2.0)?, center?)));
        // Of two that are as far, the one that is lower and further right wins, so that a label does not flicker.
        let rank = |(middle, center): &(Pos2, Pos2)| middle.distance(*center - vec2(8.0, 8.0));
        let is_end_on = overlay.camera_from_world.transform_vector3(Vec3::AXES[axis]).z.abs() > 0.99;
        labels.extend(
            middles.max_by(|a, b| rank(a).total_cmp(&rank(b))).filter(|_| !is_end_on).map(|(at, _)| (at, axis)),
        );
    }
    for (at, axis) in labels {
        overlay.label(at, Align2::CENTER_CENTER, length(size[axis]), axis_color(axis));
    }
}

/// Formats metres with at most four significant digits, in the unit that suits them.
fn length(metres: f32) -> String {
    let units = [(1e3, "km"), (1.0, "m"), (1e-2, "cm"), (1e-3, "mm"), (1e-6, "µm")];
    let (unit, name) = units.into_iter().find(|(unit, _)| metres >= 0.9999 * unit).unwrap_or((1.0, "m"));
    let rounded: f64 = format!("{:.3e}", metres / unit).parse().unwrap_or_default();
    format!("{rounded} {name}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_length_has_a_unit_that_suits_it() {
        let texts = [1.8234, 0.1, 0.00525, 12_500.0, 0.0, 0.999_999].map(super::length);
        assert_eq!(texts, ["1.823 m", "10 cm", "5.25 mm", "12.5 km", "0 m", "1 m"]);
    }
}
