//! Points that are spread at random over the surface of a figure, with their normals and colours.

use std::collections::HashMap;

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};

use super::figure::Figure;
use super::framing::shown_meshes;
use super::linear::srgb_from_linear;
use super::see_through::{color_of, is_invisible, nearest_texel, shows};
use crate::random::Random;
use crate::{Error, Id, Image, Material, Node, PixelFormat, Pixels, Primitive, linear_from_srgb, memory};

/// Points that fall on cut-out texels are drawn again, for at most this many rounds.
const MOST_ROUNDS: usize = 8;

/// Points on the triangles of a model, evenly spread by area and in random order.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SurfaceSamples {
    /// The positions in the world.
    pub positions: Vec<[f32; 3]>,
    /// The unit normals of the front faces, without their normal maps.
    pub normals: Vec<[f32; 3]>,
    /// The unlit base colours in sRGB, with textures and vertex colours.
    pub colors: Vec<[u8; 3]>,
}

/// A position, a normal and a colour.
type Sample = ([f32; 3], [f32; 3], [u8; 3]);

struct Sampler<'a> {
    figure: &'a Figure<'a>,
    /// The primitives that can be seen, each with the area of all its instances.
    parts: Vec<(Id<Node>, &'a Primitive, f64)>,
    images: HashMap<Id<Image>, Option<Pixels>>,
    decode: &'a mut dyn FnMut(Id<Image>) -> Option<Pixels>,
    random: Random,
}

impl SurfaceSamples {
    /// Takes `count` points of `figure`. `decode` gives the RGBA texels of an image that the scene holds undecoded.
    ///
    /// There are none if it has no triangles, and there may be fewer if nearly all of it is cut out.
    pub fn of(
        figure: &Figure,
        count: usize,
        seed: u64,
        decode: &mut dyn FnMut(Id<Image>) -> Option<Pixels>,
    ) -> Result<Self, Error> {
        let (pose, mut parts) = (figure.pose, Vec::new());
        for (node, mesh) in shown_meshes(pose) {
            for primitive in &mesh.primitives {
                if material_of(figure, primitive).is_none_or(|material| !is_invisible(material, primitive)) {
                    let triangles = primitive.triangles();
                    let copies = pose.posed_vertices(node, primitive);
                    let total = |positions: &[[f32; 3]]| triangles.iter().map(|&at| area(positions, at)).sum::<f64>();
                    parts.push((node, primitive, copies.map(|copy| total(&copy.positions)).sum()));
                }
            }
        }
        let mut sampler = Sampler { figure, parts, images: HashMap::new(), decode, random: Random::new(seed, &[]) };
        let (mut samples, mut tries) = (memory::with_capacity::<Sample>(count)?, count);
        for _ in 0..MOST_ROUNDS {
            let mut kept = sampler.round(tries);
            let kept_share = (kept.len() as f64 / tries as f64).max(0.1);
            kept.truncate(count - samples.len());
            samples.append(&mut kept);
            if samples.len() == count {
                break;
            }
            tries = ((count - samples.len()) as f64 * 1.2 / kept_share) as usize + 64;
        }
        let (positions, normals, colors) = samples.into_iter().collect();
        Ok(Self { positions, normals, colors })
    }
}

fn material_of<'a>(figure: &Figure<'a>, primitive: &Primitive) -> Option<&'a Material> {
    primitive.material_for(figure.variant).map(|material| figure.pose.material(material))
}

fn area(positions: &[[f32; 3]], triangle: [u32; 3]) -> f64 {
    let [a, b, c] = triangle.map(|vertex| Vec3::from(positions[vertex as usize]).as_dvec3());
    Some((b - a).cross(c - a).length() / 2.0).filter(|area| area.is_finite()).unwrap_or(0.0)
}

