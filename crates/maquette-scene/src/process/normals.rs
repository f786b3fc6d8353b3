//! Generates normals from triangles.

use glam::{Quat, Vec3, Vec3A};
use rustc_hash::FxHashMap;

use super::gather::Splitter;
use super::weld::first_equals;
use crate::{Attribute, Primitive, Stream, Vertices, parallel};

/// Comparing every pair of faces around a vertex is quadratic. With more faces than this, each is compared with their
/// mean.
const LARGEST_FAN: usize = 128;

/// The triangle's unit normal, or zero if it has no area, and the angle at each corner.
fn face(corners: [Vec3A; 3]) -> (Vec3A, [f32; 3]) {
    let [a, b, c] = corners;
    let [ab, bc, ca] = [b - a, c - b, a - c].map(Vec3A::normalize_or_zero);
    let angle = |into: Vec3A, out: Vec3A| (-into.dot(out)).clamp(-1.0, 1.0).acos();
    (ab.cross(bc).normalize_or_zero(), [angle(ca, ab), angle(ab, bc), angle(bc, ca)])
}

/// For each vertex, the index of the first vertex that has the same values of `attributes`.
fn firsts_alike(vertices: &Vertices, attributes: &[Attribute]) -> Vec<u32> {
    let chosen = vertices.iter().filter(|(attribute, _)| attributes.contains(attribute));
    let chosen: Vertices = chosen.map(|(attribute, stream)| (attribute.clone(), stream.clone())).collect();
    first_equals([&chosen].into_iter())
}

/// `primitive` with new normals, and without its tangents, which would not fit them. `None` if it has no triangles.
///
/// Faces that meet at a point share a normal there, weighted by their angles, if they differ by no more than
/// `crease_angle` radians: zero gives flat faces, and π smooths all. Seams in other attributes do not show.
/// Vertices are split only along creases, and morph targets get normals too.
pub fn generate_normals(primitive: &Primitive, crease_angle: f32) -> Option<Primitive> {
    let (triangles, positions) = (primitive.triangles(), primitive.positions()?.floats::<3>());
    triangles.first()?;
    let faces: Vec<_> = triangles.iter().map(|t| face(t.map(|vertex| positions[vertex as usize].into()))).collect();
    let points = firsts_alike(&primitive.vertices, &[Attribute::Position]);
    let mut indices = triangles.as_flattened().to_vec();
    let mut corners: Vec<(u32, u32)> = indices.iter().map(|&vertex| points[vertex as usize]).zip(0..).collect();
    corners.sort_unstable();

    let least_cosine = crease_angle.clamp(0.0, std::f32::consts::PI).cos() - 1e-6;
    let normal = |corner: u32| faces[corner as usize / 3].0;
    let weighted = |&(_, corner): &(u32, u32)| normal(corner) * faces[corner as usize / 3].1[corner as usize % 3];
    let mut splitter = Splitter::<[f32; 3]>::new(positions.len());
    let mut fallbacks = vec![Vec3A::Y; positions.len()];
    for fan in corners.chunk_by(|a, b| a.0 == b.0) {
        let mean = fan.iter().map(weighted).sum::<Vec3A>().normalize_or(Vec3A::Y);
        fallbacks[fan[0].0 as usize] = mean;
        // A degenerate face uses the normal that its neighbours give the vertex.
        for (own, corner) in fan.iter().map(|&(_, at)| (normal(at), at as usize)).filter(|(own, _)| *own != Vec3A::ZERO)
        {
            let smooth = if fan.len() <= LARGEST_FAN {
                fan.iter().filter(|&&(_, other)| normal(other).dot(own) >= least_cosine).map(weighted).sum()
            } else if mean.dot(own) >= least_cosine {
                mean
            } else {
                own
            };
            indices[corner] = splitter.assign(indices[corner], smooth.normalize_or(own).into());
        }
    }

    let each = splitter.values.iter().zip(&splitter.sources);
    let normals =
        each.map(|(normal, &old)| normal.unwrap_or(fallbacks[points[old as usize] as usize].into())).collect();
    let mut result = splitter.apply(primitive, indices);
    for vertices in [&mut result.vertices].into_iter().chain(&mut result.targets) {
        vertices.remove(&Attribute::Normal);
        vertices.remove(&Attribute::Tangent);
    }
    result.vertices.insert(Attribute::Normal, Stream::from_floats(normals));
    generate_morph_normals(&mut result);
    Some(result)
}

/// Generates normal deltas for those of `primitive`'s morph targets that have position deltas but no normals.
///
/// Each stored normal is rotated as the faces around it are. Shading therefore follows the shape, hard edges stay hard,
/// and vertices that a target does not move keep their normals exactly.
pub fn generate_morph_normals(primitive: &mut Primitive) {
    let lacks =
        |target: &Vertices| target.get(&Attribute::Normal).is_none() && target.get(&Attribute::Position).is_some();
    let (Some(positions), Some(normals)) = (primitive.positions(), primitive.vertices.get(&Attribute::Normal)) else {
        return;
    };
    if !primitive.targets.iter().any(lacks) {
        return;
    }
    let (positions, normals, triangles) = (positions.floats::<3>(), normals.floats::<3>(), primitive.triangles());
    let groups = firsts_alike(&primitive.vertices, &[Attribute::Position, Attribute::Normal]);
    // Weight by area, because angle weights depend on how a flat polygon was triangulated.
    let area = |[a, b, c]: [Vec3A; 3]| (b - a).cross(c - a);
    let stored = |triangle: &[u32; 3]| triangle.map(|vertex| Vec3A::from(positions[vertex as usize]));
    let mut before = vec![Vec3A::ZERO; positions.len()];
    for triangle in triangles.iter() {
        let area = area(stored(triangle));
        triangle.iter().for_each(|&vertex| before[groups[vertex as usize] as usize] += area);
    }

    let deltas_for = |moves: &Stream| {
        let moves = moves.floats::<3>();
        let mut after = before.clone();
        for triangle in triangles.iter().filter(|t| t.iter().any(|&vertex| moves[vertex as usize] != [0.0; 3])) {
            let old = stored(triangle);
            let change = area([0, 1, 2].map(|i| old[i] + Vec3A::from(moves[triangle[i] as usize]))) - area(old);
            triangle.iter().for_each(|&vertex| after[groups[vertex as usize] as usize] += change);
        }
        let delta = |(&group, &normal): (&u32, &[f32; 3])| {
            let (from, to) = (before[group as usize], after[group as usize]);
            (from != to).then_some(())?;
            let turn = Quat::from_rotation_arc(from.try_normalize()?.into(), to.try_normalize()?.into());
            Some((turn * Vec3::from(normal) - Vec3::from(normal)).to_array())
        };
        Stream::from_floats(groups.iter().zip(normals.iter()).map(|vertex| delta(vertex).unwrap_or_default()).collect())
    };
    let (mut distinct, mut places) = (Vec::new(), FxHashMap::default());
    let place_of = |target: &Vertices| {
        let moves = target.get(&Attribute::Position).filter(|_| lacks(target))?;
        Some(*places.entry(moves.identity()).or_insert_with(|| {
            distinct.push(moves.clone());
            distinct.len() - 1
        }))
    };
    let places: Vec<Option<usize>> = primitive.targets.iter().map(place_of).collect();
    let made = parallel::map(distinct.len(), 1, |at| deltas_for(&distinct[at]));
    for (target, place) in primitive.targets.iter_mut().zip(places) {
        place.into_iter().for_each(|place| target.insert(Attribute::Normal, made[place].clone()));
    }
}
