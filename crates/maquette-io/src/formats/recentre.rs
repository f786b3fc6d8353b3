//! Moves a model that is far from the origin close to it, so that 32-bit floats do not make it jitter.

use glam::{DAffine3, DVec3, Mat4};
use maquette_scene::{
    Curve, Error, Finding, Id, Interpolation, Node, Scene, SceneData, Severity, Stream, Target, codes,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// Beyond this distance in metres, the precision of a 32-bit float is half a millimetre or worse.
pub(crate) const FAR: f64 = 4096.0;

/// A model is moved only if it lies this many times its own size away.
const SIZES_AWAY: f64 = 16.0;

/// Whether a first look suggests that [`bring_near`] is needed.
pub(crate) fn may_be_far(scene: &Scene) -> bool {
    first_vertex(scene).is_some_and(|vertex| vertex.length() >= FAR)
}

/// `exact` has the local transforms in double precision, by the nodes' indices in the file.
pub(crate) fn bring_near(scene: Scene, exact: &[DAffine3]) -> Result<Scene, Error> {
    let in_file = |node: &Node| exact.get(node.file_index? as usize).copied().filter(DAffine3::is_finite);
    let locals: Vec<DAffine3> = scene.nodes.iter().map(|node| in_file(node).unwrap_or_else(|| rounded(node))).collect();
    let Some(origin) = far_centre(&scene, &locals) else { return Ok(scene) };
    let mut data = scene.edit();
    move_origin(&mut data, &locals, origin);
    let message = format!("the model lies at {origin}, far from the origin; it is kept relative to that point");
    data.findings.push(Finding::new(Severity::Info, codes::RECENTRED, "", message));
    data.build()
}

fn rounded(node: &Node) -> DAffine3 {
    let matrix = node.matrix.as_deref().copied().unwrap_or_else(|| node.transform.to_matrix());
    DAffine3::from_mat4(Mat4::from_cols_array_2d(&matrix).as_dmat4())
}

/// The first joint of a skinned node. A skinned mesh's position comes from its joints.
fn joint_of(scene: &Scene, node: &Node) -> Option<Id<Node>> {
    scene[node.skin?].joints.first().copied()
}

/// The world position of one vertex, which is enough to show that most models are near the origin.
fn first_vertex(scene: &Scene) -> Option<DVec3> {
    let (first, positions) =
        scene.nodes.iter().find_map(|node| Some((node, scene[node.mesh?].primitives.first()?.positions()?)))?;
    let (start, vertex) = joint_of(scene, first).map_or((first, positions.get(0)), |joint| (&scene[joint], [0.0; 3]));
    let ancestors = std::iter::successors(Some(start), |node| node.parent.map(|parent| &scene[parent]));
    Some(ancestors.fold(vertex.map(f64::from).into(), |point, node| rounded(node).transform_point3(point)))
}

/// The centre of the model, rounded to whole metres, if that is far from the origin.
fn far_centre(scene: &Scene, locals: &[DAffine3]) -> Option<DVec3> {
    let mut world_from_node: Vec<DAffine3> = Vec::with_capacity(scene.nodes.len());
    for (node, &local) in scene.nodes.iter().zip(locals) {
        world_from_node.push(node.parent.map_or(local, |parent| world_from_node[parent.index()] * local));
    }
    let bounds_of: Vec<_> = (0..scene.meshes.len())
        .map(|mesh| scene.primitive_bounds(Id::new(mesh)).iter().copied().reduce(|all, part| all.union(part)))
        .collect();
    let (mut min, mut max) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
    for (node, world) in scene.nodes.iter().zip(&world_from_node) {
        let Some(bounds) = node.mesh.and_then(|mesh| bounds_of[mesh.index()]).filter(|b| !b.is_empty()) else {
            continue;
        };
        for corner in [bounds.min, bounds.max] {
            let placed = || world.transform_point3(corner.map(f64::from).into());
            let point = joint_of(scene, node).map_or_else(placed, |joint| world_from_node[joint.index()].translation);
            (min, max) = (min.min(point), max.max(point));
        }
    }
    let centre = min.midpoint(max).round();
    (centre.length() < 1e30 && centre.length() > FAR.max(SIZES_AWAY * min.distance(max))).then_some(centre)
}

fn move_origin(data: &mut SceneData, locals: &[DAffine3], origin: DVec3) {
    let animated = data.clips.iter().flat_map(|clip| &clip.channels).filter_map(|channel| match channel.target {
        Target::Translation(node) | Target::Rotation(node) | Target::Scale(node) => Some(node),
        _ => None,
    });
    let pinned: FxHashSet<Id<Node>> =
        animated.chain(data.skins.iter().flat_map(|skin| &skin.joints).copied()).collect();

    // The offset that each node adds to its children's translations. A pure group node passes its large translation
    // down to its children, where it cancels against theirs in double precision.
    let mut handed_down = vec![DVec3::ZERO; data.nodes.len()];
    let shift_of =
        |node: &Node, handed_down: &[DVec3]| node.parent.map_or(-origin, |parent| handed_down[parent.index()]);
    for (index, (node, local)) in data.nodes.iter_mut().zip(locals).enumerate() {
        let mut translation = local.translation + shift_of(node, &handed_down);
        let only_groups = node.mesh.is_none() && node.camera.is_none() && node.light.is_none();
        let in_own_space = local.matrix3.inverse() * translation;
        if only_groups && !pinned.contains(&Id::new(index)) && translation.length() > FAR && in_own_space.is_finite() {
            (handed_down[index], translation) = (in_own_space, DVec3::ZERO);
        }
        node.transform.translation = translation.as_vec3().into();
        if let Some(matrix) = &mut node.matrix {
            matrix[3] = translation.as_vec3().extend(1.0).into();
        }
    }
    // An empty leaf node has no children to pass its translation to, so it keeps it.
    let parents: FxHashSet<Id<Node>> = data.nodes.iter().filter_map(|node| node.parent).collect();
    for (index, (node, local)) in data.nodes.iter_mut().zip(locals).enumerate() {
        if handed_down[index] != DVec3::ZERO && !parents.contains(&Id::new(index)) && node.matrix.is_none() {
            node.transform.translation = (local.matrix3 * handed_down[index]).as_vec3().into();
        }
    }

    for clip in &mut data.clips {
        let mut shifted = FxHashMap::default();
        for channel in &mut clip.channels {
            let Target::Translation(node) = channel.target else { continue };
            let shift = shift_of(&data.nodes[node.index()], &handed_down);
            if shift != DVec3::ZERO {
                channel.curve =
                    *shifted.entry((channel.curve, shift.to_array().map(f64::to_bits))).or_insert_with(|| {
                        clip.curves.push(shifted_curve(&clip.curves[channel.curve], shift));
                        clip.curves.len() - 1
                    });
            }
        }
    }
    data.origin = origin.into();
}

/// A curve of translations, with `shift` added to each.
pub(crate) fn shifted_curve(curve: &Curve, shift: DVec3) -> Curve {
    let mut keys = curve.values.flat_floats().as_chunks::<3>().0.to_vec();
    let (first, step) = if curve.interpolation == Interpolation::CubicSpline { (1, 3) } else { (0, 1) };
    for key in keys.iter_mut().skip(first).step_by(step) {
        *key = (DVec3::from(key.map(f64::from)) + shift).as_vec3().into();
    }
    let mut curve = curve.clone();
    curve.values = Stream::from_floats(keys);
    curve
}