impl Sampler<'_> {
    /// Takes one point in each of `tries` equal shares of the area, and gives those that show, shuffled.
    fn round(&mut self, tries: usize) -> Vec<Sample> {
        let step = self.parts.iter().map(|part| part.2).sum::<f64>() / tries as f64;
        let (mut samples, mut taken, mut passed) = (Vec::new(), 0, 0.0);
        let mut next = self.random.share() * step;
        let (pose, world_from_scene) = (self.figure.pose, Mat4::from_cols_array_2d(&self.figure.transform));
        let turn = Mat3::from_mat4(world_from_scene).inverse().transpose();
        for (node, primitive, whole) in self.parts.clone() {
            if passed + whole <= next {
                passed += whole;
                continue;
            }
            let (material, triangles) = (material_of(self.figure, primitive), primitive.triangles());
            let (factor, slot) = material.map(color_of).unzip();
            let map = material.zip(slot).and_then(|(material, slot)| material.texture(slot)).and_then(|texture| {
                let is_plain = |pixels: &Pixels| pixels.format == PixelFormat::Rgba8;
                let load = || {
                    let held = pose.scene()[texture.image].pixels.clone().filter(is_plain);
                    held.or_else(|| (self.decode)(texture.image)).filter(is_plain)
                };
                let pixels = self.images.entry(texture.image).or_insert_with(load).clone()?;
                Some((texture, pixels, pose.posed_uvs(node, primitive, texture.uv_set)))
            });
            let colors = pose.posed_colors(node, primitive);
            for copy in pose.posed_vertices(node, primitive) {
                for &triangle in triangles.iter() {
                    passed += area(&copy.positions, triangle);
                    while next < passed && taken < tries {
                        taken += 1;
                        next = (taken as f64 + self.random.share()) * step;
                        let (reach, side) = (self.random.share().sqrt() as f32, self.random.share() as f32);
                        let weights = [1.0 - reach, reach * side, reach * (1.0 - side)];
                        let mix = |value: &dyn Fn(usize) -> Vec4| -> Vec4 {
                            (0..3).map(|corner| value(triangle[corner] as usize) * weights[corner]).sum()
                        };
                        let mut color = factor.unwrap_or(Vec4::ONE);
                        colors.iter().for_each(|colors| color *= mix(&|at| colors[at].into()));
                        if let Some((texture, pixels, uvs)) = &map {
                            let uv = |at: usize| uvs.as_ref().map_or(Vec2::ZERO, |uvs| uvs[at].into());
                            let uv = mix(&|at| uv(at).extend(1.0).extend(0.0)).truncate();
                            let uv = texture.transform.rows().map(|row| uv.dot(row.into()));
                            let [rgb @ .., alpha] = nearest_texel(pixels, uv, texture.sampler.wrap);
                            let light = rgb.map(|code| linear_from_srgb(f64::from(code) / 255.0) as f32);
                            color *= Vec3::from(light).extend(f32::from(alpha) / 255.0);
                        }
                        if material.is_some_and(|material| !shows(material, color.w)) {
                            continue;
                        }
                        let mixed = |vectors: &[[f32; 3]]| mix(&|at| Vec3::from(vectors[at]).extend(0.0)).truncate();
                        let [a, b, c] = triangle.map(|vertex| Vec3::from(copy.positions[vertex as usize]));
                        let face = (b - a).normalize().cross(c - a) * if copy.mirrored { -1.0 } else { 1.0 };
                        let smooth = copy.normals.as_deref().and_then(|normals| mixed(normals).try_normalize());
                        samples.push((
                            world_from_scene.transform_point3(mixed(&copy.positions)).into(),
                            (turn * smooth.unwrap_or(face)).normalize_or(Vec3::Y).into(),
                            color.truncate().to_array().map(|light| (srgb_from_linear(light) * 255.0).round() as u8),
                        ));
                    }
                }
            }
        }
        for last in (1..samples.len()).rev() {
            samples.swap(last, (self.random.share() * (last + 1) as f64) as usize);
        }
        samples
    }
}
