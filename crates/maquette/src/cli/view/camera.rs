//! The free camera, and what it is kept fitted to until the user moves it.

use maquette::{Framing, Orbit};

/// A fit fills the picture to its edges. It is made this much smaller, to leave room for orbiting.
const FILL: f32 = 0.88;

/// A direction to look from.
#[derive(Clone, Copy)]
pub enum Side {
    Front,
    Right,
    Top,
}

pub struct FreeCamera {
    pub orbit: Orbit,
    subject: Framing,
    /// The aspect ratio for which `subject` was last fitted.
    fitted_for: Option<f32>,
}

impl FreeCamera {
    pub fn new(orbit: Orbit) -> Self {
        Self { orbit, subject: Framing::default(), fitted_for: None }
    }

    /// Fits `subject` in view from now on, and keeps the camera's direction.
    pub fn frame(&mut self, subject: Framing) {
        if !subject.bounds().is_empty() {
            (self.subject, self.fitted_for, self.orbit.is_framed) = (subject, None, true);
        }
    }

    /// Looks from `side` of a model that faces along `front` on Z, or from the opposite side.
    pub fn look_from(&mut self, side: Side, front: f32, is_opposite: bool) {
        let sign = if is_opposite { -1.0 } else { 1.0 };
        self.orbit.look_from(match side {
            Side::Front => [0.0, 0.0, sign * front],
            Side::Right => [sign * front, 0.0, 0.0],
            Side::Top => [0.0, sign, 0.0],
        });
        self.fitted_for = None;
    }

    pub fn set_perspective(&mut self, has_perspective: bool) {
        if std::mem::replace(&mut self.orbit.has_perspective, has_perspective) != has_perspective {
            self.fitted_for = None;
        }
    }

    /// Fits the subject again if that or the picture's shape has changed, unless the user has moved the camera.
    pub fn update(&mut self, aspect: f32) {
        if self.orbit.is_framed && self.fitted_for.replace(aspect) != Some(aspect) {
            self.orbit.fit(&self.subject, aspect);
            self.orbit.magnify(FILL, [0.0; 2]);
        }
    }
}
