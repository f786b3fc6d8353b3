//! Ray picking against posed meshes, on the CPU.

use glam::{DVec3, Vec3};

use crate::animation::Pose;
use crate::animation::deform::morphed;
use crate::{Attribute, Bounds, Id, Mesh, Node, sort};

/// The intersection of a ray with a posed triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The node whose mesh was hit.
    pub node: Id<Node>,
    /// That node's mesh.
    pub mesh: Id<Mesh>,
    /// An index into [`Mesh::primitives`].
    pub primitive: usize,
    /// An index into the node's [`Instances`](crate::Instances), or zero if the node is not instanced.
    pub instance: usize,
    /// An index into [`Primitive::triangles`](crate::Primitive::triangles).
    pub triangle: usize,
    /// The barycentric coordinates of the hit point, with which any vertex attribute can be interpolated.
    pub barycentric: [f32; 3],
    /// The distance from the ray's origin to the hit point, in metres.
    pub distance: f32,
    /// The hit point, in world space.
    pub position: [f32; 3],
    /// The unit normal at the hit point, in world space. It is interpolated from the vertex normals, or is the face
    /// normal if there are none, and is flipped on a back face.
    pub normal: [f32; 3],
}

#[derive(Clone, Copy)]
struct Ray {
    origin: DVec3,
    direction: DVec3,
}

impl Ray {
    fn new(origin: [f32; 3], direction: [f32; 3]) -> Option<Self> {
        let (origin, direction) = (Vec3::from(origin).as_dvec3(), Vec3::from(direction).as_dvec3().try_normalize()?);
        origin.is_finite().then_some(Self { origin, direction })
    }

    /// The distance at which the ray enters `bounds`, or `None` if it misses. This is the slab test.
    fn enters(&self, bounds: Bounds) -> Option<f64> {
        let (min, max) = (Vec3::from(bounds.min).as_dvec3(), Vec3::from(bounds.max).as_dvec3());
        // Pad the box, because transforming it introduced rounding errors and it may have zero thickness.
        let slack = min.abs().max(max.abs()).max_element() * 1e-5 + f64::MIN_POSITIVE;
        let [a, b] = [min - slack, max + slack].map(|corner| (corner - self.origin) / self.direction);
        let (near, far) = (a.min(b).max_element().max(0.0), a.max(b).min_element());
        (!bounds.is_empty() && near <= far).then_some(near)
    }

    /// Intersects the ray with a triangle. Returns the distance, the barycentric coordinates and whether the triangle's
    /// winding is counter-clockwise as seen along the ray.
    ///
    /// The test is watertight: two triangles that share an edge compute the same signed volume for it, with opposite
    /// signs, so no ray can pass between them.
    #[inline]
    fn meets(&self, corners: [[f32; 3]; 3]) -> Option<(f64, DVec3, bool)> {
        let from_origin = |corner: usize| Vec3::from(corners[corner]).as_dvec3() - self.origin;
        let (a, b, c, along) = (from_origin(0), from_origin(1), from_origin(2), self.direction);
        let volumes = DVec3::new(b.cross(c).dot(along), c.cross(a).dot(along), a.cross(b).dot(along));
        let total = volumes.element_sum();
        if total == 0.0 || (volumes.min_element() < 0.0 && volumes.max_element() > 0.0) {
            return None;
        }
        let weights = volumes / total;
        let distance = (a * weights.x + b * weights.y + c * weights.z).dot(self.direction);
        (distance >= 0.0).then_some((distance, weights, total < 0.0))
    }
}

/// A triangle that a ray meets.
#[derive(Clone, Copy)]
struct Met {
    triangle: usize,
    vertices: [u32; 3],
    corners: [[f32; 3]; 3],
    distance: f64,
    shares: DVec3,
    counter_clockwise: bool,
}

impl Met {
    fn nearer(self, other: Self) -> Self {
        if (other.distance, other.triangle) < (self.distance, self.triangle) { other } else { self }
    }
}

impl Pose {
    /// Casts a world-space ray and returns the nearest hit on a visible mesh. `direction` need not be normalised.
    ///
    /// Back faces of single-sided materials are culled, as they are in rendering. Alpha is ignored, and points and
    /// lines are never hit.
    ///
    /// From its second ray on, a primitive is searched with a BVH, which all poses of the scene share.
    pub fn pick(&self, origin: [f32; 3], direction: [f32; 3]) -> Option<Hit> {
        let ray = Ray::new(origin, direction)?;
        let shown = self.scene.all::<Node>().filter(|&(id, _)| self.is_shown(id));
        let entered = shown.filter_map(|(id, node)| Some((node.mesh?, id, ray.enters(self.node_bounds(id))?)));
        let mut candidates: Vec<_> = entered.collect();
        sort::by(&mut candidates, |a, b| a.2.total_cmp(&b.2));

        let mut nearest: Option<Hit> = None;
        for (mesh, node, entry) in candidates {
            if nearest.is_some_and(|hit| f64::from(hit.distance) < entry) {
                break;
            }
            let rigid = self.scene[node].skin.is_none() && self.morph_weights(node).is_empty();
            for instance in 0..self.instance_count(node) {
                let world = self.instance_matrix(node, instance).to_cols_array_2d();
                for (primitive, stored) in self.scene.primitive_bounds(mesh).iter().enumerate() {
                    if !rigid || ray.enters(stored.transformed(&world)).is_some() {
                        let hit = self.cast(node, primitive, instance, ray);
                        nearest = nearest.into_iter().chain(hit).min_by(|a, b| a.distance.total_cmp(&b.distance));
                    }
                }
            }
        }
        nearest
    }

