//! Posed geometry in a form that no welding, reordering or renumbering changes.

use std::collections::BTreeMap;

use maquette_scene::{Attribute, Id, Material, Mesh, Node, Pose, Primitive, Scene, Stream, Vertices};

type Point = [f32; 3];

/// Every vertex that is drawn, and sums over the triangles.
#[derive(Default)]
pub struct Cloud {
    pub points: Vec<Point>,
    /// Each node, with the end of its run of points.
    owners: Vec<(usize, Id<Node>)>,
    pub surface: Surface,
    /// The part of the surface that each material is on. `None` is the default material.
    pub by_material: BTreeMap<Option<Id<Material>>, Surface>,
}

/// Sums that change if a triangle is lost or turned over, which its vertices would not show.
#[derive(Clone, Copy, Default)]
pub struct Surface {
    pub area: f64,
    /// The sum of each triangle's normal times its area.
    pub facing: [f64; 3],
    /// The sum of each triangle's centroid times its area.
    pub moment: [f64; 3],
    /// The signed volume, about the point that the cloud is measured from.
    volume: f64,
}

/// Primitives of one mesh that share their vertices, and so are posed once.
struct Piece {
    /// With only the attributes that place a vertex.
    primitive: Primitive,
    used: Vec<u32>,
    parts: Vec<Part>,
}

/// A primitive's material and triangles.
type Part = (Option<Id<Material>>, Vec<[u32; 3]>);

fn placing(vertices: &Vertices) -> impl Iterator<Item = (&Attribute, &Stream)> {
    vertices
        .iter()
        .filter(|(name, _)| matches!(name, Attribute::Position | Attribute::Joints(_) | Attribute::Weights(_)))
}

fn sets(primitive: &Primitive) -> impl Iterator<Item = &Vertices> {
    std::iter::once(&primitive.vertices).chain(&primitive.targets)
}

fn pieces(mesh: &Mesh) -> Vec<Piece> {
    let identity = |primitive: &Primitive| {
        sets(primitive).flat_map(placing).map(|(_, stream)| stream.identity()).collect::<Vec<_>>()
    };
    let piece = |sharing: &[Primitive]| {
        let mut stripped =
            sets(&sharing[0]).map(|set| placing(set).map(|(name, stream)| (name.clone(), stream.clone())).collect());
        let mut primitive = Primitive::new(stripped.next().unwrap_or_default(), None);
        primitive.targets = stripped.collect();
        let mut used: Vec<u32> = sharing.iter().flat_map(|part| part.elements().into_owned()).collect();
        used.sort_unstable();
        used.dedup();
        Piece {
            primitive,
            used,
            parts: sharing.iter().map(|part| (part.material, part.triangles().into_owned())).collect(),
        }
    };
    mesh.primitives.chunk_by(|a, b| identity(a) == identity(b)).map(piece).collect()
}

/// What stays the same from pose to pose.
pub struct Sampler {
    meshes: Vec<Vec<Piece>>,
    pub shift: [f64; 3],
}

impl Sampler {
    /// Points are measured from `centre`, in the file's own space.
    pub fn new(scene: &Scene, centre: [f64; 3]) -> Self {
        Self {
            meshes: scene.meshes.iter().map(pieces).collect(),
            shift: std::array::from_fn(|axis| scene.origin[axis] - centre[axis]),
        }
    }

    pub fn cloud(&self, pose: &Pose) -> Cloud {
        let mut cloud = Cloud::default();
        let shown = pose.scene().all::<Node>().filter(|&(id, _)| pose.is_shown(id));
        for (id, mesh) in shown.filter_map(|(id, node)| Some((id, node.mesh?))) {
            for piece in &self.meshes[mesh.index()] {
                for copy in pose.posed_vertices(id, &piece.primitive) {
                    let at = |vertex: u32| {
                        let [x, y, z] = copy.positions[vertex as usize];
                        [f64::from(x) + self.shift[0], f64::from(y) + self.shift[1], f64::from(z) + self.shift[2]]
                    };
                    let points = piece.used.iter().map(|&vertex| at(vertex).map(|number| number as f32));
                    cloud.points.extend(points.filter(|point| point.iter().all(|number| number.is_finite())));
                    for (material, triangles) in &piece.parts {
                        let mut surface = Surface::default();
                        triangles.iter().for_each(|&[a, b, c]| surface.add([at(a), at(b), at(c)], copy.mirrored));
                        cloud.surface.join(&surface);
                        cloud.by_material.entry(*material).or_default().join(&surface);
                    }
                }
            }
            cloud.owners.push((cloud.points.len(), id));
        }
        cloud
    }
}

