//! Checks for geometry: inverted winding, degenerate triangles, unwelded vertices, outliers and too many draw calls.

use std::hash::BuildHasher;

use glam::{Vec3, Vec3A};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::report::{Report, mesh_name};
use crate::{Attribute, Id, Mesh, Primitive, Scene, Stream, Topology, codes, parallel, weld};

/// More draw calls than this are slow in a browser or on a phone.
const MANY_DRAWS: usize = 2000;

/// Sums over triangles. Areas are doubled, and volumes multiplied by six.
#[derive(Clone, Copy, Default)]
struct Sums {
    flat: usize,
    area: f64,
    area_against_normals: f64,
    volume: f64,
}

impl Sums {
    fn and(self, other: Self) -> Self {
        Self {
            flat: self.flat + other.flat,
            area: self.area + other.area,
            area_against_normals: self.area_against_normals + other.area_against_normals,
            volume: self.volume + other.volume,
        }
    }
}

#[derive(Default)]
struct Survey {
    sums: Sums,
    is_closed_and_inverted: bool,
    /// The vertex count after welding, if that is at most half of the current count.
    welded: Option<usize>,
    /// For each attribute that has outliers: the attribute, the number of outliers and their largest absolute
    /// component.
    wild: Vec<(Attribute, usize, f32)>,
}

/// Whether the mesh is closed: every edge is matched by one that runs in the opposite direction. Edges are compared by
/// position, so UV and normal seams do not count as holes.
fn is_closed(triangles: &[[u32; 3]], positions: &[[f32; 3]]) -> bool {
    let point = |vertex: u32| FxBuildHasher.hash_one(positions[vertex as usize].map(|number| (number + 0.0).to_bits()));
    let edge = |from: u64, to: u64| {
        from.rotate_left(29).wrapping_mul(to | 1).wrapping_sub(to.rotate_left(29).wrapping_mul(from | 1))
    };
    let around = |[a, b, c]: [u64; 3]| edge(a, b).wrapping_add(edge(b, c)).wrapping_add(edge(c, a));
    triangles.iter().map(|triangle| around(triangle.map(point))).fold(0, u64::wrapping_add) == 0
}

/// Finds outliers: elements over a thousand times further from the median than three quarters of the elements are.
/// Returns their number and their largest absolute component.
fn wild_values(stream: &Stream) -> Option<(usize, f32)> {
    let step = stream.len().div_ceil(256).max(1);
    let mut sample: Vec<Vec3> = (0..stream.len()).step_by(step).map(|at| stream.get(at).into()).collect();
    (sample.len() >= 8).then_some(())?;
    let mut median = |key: &dyn Fn(&Vec3) -> f32, rank: usize| {
        key(sample.select_nth_unstable_by(rank, |a, b| key(a).total_cmp(&key(b))).1)
    };
    let count = stream.len().div_ceil(step);
    let middle = Vec3::from([0, 1, 2].map(|axis| median(&|value| value[axis], count / 2)));
    let usual = median(&|value| value.distance(middle), count * 3 / 4);
    // UVs into a palette texture cluster at one point, which must not make ordinary UVs count as outliers.
    let limit = 1000.0 * if stream.format().width == 2 { usual.max(1.0) } else { usual };
    let (mut wild, mut wildest) = (0, 0.0f32);
    let mut visit = |value: Vec3A| {
        if value.distance_squared(middle.into()) > limit * limit {
            (wild, wildest) = (wild + 1, wildest.max(value.abs().max_element()));
        }
    };
    match stream.format().width {
        2 => stream.for_each(|[u, v]| visit(Vec3A::new(u, v, 0.0))),
        _ => stream.for_each(|value: [f32; 3]| visit(value.into())),
    }
    (limit > 0.0 && wild > 0 && wild * 8 <= stream.len()).then_some((wild, wildest))
}