    /// Like [`Pose::pick`], but tests only one instance of one primitive, even if it is hidden. Also returns `None` if
    /// that primitive or instance does not exist.
    pub fn pick_primitive(
        &self,
        node: Id<Node>,
        primitive: usize,
        instance: usize,
        origin: [f32; 3],
        direction: [f32; 3],
    ) -> Option<Hit> {
        (instance < self.instance_count(node)).then_some(())?;
        self.cast(node, primitive, instance, Ray::new(origin, direction)?)
    }

    fn cast(&self, node: Id<Node>, index: usize, instance: usize, ray: Ray) -> Option<Hit> {
        let mesh = self.scene[node].mesh?;
        let primitive = self.scene[mesh].primitives.get(index).filter(|primitive| primitive.triangle_count() > 0)?;
        let (placer, weights) = (self.placer(node, primitive, instance), self.morph_weights(node));
        let mirrored = self.is_copy_mirrored(node, &placer);
        let double_sided = primitive.material.is_some_and(|id| self.material(id).double_sided);
        let test = |triangle: usize, vertices: [u32; 3], corners: [[f32; 3]; 3]| {
            let (distance, shares, counter_clockwise) = ray.meets(corners)?;
            (double_sided || counter_clockwise != mirrored).then_some(Met {
                triangle,
                vertices,
                corners,
                distance,
                shares,
                counter_clockwise,
            })
        };
        let by_each = || {
            let positions = placer.positions(&morphed(primitive, &Attribute::Position, weights)?);
            let each = |(triangle, &vertices): (usize, &[u32; 3])| {
                test(triangle, vertices, vertices.map(|v| positions[v as usize]))
            };
            primitive.triangles().iter().enumerate().filter_map(each).reduce(Met::nearer)
        };
        #[cfg(feature = "bvh")]
        let met = self.cast_by_tree((node, index, instance), &placer, ray, test).unwrap_or_else(by_each);
        #[cfg(not(feature = "bvh"))]
        let met = by_each();
        let Met { triangle, vertices, corners, distance, shares, counter_clockwise } = met?;

        let [a, b, c] = corners.map(|corner| Vec3::from(corner).as_dvec3());
        let flat = ((b - a).cross(c - a) * if counter_clockwise { 1.0 } else { -1.0 }).normalize_or(-ray.direction);
        let blended = morphed(primitive, &Attribute::Normal, weights).and_then(|normals| {
            let [a, b, c] = vertices.map(|v| placer.normal(v as usize, normals[v as usize]).as_dvec3());
            let side = if counter_clockwise == mirrored { -1.0 } else { 1.0 };
            ((a * shares.x + b * shares.y + c * shares.z) * side).try_normalize()
        });
        Some(Hit {
            node,
            mesh,
            primitive: index,
            instance,
            triangle,
            barycentric: shares.as_vec3().into(),
            distance: distance as f32,
            position: (ray.origin + ray.direction * distance).as_vec3().into(),
            normal: blended.unwrap_or(flat).as_vec3().into(),
        })
    }

    /// The nearest triangle that `test` accepts, if the primitive has a BVH to look for it with.
    #[cfg(feature = "bvh")]
    fn cast_by_tree(
        &self,
        (node, index, instance): (Id<Node>, usize, usize),
        placer: &crate::animation::deform::Placer,
        ray: Ray,
        test: impl Fn(usize, [u32; 3], [[f32; 3]; 3]) -> Option<Met>,
    ) -> Option<Option<Met>> {
        let (mesh, weights) = (self.scene[node].mesh?, self.morph_weights(node));
        let primitive = Some(&self.scene[mesh].primitives[index])
            .filter(|primitive| primitive.triangle_count() >= super::trees::MIN_TRIANGLES)?;
        let is_rigid = self.scene[node].skin.is_none() && weights.is_empty();
        let world_from_tree = if is_rigid { placer.world_from_mesh } else { glam::Mat4::IDENTITY };
        let back = Some(world_from_tree.as_dmat4().inverse()).filter(|back| back.is_finite())?;
        let (key, revision) =
            ((mesh, index, (!is_rigid).then_some((node, instance))), if is_rigid { 0 } else { self.revision() });
        let tree = self.scene.rig().trees.get(key, revision, || {
            let positions = morphed(primitive, &Attribute::Position, weights).unwrap_or_default();
            (
                if is_rigid { positions.into_owned() } else { placer.positions(&positions) },
                primitive.triangles().into_owned(),
            )
        })?;
        // Its direction is not normalised, so that distances along it are those in the world.
        let inner = Ray { origin: back.transform_point3(ray.origin), direction: back.transform_vector3(ray.direction) };
        let mut nearest: Option<Met> = None;
        tree.bvh.walk(
            |bounds| inner.enters(bounds),
            |triangle| {
                let vertices = tree.triangles[triangle];
                let corners =
                    vertices.map(|v| world_from_tree.transform_point3a(tree.positions[v as usize].into()).into());
                let met = test(triangle, vertices, corners)?;
                nearest = nearest.into_iter().chain([met]).reduce(Met::nearer);
                Some(met.distance)
            },
        );
        Some(nearest)
    }
}
