//! Pointer input in the viewport: orbiting, panning, zooming and picking.

use egui::{Event, PointerButton, Pos2, Rect, Sense};
use maquette::{Error, Pick, Renderer, View};

use super::model::Model;
use super::selection::Part;

/// Scrolling by this many egui points zooms by a factor of e (about 2.718).
const SCROLL_POINTS: f32 = 250.0;
/// A press that moves no further than this many egui points is a click and not a drag.
const CLICK_POINTS: f32 = 3.0;

/// The viewport's rectangle in the window.
pub struct Area {
    /// In egui's points.
    pub rect: Rect,
    /// In pixels.
    pub corner: [u32; 2],
    pub size: [u32; 2],
}

impl Area {
    /// Converts an offset in egui points to the orbit camera's units: half the viewport's height, with +Y up.
    fn measure(&self, offset: egui::Vec2) -> [f32; 2] {
        [offset.x, -offset.y].map(|points| points / (self.rect.height() / 2.0))
    }

    /// The point at a cursor in the orbit camera's units.
    fn point_at(&self, [right, up]: [f32; 2]) -> Pos2 {
        self.rect.center() + egui::vec2(right, -up) * (self.rect.height() / 2.0)
    }

    fn pixel(&self, point: Pos2) -> [u32; 2] {
        let share = (point - self.rect.min) / self.rect.size();
        [0, 1].map(|axis| ((share[axis] * self.size[axis] as f32) as u32).min(self.size[axis] - 1))
    }
}

/// A pointer button that was pressed in the viewport and is still held.
struct Press {
    at: Pos2,
    pans: bool,
    is_drag: bool,
}

#[derive(Default)]
pub struct Viewport {
    press: Option<Press>,
}

impl Viewport {
    /// The area that the panels leave free, or `None` if it is empty.
    pub fn area(ui: &egui::Ui, largest_side: u32) -> Option<Area> {
        let rect = ui.max_rect().intersect(ui.ctx().content_rect());
        let pixels =
            |point: Pos2| [point.x, point.y].map(|n| ((n * ui.pixels_per_point()).round() as u32).min(largest_side));
        let (corner, end) = (pixels(rect.min), pixels(rect.max));
        let size = [0, 1].map(|axis| end[axis].saturating_sub(corner[axis]));
        (!size.contains(&0)).then_some(Area { rect, corner, size })
    }

    pub fn take_pointer(
        &mut self,
        ui: &egui::Ui,
        area: &Area,
        model: &mut Model,
        renderer: &mut Renderer,
        view: &View,
    ) -> Result<(), Error> {
        let mut pick = |model: &Model, point: Pos2| -> Result<Option<Pick>, Error> {
            let view = view.clone().seen_from(model.viewpoint());
            renderer.pick(&[model.figure()], &view, area.pixel(point))?.wait()
        };
        // Leave a margin, because the panels' resize handles extend a little into the viewport.
        let is_ours =
            |point| area.rect.shrink(4.0).contains(point) && ui.ctx().layer_id_at(point) == Some(ui.layer_id());
        let aspect = view.aspect();
        for event in ui.input(|input| input.events.clone()) {
            match (event, &mut self.press) {
                (Event::PointerButton { pos, button, pressed: true, modifiers }, _) => {
                    let pans = button != PointerButton::Primary || modifiers.shift;
                    self.press = is_ours(pos).then_some(Press { at: pos, pans, is_drag: false });
                }
                (Event::PointerMoved(to), Some(press)) if press.is_drag || press.at.distance(to) > CLICK_POINTS => {
                    // Move the pivot to the grabbed point's depth, so that the point follows the pointer while panning.
                    // If the device has failed, the drag goes on without that, and drawing reports the failure.
                    if !press.is_drag
                        && press.pans
                        && let Ok(Some(grabbed)) = pick(model, press.at)
                    {
                        model.free_camera(aspect).focus(grabbed.position);
                    }
                    let (camera, drag) = (model.free_camera(aspect), area.measure(to - press.at));
                    if press.pans {
                        camera.pan(drag)
                    } else {
                        camera.turn(drag)
                    }
                    (press.at, press.is_drag) = (to, true);
                }
                (Event::PointerButton { pressed: false, .. }, press) => {
                    let Some(click) = press.take().filter(|press| !press.is_drag && !press.pans) else { continue };
                    let part =
                        pick(model, click.at)?.map(|hit| Part { object: hit.object, position: hit.position.into() });
                    part.iter().for_each(|part| model.tree.reveal(model.stage.scene(), part.object.node));
                    model.select(part.map(|part| part.object.node), part)?;
                    ui.ctx().request_repaint();
                }
                _ => {}
            }
        }

        let response = ui.interact(area.rect, ui.scope_id().with("picture"), Sense::CLICK);
        if response.double_clicked() {
            model.frame_selection();
        }
        let factor = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y / SCROLL_POINTS).exp());
        if let Some(pointer) = response.hover_pos().filter(|_| factor != 1.0) {
            let (mut orbit, cursor) = (*model.free_camera(aspect), area.measure(pointer - area.rect.center()));
            // Picking on the GPU takes no longer for a large mesh than drawing it does.
            orbit.zoom_picking(factor, cursor, &model.geometry(), |_, cursor| {
                let hit =
                    pick(model, Some(area.point_at(cursor)).filter(|&point| area.rect.contains(point))?).ok()??;
                Some((0, hit.object.node, hit.position))
            });
            model.camera.orbit = orbit;
        }
        Ok(())
    }
}
