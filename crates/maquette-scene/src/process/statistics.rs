//! Geometry statistics, for comparing a scene before and after processing.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Primitive, Scene, Stream, Topology};

/// The size of the simulated FIFO vertex cache.
const CACHE_SIZE: usize = 16;

/// The size and the rendering cost of a scene's geometry. Shared data counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Statistics {
    /// Stored vertices.
    pub vertices: usize,
    /// Stored indices.
    pub indices: usize,
    /// Stored triangles, not counting those that only join strips.
    pub triangles: usize,
    /// Draws with instancing: the distinct pairs of geometry and material that nodes show.
    pub draws: usize,
    /// The average cache miss ratio (ACMR) with a FIFO cache of 16 vertices. The worst is 3, and the best is 0.5.
    pub cache_misses_per_triangle: f32,
    /// The bytes of vertices, morph targets and indices.
    pub geometry_bytes: u64,
}

/// Returns the number of vertex cache misses and the number of triangles of one primitive.
fn simulate_cache(primitive: &Primitive) -> (usize, usize) {
    let (mut cache, mut misses, mut triangles) = ([u32::MAX; CACHE_SIZE], 0, 0);
    let joins = |&&[a, b, c]: &&[u32; 3]| primitive.topology == Topology::TriangleStrip && (a == b || b == c || a == c);
    for triangle in primitive.triangles().iter().filter(|triangle| !joins(triangle)) {
        triangles += 1;
        for &vertex in triangle {
            if !cache.iter().fold(false, |found, &held| found | (held == vertex)) {
                cache[misses % CACHE_SIZE] = vertex;
                misses += 1;
            }
        }
    }
    (misses, triangles)
}

impl Statistics {
    /// Measures `scene`, which reads every index once.
    pub fn of(scene: &Scene) -> Self {
        let (mut total, mut misses) = (Self::default(), 0);
        let (mut streams, mut shapes, mut draws) = (FxHashSet::default(), FxHashMap::default(), FxHashSet::default());
        let mut shown = vec![false; scene.meshes.len()];
        scene.nodes.iter().filter_map(|node| node.mesh).for_each(|mesh| shown[mesh.index()] = true);
        for (primitive, shown) in
            scene.meshes.iter().zip(shown).flat_map(|(mesh, shown)| mesh.primitives.iter().map(move |p| (p, shown)))
        {
            let mut is_new = |stream: &Stream| {
                let new = streams.insert(stream.identity());
                total.geometry_bytes +=
                    if new && stream.stride() > 0 { (stream.len() * stream.format().size()) as u64 } else { 0 };
                new
            };
            total.vertices += primitive.positions().filter(|stream| is_new(stream)).map_or(0, Stream::len);
            total.indices += primitive.indices.as_ref().filter(|stream| is_new(stream)).map_or(0, Stream::len);
            for (_, stream) in [&primitive.vertices].into_iter().chain(&primitive.targets).flat_map(|set| set.iter()) {
                is_new(stream);
            }
            let key = (
                [primitive.positions(), primitive.indices.as_ref()].map(|s| s.map(Stream::identity)),
                primitive.topology,
            );
            let next = shapes.len();
            let shape = *shapes.entry(key).or_insert_with(|| {
                let (own_misses, triangles) = simulate_cache(primitive);
                (misses, total.triangles) = (misses + own_misses, total.triangles + triangles);
                next
            });
            draws.extend(shown.then_some((shape, primitive.material)));
        }
        Self { draws: draws.len(), cache_misses_per_triangle: misses as f32 / total.triangles.max(1) as f32, ..total }
    }
}
