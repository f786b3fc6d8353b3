//! The built-in light: soft boxes in a grey room. It is neutral, so that a model shows its own colours.

use glam::{Vec2, Vec3A};

/// A rectangle of light that faces the middle of the room.
struct SoftBox {
    toward: Vec3A,
    across: Vec3A,
    up: Vec3A,
    radiance: f32,
}

impl SoftBox {
    /// `half_size` is measured at a distance of one.
    fn new(toward: [f32; 3], half_size: [f32; 2], radiance: f32) -> Self {
        let toward = Vec3A::from(toward).normalize();
        let across = Vec3A::Y.cross(toward).normalize();
        Self { toward, across: across / half_size[0], up: toward.cross(across) / half_size[1], radiance }
    }

    fn seen_along(&self, direction: Vec3A) -> f32 {
        let facing = direction.dot(self.toward);
        if facing < 0.3 {
            return 0.0;
        }
        let uv = Vec2::new(direction.dot(self.across), direction.dot(self.up)) / facing;
        let inside = smooth_step(1.1, 0.85, uv.x.abs()) * smooth_step(1.1, 0.85, uv.y.abs());
        inside * self.radiance * (1.0 - 0.2 * uv.length_squared().min(2.0))
    }
}

fn smooth_step(from: f32, to: f32, at: f32) -> f32 {
    let t = ((at - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The radiance from each direction. The lights are placed for a camera in front (+Z) and to the right.
pub(super) fn radiance() -> impl Fn(Vec3A) -> Vec3A + Sync {
    let key = SoftBox::new([-0.35, 0.7, 0.75], [0.42, 0.32], 5.2);
    let fill = SoftBox::new([1.0, 0.2, 0.25], [0.25, 0.45], 1.9);
    let rim = SoftBox::new([-0.85, 0.3, -0.6], [0.16, 0.6], 5.0);
    let top = SoftBox::new([0.25, 0.85, -0.5], [0.55, 0.22], 2.4);
    let lights = [key, fill, rim, top];
    move |direction| {
        let walls = 0.26 + 0.1 * smooth_step(-0.1, 0.9, direction.y) + 0.06 * direction.z;
        let floor = 0.16 + 0.14 * smooth_step(-0.2, -0.9, direction.y);
        let room = floor + (walls - floor) * smooth_step(-0.2, 0.02, direction.y);
        Vec3A::splat(room + lights.iter().map(|light| light.seen_along(direction)).sum::<f32>())
    }
}