impl Surface {
    /// The signed volume about the surface's own centroid. Unlike one about a fixed point, it stays the same when an
    /// open mesh is moved.
    pub fn own_volume(&self) -> f64 {
        let shift: f64 = (0..3).map(|axis| self.facing[axis] * self.moment[axis]).sum();
        if self.area > 0.0 { self.volume - shift / self.area / 3.0 } else { 0.0 }
    }

    pub fn join(&mut self, other: &Self) {
        (self.area, self.volume) = (self.area + other.area, self.volume + other.volume);
        self.facing = [0, 1, 2].map(|i| self.facing[i] + other.facing[i]);
        self.moment = [0, 1, 2].map(|i| self.moment[i] + other.moment[i]);
    }

    fn add(&mut self, [a, b, c]: [[f64; 3]; 3], mirrored: bool) {
        let (ab, ac) = ([0, 1, 2].map(|i| b[i] - a[i]), [0, 1, 2].map(|i| c[i] - a[i]));
        let half = if mirrored { -0.5 } else { 0.5 };
        let across = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| (ab[i] * ac[j] - ab[j] * ac[i]) * half);
        let area = across.iter().map(|part| part * part).sum::<f64>().sqrt();
        if area.is_finite() {
            self.area += area;
            self.facing = [0, 1, 2].map(|i| self.facing[i] + across[i]);
            self.moment = [0, 1, 2].map(|i| self.moment[i] + area * (a[i] + b[i] + c[i]) / 3.0);
            self.volume += (0..3).map(|i| across[i] * a[i]).sum::<f64>() / 3.0;
        }
    }
}

impl Cloud {
    pub fn owner(&self, point: usize) -> Id<Node> {
        self.owners[self.owners.partition_point(|&(end, _)| end <= point)].1
    }

    /// The point that is furthest from any of `other`, and how far. `twins` remembers which point was nearest to
    /// each, which nearly always holds for the next pose too, so most points need no search. Distances up to
    /// `tolerance` may be overstated.
    pub fn furthest_from(&self, other: &Self, twins: &mut Vec<u32>, tolerance: f32) -> Option<(usize, f32)> {
        twins.extend(twins.len() as u32..self.points.len() as u32);
        let (mut tree, mut furthest) = (None, None::<(usize, f32)>);
        for (index, (point, twin)) in self.points.iter().zip(twins).enumerate() {
            let known = other.points.get(*twin as usize).map_or(f32::INFINITY, |near| squared_distance(point, near));
            let mut nearest = (*twin, known);
            // A point whose old twin is nearer than the furthest so far cannot be the furthest.
            if known > (tolerance * tolerance).max(furthest.map_or(0.0, |furthest| furthest.1)) {
                search(tree.get_or_insert_with(|| build_tree(&other.points)), 0, point, &mut nearest);
                *twin = nearest.0;
            }
            furthest = furthest.filter(|furthest| furthest.1 >= nearest.1).or(Some((index, nearest.1)));
        }
        furthest.map(|(index, squared)| (index, squared.sqrt()))
    }
}

fn squared_distance(a: &Point, b: &Point) -> f32 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum()
}

/// A k-d tree in a list: each run has its median in the middle, along an axis that changes with depth.
fn build_tree(points: &[Point]) -> Vec<(Point, u32)> {
    fn arrange(run: &mut [(Point, u32)], axis: usize) {
        if run.len() > 1 {
            let (low, _, high) = run.select_nth_unstable_by(run.len() / 2, |a, b| a.0[axis].total_cmp(&b.0[axis]));
            arrange(low, (axis + 1) % 3);
            arrange(high, (axis + 1) % 3);
        }
    }
    let mut tree: Vec<_> = points.iter().copied().zip(0..).collect();
    arrange(&mut tree, 0);
    tree
}

fn search(run: &[(Point, u32)], axis: usize, point: &Point, nearest: &mut (u32, f32)) {
    let Some((low, [(middle, index), high @ ..])) = run.split_at_checked(run.len() / 2) else { return };
    let (squared, beyond) = (squared_distance(point, middle), point[axis] - middle[axis]);
    if squared < nearest.1 {
        *nearest = (*index, squared);
    }
    let (near, far) = if beyond < 0.0 { (low, high) } else { (high, low) };
    search(near, (axis + 1) % 3, point, nearest);
    if beyond * beyond < nearest.1 {
        search(far, (axis + 1) % 3, point, nearest);
    }
}
