//! Which parts of a see-through surface can be seen, so that a helper box or a shadow card does not decide the framing.

use glam::{Vec2, Vec3, Vec4};

use crate::{
    AlphaMode, Attribute, Bounds, Factor, Id, Image, Material, Node, PixelFormat, Pixels, Pose, Primitive, Shading,
    Slot, Wrap,
};

/// A blended surface with less alpha than this cannot be seen.
const FAINT: f32 = 0.02;
/// A see-through primitive of at most this many triangles is a card, whose shape says little about what it shows.
const MAX_CARD_TRIANGLES: usize = 512;
/// A card is sampled at about this many points.
const SAMPLES: usize = 8192;

/// Gives the texels of an image that the scene holds undecoded.
pub(super) type Decode<'a> = &'a mut dyn FnMut(Id<Image>) -> Option<Pixels>;

pub(super) fn color_of(material: &Material) -> (Vec4, Slot) {
    let (factor, slot) = match material.shading {
        Shading::SpecularGlossiness => (Factor::GlossyDiffuse, Slot::GlossyDiffuse),
        _ => (Factor::BaseColor, Slot::BaseColor),
    };
    (Vec4::from_slice(material.factor(factor)), slot)
}

pub(super) fn shows(material: &Material, alpha: f32) -> bool {
    match material.alpha_mode {
        AlphaMode::Opaque => true,
        AlphaMode::Mask => alpha >= material.scalar(Factor::AlphaCutoff),
        AlphaMode::Blend => alpha >= FAINT,
    }
}

pub(super) fn is_invisible(material: &Material, primitive: &Primitive) -> bool {
    // Morph targets may make a clear colour visible.
    let is_tested = material.alpha_mode != AlphaMode::Opaque && primitive.targets.is_empty();
    let colors = primitive.vertices.get(&Attribute::Color(0)).filter(|colors| is_tested && colors.format().width == 4);
    let alpha = color_of(material).0.w;
    match colors {
        Some(colors) => !(0..colors.len()).any(|vertex| shows(material, alpha * colors.get::<4>(vertex)[3])),
        None => !shows(material, alpha),
    }
}

/// A see-through primitive of few triangles.
pub(super) struct Card<'a> {
    pub node: Id<Node>,
    pub primitive: &'a Primitive,
    material: &'a Material,
}

impl<'a> Card<'a> {
    pub fn new(pose: &Pose, node: Id<Node>, primitive: &'a Primitive, material: &'a Material) -> Option<Self> {
        let is_card = material.alpha_mode != AlphaMode::Opaque
            && (1..=MAX_CARD_TRIANGLES).contains(&primitive.triangle_count())
            && pose.instance_count(node) == 1;
        is_card.then_some(Self { node, primitive, material })
    }

    /// Points on what the card shows, beside a model that fills `solid`. It is `None` if the whole card should be framed,
    /// because it is small or its texels are unknown.
    pub fn seen_points(&self, pose: &Pose, solid: Bounds, decode: Decode) -> Option<Vec<Vec3>> {
        let extent = |bounds: Bounds| Vec3::from(bounds.size()).max_element();
        let dwarfs = |bounds: Bounds| !solid.is_empty() && extent(solid.union(bounds)) > 1.5 * extent(solid);
        dwarfs(pose.node_bounds(self.node)).then_some(())?;
        let (positions, mut own) = (pose.posed_vertices(self.node, self.primitive).next()?.positions, Bounds::EMPTY);
        let triangles = self.primitive.triangles();
        triangles.as_flattened().iter().for_each(|&vertex| own.include(positions[vertex as usize]));
        dwarfs(own).then_some(())?;

        let mut seen = self.sample(pose, &positions, decode)?;
        let is_flat = Vec3::from(own.size()).min_element() < 0.02 * extent(own);
        let is_dark = seen.iter().all(|(_, color)| color.truncate().max_element() < 0.1);
        if self.material.alpha_mode == AlphaMode::Blend && is_flat && is_dark {
            // It is a painted shadow, of which only the dense part near the model belongs in the picture.
            let (min, max) = (Vec3::from(solid.min), Vec3::from(solid.max));
            seen.retain(|&(point, color)| color.w > 0.2 && point.distance(point.clamp(min, max)) < 0.2 * extent(solid));
        }
        Some(seen.into_iter().map(|(point, _)| point).collect())
    }

    /// The position and colour of each point of a grid on the triangles at which the card shows.
    fn sample(&self, pose: &Pose, positions: &[[f32; 3]], decode: Decode) -> Option<Vec<(Vec3, Vec4)>> {
        let ((factor, slot), mut map) = (color_of(self.material), None);
        if let Some(texture) = self.material.texture(slot) {
            let pixels = pose.scene()[texture.image].pixels.clone().or_else(|| decode(texture.image));
            let pixels = pixels.filter(|pixels| pixels.format == PixelFormat::Rgba8)?;
            map = Some((texture, pixels, pose.posed_uvs(self.node, self.primitive, texture.uv_set)?));
        }
        let (colors, triangles) = (pose.posed_colors(self.node, self.primitive), self.primitive.triangles());
        let (steps, mut seen) = ((2 * SAMPLES / triangles.len()).isqrt(), Vec::new());
        for triangle in triangles.iter() {
            for (i, j) in (0..=steps).flat_map(|i| (0..=steps - i).map(move |j| (i, j))) {
                let weights = [i, j, steps - i - j].map(|share| share as f32 / steps as f32);
                let mix = |value: &dyn Fn(usize) -> Vec4| -> Vec4 {
                    (0..3).map(|corner| value(triangle[corner] as usize) * weights[corner]).sum()
                };
                let mut color = factor * colors.as_ref().map_or(Vec4::ONE, |colors| mix(&|at| colors[at].into()));
                if let Some((texture, pixels, uvs)) = &map {
                    let uv = mix(&|at| Vec2::from(uvs[at]).extend(1.0).extend(0.0)).truncate();
                    let uv = texture.transform.rows().map(|row| uv.dot(row.into()));
                    color *= texel(pixels, uv, texture.sampler.wrap);
                }
                if shows(self.material, color.w) {
                    seen.push((mix(&|at| Vec3::from(positions[at]).extend(0.0)).truncate(), color));
                }
            }
        }
        Some(seen)
    }
}

/// The nearest texel, with its colour roughly in linear light.
fn texel(pixels: &Pixels, uv: [f32; 2], wrap: [Wrap; 2]) -> Vec4 {
    let color = Vec4::from(nearest_texel(pixels, uv, wrap).map(f32::from)) / 255.0;
    color * color.with_w(1.0)
}

pub(super) fn nearest_texel(pixels: &Pixels, uv: [f32; 2], wrap: [Wrap; 2]) -> [u8; 4] {
    let index = |axis: usize, side: u32| {
        let along = match wrap[axis] {
            Wrap::Repeat => uv[axis] - uv[axis].floor(),
            Wrap::Mirror => (uv[axis] - 2.0 * (uv[axis] / 2.0 + 0.5).floor()).abs(),
            Wrap::Clamp => uv[axis],
        };
        ((along * side as f32) as usize).min(side as usize - 1)
    };
    let at = index(1, pixels.height) * pixels.width as usize + index(0, pixels.width);
    pixels.levels[0].as_chunks::<4>().0[at]
}