/// Measures one primitive. `owns_vertices` is true only for the first primitive that uses these vertices, so that
/// shared vertices are checked once.
fn survey(primitive: &Primitive, owns_vertices: bool, scene_triangles: usize) -> Survey {
    let (vertices, mut survey) = (&primitive.vertices, Survey::default());
    let Some(positions) = primitive.positions().filter(|_| primitive.triangle_count() > 0) else { return survey };
    if owns_vertices {
        let placing = vertices.iter().filter(|(name, _)| matches!(name, Attribute::Position | Attribute::TexCoord(_)));
        let wild = |(name, stream): (&Attribute, _)| wild_values(stream).map(|(count, far)| (name.clone(), count, far));
        survey.wild = placing.filter_map(wild).collect();
        // A welded mesh has about half as many vertices as triangles.
        if vertices.len() >= 100 && vertices.len() > scene_triangles * 3 / 2 {
            survey.welded = Some(weld(primitive).vertices.len()).filter(|&left| left * 2 <= vertices.len());
        }
    }

    let (triangles, normals) = (primitive.triangles(), vertices.get(&Attribute::Normal));
    // Read float data in place, even if it is interleaved or the primitive uses only a small part of a large buffer.
    let in_place = |stream: &'_ Stream| stream.format() == crate::Format::float(3);
    let decoded = [Some(positions), normals].map(|stream| {
        stream.map(|s| if in_place(s) { s.clone() } else { Stream::from_floats(s.floats::<3>().into_owned()) })
    });
    let [points, normals] =
        decoded.each_ref().map(|stream| stream.as_ref().map(|stream| (&**stream.bytes(), stream.stride())));
    let read = |(bytes, stride): (&[u8], usize), vertex: u32| {
        Vec3A::from(bytemuck::pod_read_unaligned::<[f32; 3]>(&bytes[vertex as usize * stride..][..12]))
    };
    let Some(points) = points else { return survey };
    let base = read(points, triangles[0][0]);
    let add = |mut sums: Sums, triangle: &[u32; 3]| {
        let (a, b, c) = (read(points, triangle[0]), read(points, triangle[1]), read(points, triangle[2]));
        let across = (b - a).cross(c - a);
        let area = f64::from(across.length());
        sums.flat += usize::from(across == Vec3A::ZERO);
        sums.area += area;
        sums.volume += f64::from(across.dot(a - base));
        if normals.is_some_and(|normals| read(normals, triangle[0]).dot(across) < 0.0) {
            sums.area_against_normals += area;
        }
        sums
    };
    let chunks: Vec<_> = triangles.chunks(1 << 16).collect();
    let parts = parallel::map(chunks.len(), 1, |chunk| chunks[chunk].iter().fold(Sums::default(), add));
    survey.sums = parts.into_iter().fold(Sums::default(), Sums::and);
    let encloses_nothing = survey.sums.volume < -1e-3 * survey.sums.area.powf(1.5);
    survey.is_closed_and_inverted =
        encloses_nothing && triangles.len() * 8 > positions.len() && is_closed(&triangles, &positions.floats());
    survey
}

pub(super) fn examine(scene: &Scene, report: &mut Report) {
    let mut shown = vec![false; scene.meshes.len()];
    scene.nodes.iter().filter_map(|node| node.mesh).for_each(|mesh| shown[mesh.index()] = true);
    let (mut shapes, mut draws, mut jobs) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    let mut triangles_of = rustc_hash::FxHashMap::<_, usize>::default();
    for (id, mesh) in scene.all::<Mesh>().filter(|(id, _)| shown[id.index()]) {
        for (index, primitive) in mesh.primitives.iter().enumerate() {
            let [points, indices] =
                [primitive.positions(), primitive.indices.as_ref()].map(|s| s.map(Stream::identity));
            draws.insert((points, indices, primitive.material));
            if shapes.insert((points, indices)) {
                jobs.push((id, index, primitive, points, !triangles_of.contains_key(&points)));
                *triangles_of.entry(points).or_default() += primitive.triangle_count();
            }
        }
    }
    let surveys: Vec<_> = parallel::map(jobs.len(), 1, |job| {
        let (_, _, primitive, points, owns) = &jobs[job];
        survey(primitive, *owns, triangles_of[points])
    });
    for ((mesh, index, primitive, ..), survey) in jobs.into_iter().zip(surveys) {
        judge(mesh, index, primitive, &survey, report);
    }
    if draws.len() > MANY_DRAWS {
        report.note(codes::TOO_MANY_DRAWS, |_| {
            (
                String::new(),
                format!(
                    "the model needs {} draw calls even with instancing; merge meshes that share a material, or \
                     optimise the model when converting it",
                    draws.len()
                ),
            )
        });
    }
}

fn judge(mesh: Id<Mesh>, index: usize, primitive: &Primitive, survey: &Survey, report: &mut Report) {
    let say = |scene: &Scene, what: String| {
        (format!("meshes[{}].primitives[{index}]", mesh.index()), format!("{} {what}", mesh_name(scene, mesh)))
    };
    let (sums, count) = (survey.sums, primitive.triangle_count());
    if sums.area_against_normals > 0.75 * sums.area {
        report.warn(codes::INSIDE_OUT, |scene| {
            say(
                scene,
                "has triangles wound against its normals, so the wrong side is drawn or lit; flip the faces, or apply \
                 any negative scale before exporting"
                    .into(),
            )
        });
    } else if survey.is_closed_and_inverted && !primitive.material.is_some_and(|id| report.scene[id].double_sided) {
        report.note(codes::INSIDE_OUT, |scene| {
            say(
                scene,
                "is closed and faces inwards, so it is visible only from inside; unless it is a room or a skybox, flip \
                 its faces"
                    .into(),
            )
        });
    }
    // Triangle strips are stitched with degenerate triangles, and a morph target may give one an area, so neither case
    // is reported.
    if sums.flat * 20 > count && primitive.topology == Topology::Triangles && primitive.targets.is_empty() {
        report.note(codes::DEGENERATE_TRIANGLES, |scene| {
            say(
                scene,
                format!("has {} triangles with zero area, out of {count}; merge vertices by distance", sums.flat),
            )
        });
    }
    if let Some(left) = survey.welded {
        report.note(codes::VERTICES_UNWELDED, |scene| {
            say(
                scene,
                format!("has {} vertices where {left} would be enough; weld the duplicates", primitive.vertices.len()),
            )
        });
    }
    for (attribute, wild, wildest) in &survey.wild {
        report.warn(codes::WILD_VALUES, |scene| {
            say(
                scene,
                format!(
                    "has {wild} {attribute} values that are extreme outliers, up to {wildest:.3e}; they disrupt camera \
                     framing and quantisation, so find and fix those vertices"
                ),
            )
        });
    }
}
