//! Builds vertex streams and plain materials for formats that have little else.

use std::sync::LazyLock;

use glam::{DVec3, Vec3A};
use maquette_scene::{
    Blob, Bounds, Component, Error, Factor, Finding, Format, Material, Mesh, Node, Primitive, SceneData, Severity,
    Stream, Transform, codes, linear_from_srgb, memory, parallel,
};

use crate::limits::Budget;

/// The number of vertices that a thread takes at a time.
pub(crate) const RUN: usize = 1 << 14;

/// Linear RGBA. Eight bits would not hold the dark shades of sRGB.
pub(crate) type Color = [u16; 4];

/// Converts sRGB colours, which is how scanners and mesh editors store them.
#[derive(Clone, Copy)]
pub(crate) struct Srgb(&'static [u16; 4081]);

impl Srgb {
    pub fn new() -> Self {
        // Every sixteenth entry is exactly an 8-bit code.
        static LINEAR: LazyLock<[u16; 4081]> = LazyLock::new(|| {
            std::array::from_fn(|step| (linear_from_srgb(step as f64 / 4080.0) * 65535.0).round() as u16)
        });
        Self(&LINEAR)
    }

    /// The components of `rgba` are from 0 to 1.
    #[inline]
    pub fn color(self, [red, green, blue, alpha]: [f32; 4]) -> Color {
        let linear = |value: f32| self.0[usize::from((value * 4080.0 + 0.5) as u16).min(4080)];
        [linear(red), linear(green), linear(blue), (alpha * 65535.0 + 0.5) as u16]
    }
}

pub(crate) fn color_stream(colors: Vec<Color>) -> Stream {
    Stream::packed(Blob::from_values(colors), Format::normalized(Component::U16, 4))
}

/// As `Stream::from_indices`, for indices that are known to be below `vertices`.
pub(crate) fn index_stream(indices: Vec<u32>, vertices: usize) -> Stream {
    match vertices < usize::from(u16::MAX) {
        true => Stream::from_indices(indices),
        false => Stream::packed(Blob::from_values(indices), Format::new(Component::U32, 1)),
    }
}

/// `count` zeroed values, which are charged to `budget` first.
pub(crate) fn allocate<T: bytemuck::Zeroable>(count: usize, budget: &Budget) -> Result<Vec<T>, Error> {
    budget.spend((count as u64).saturating_mul(size_of::<T>() as u64))?;
    memory::zeroed(count)
}

/// The `value` of each of `keys`, computed on all cores.
pub(crate) fn gather<K: Sync, T: bytemuck::Zeroable + Send>(
    keys: &[K],
    budget: &Budget,
    value: impl Fn(&K) -> T + Sync,
) -> Result<Vec<T>, Error> {
    let mut values = allocate(keys.len(), budget)?;
    parallel::for_each(values.chunks_mut(RUN).zip(keys.chunks(RUN)), |(values, keys)| {
        values.iter_mut().zip(keys).for_each(|(to, key)| *to = value(key));
    });
    Ok(values)
}

/// A triangle's unit normal and its weight at each corner, or `None` if it has no area.
///
/// The weight is the area times the angle. The area keeps a large flat face flat beside a rounded edge, and the angle
/// makes up for how the face was triangulated.
#[inline]
pub(crate) fn weighted_normal(positions: &[[f32; 3]], [a, b, c]: [u32; 3]) -> Option<(Vec3A, Vec3A)> {
    let point = |vertex: u32| Vec3A::from(positions[vertex as usize]);
    let (a, b, c) = (point(a), point(b), point(c));
    let (ab, bc, ca) = (b - a, c - b, a - c);
    let cross = ab.cross(bc);
    let area = cross.length();
    let cosines = -Vec3A::new(ca.dot(ab), ab.dot(bc), bc.dot(ca));
    // The angle in right angles, to within five degrees, with no trigonometry.
    let angles = 1.0 - cosines / (cosines.abs() + area);
    area.is_normal().then(|| (cross / area, angles * area))
}

/// Adds the weighted normal of each triangle to `sums`, at the place that `point_of` gives for each of its vertices.
pub(crate) fn add_normals(
    sums: &mut [[f32; 3]],
    positions: &[[f32; 3]],
    indices: &[u32],
    point_of: impl Fn(u32) -> u32,
) {
    for &triangle in indices.as_chunks::<3>().0 {
        let Some((normal, weights)) = weighted_normal(positions, triangle) else { continue };
        for (vertex, weight) in triangle.into_iter().zip(weights.to_array()) {
            let sum = &mut sums[point_of(vertex) as usize];
            *sum = (Vec3A::from(*sum) + normal * weight).into();
        }
    }
}

/// `normal` with a length of one, or zero if it has no direction. One that is near enough keeps its numbers.
#[inline]
pub(crate) fn unit(normal: [f32; 3]) -> [f32; 3] {
    let vector = Vec3A::from(normal);
    if (vector.length_squared() - 1.0).abs() < 1e-5 { normal } else { vector.normalize_or_zero().into() }
}

/// The stream of `normals`, in which those that are zero are replaced by the mean of the triangles around them.
/// It is `None` if all are zero, as some exporters write them.
pub(crate) fn normal_stream(mut normals: Vec<[f32; 3]>, positions: &[[f32; 3]], triangles: &[u32]) -> Option<Stream> {
    let is_zero = |normal: &[f32; 3]| *normal == [0.0; 3];
    if normals.iter().all(is_zero) {
        return None;
    }
    let runs: Vec<_> = normals.chunks(16 * RUN).collect();
    if parallel::map(runs.len(), 1, |run| runs[run].iter().any(is_zero)).contains(&true) {
        let mut sums = vec![[0.0; 3]; normals.len()];
        add_normals(&mut sums, positions, triangles, |vertex| vertex);
        for (normal, sum) in normals.iter_mut().zip(sums).filter(|(normal, _)| is_zero(normal)) {
            *normal = Vec3A::from(sum).normalize_or(Vec3A::Y).into();
        }
    }
    Some(Stream::from_floats(normals))
}

/// The centre of `positions` in whole units, if they lie so far from the origin, for their size, that 32-bit floats
/// lose their detail. Surveys and geographic scans do.
pub(crate) fn far_centre(positions: &[[f32; 3]]) -> Option<DVec3> {
    const FAR: f64 = 4096.0;
    const SIZES_AWAY: f64 = 16.0;
    let wide = |point: [f32; 3]| DVec3::from(point.map(f64::from));
    positions.iter().map(|&point| wide(point)).find(|point| point.is_finite()).filter(|first| first.length() >= FAR)?;
    let mut bounds = Bounds::EMPTY;
    positions.iter().for_each(|&point| bounds.include(point));
    let centre = wide(bounds.center()).round();
    (centre.length() < 1e30 && centre.length() > SIZES_AWAY * wide(bounds.size()).length()).then_some(centre)
}

/// Records that the positions of `data` are relative to `origin`.
pub(crate) fn set_origin(data: &mut SceneData, origin: DVec3) {
    data.origin = origin.into();
    let message = format!("the model lies at {origin}, far from the origin; it is kept relative to that point");
    data.findings.push(Finding::new(Severity::Info, codes::RECENTRED, "", message));
}

/// The material of a mesh that has none: a grey that shows its shape, or white where colours multiply it. These formats
/// do not say which side of a face is seen, and scans are open, so both sides are drawn.
pub(crate) fn plain_material(is_colored: bool) -> Material {
    let (grey, roughness) = if is_colored { (1.0, 0.9) } else { (0.45, 0.5) };
    let mut material = Material::default().with_factor(Factor::BaseColor, &[grey; 3]);
    material.double_sided = true;
    material.with_factor(Factor::Metallic, &[0.0]).with_factor(Factor::Roughness, &[roughness])
}

/// Sets the emitted colour of `material`, which may be brighter than one.
pub(crate) fn set_emission(material: &mut Material, color: [f32; 3]) {
    let strength = color.into_iter().fold(1.0, f32::max);
    material.set_factor(Factor::Emissive, &color.map(|value| value / strength));
    material.set_factor(Factor::EmissiveStrength, &[strength]);
}

/// Adds a mesh, and returns a root node of the same name that shows it.
pub(crate) fn node_with(data: &mut SceneData, name: Option<String>, primitives: Vec<Primitive>) -> Node {
    let mut mesh = Mesh::new(primitives);
    mesh.name.clone_from(&name);
    let mut node = Node::with_mesh(data.add(mesh), Transform::IDENTITY);
    node.name = name;
    node
}
