//! Scales, turns and recentres a whole model.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{DVec3, Mat4, Quat, Vec3};
use maquette_scene::{Error, Factor, Id, LightKind, Node, Pose, Projection, Scene, SceneData, Target, Transform};

use super::options::{ConvertOptions, Origin};
use crate::jobs::axis::{Axis, up_rotation};

pub(super) fn apply(scene: Scene, options: &ConvertOptions) -> Result<Scene, Error> {
    if options.scale.is_none() && options.up.is_none() && options.origin.is_none() {
        return Ok(scene);
    }
    // The option names an axis of the file, so it replaces the turn that the reader assumed.
    let assumed = up_rotation(if scene.asset.z_up_assumed { Axis::Z } else { Axis::Y });
    let turn = options.up.map_or(Mat4::IDENTITY, |up| up_rotation(up) * assumed.transpose());
    let scale = options.scale.unwrap_or(1.0);
    let mut placing = Transform { rotation: Quat::from_mat4(&turn).into(), scale: [scale; 3], ..Transform::IDENTITY };
    let bounds = options.origin.map(|origin| (origin, Pose::rest(&scene).bounds().transformed(&placing.to_matrix())));

    let mut data = scene.edit();
    data.origin = (turn.as_dmat4().transform_vector3(DVec3::from(data.origin)) * f64::from(scale)).into();
    if let Some((origin, bounds)) = bounds.filter(|(_, bounds)| !bounds.is_empty()) {
        let centre = Vec3::from(bounds.center());
        let point = if origin == Origin::Base { centre.with_y(bounds.min[1]) } else { centre };
        (placing.translation, data.origin) = ((-point).into(), [0.0; 3]);
    }
    move_roots(&mut data, placing);
    scale_distances(&mut data, scale);
    data.asset.z_up_assumed = false;
    data.gltf_source.iter_mut().for_each(|source| Arc::make_mut(source).is_processed = true);
    data.build()
}

/// Folds `placing`, whose scale is uniform, into each root's transform. A root that a clip moves gets a new parent.
fn move_roots(data: &mut SceneData, placing: Transform) {
    let moved_node = |target: Target| match target {
        Target::Translation(node) | Target::Rotation(node) | Target::Scale(node) => Some(node),
        _ => None,
    };
    let animated: BTreeSet<_> = data.clips.iter().flat_map(|clip| clip.targets()).filter_map(moved_node).collect();
    let roots: Vec<Id<Node>> = data.all::<Node>().filter(|(_, node)| node.parent.is_none()).map(|(id, _)| id).collect();
    // One parent serves all roots, which keeps the joints of a skin under a common root, unless root sets differ.
    let (matrix, mut shared_parent) = (Mat4::from_cols_array_2d(&placing.to_matrix()), None);
    for root in roots {
        if animated.contains(&root) || data[root].matrix.is_some() {
            let may_share = matches!(&data.root_sets[..], [only] if only.roots.contains(&root));
            let parent = shared_parent.filter(|_| may_share).unwrap_or_else(|| {
                let mut parent = Node::default();
                parent.transform = placing;
                data.add(parent)
            });
            shared_parent = if may_share { Some(parent) } else { shared_parent };
            data[root].parent = Some(parent);
            for set in data.root_sets.iter_mut().filter(|set| set.roots.contains(&root)) {
                set.roots.retain(|&other| other != root && other != parent);
                set.roots.push(parent);
            }
        } else {
            let own = &mut data[root].transform;
            own.translation = matrix.transform_point3(own.translation.into()).into();
            own.rotation = (Quat::from_array(placing.rotation) * Quat::from_array(own.rotation)).normalize().into();
            own.scale = own.scale.map(|factor| factor * placing.scale[0]);
        }
    }
}

/// Scales the lengths that no node's transform applies to, so that the model looks as it did.
fn scale_distances(data: &mut SceneData, scale: f32) {
    for camera in &mut data.cameras {
        (camera.near, camera.far) = (camera.near * scale, camera.far.map(|far| far * scale));
        if let Projection::Orthographic { x_mag, y_mag } = &mut camera.projection {
            (*x_mag, *y_mag) = (*x_mag * scale, *y_mag * scale);
        }
    }
    for light in data.lights.iter_mut().filter(|light| light.kind != LightKind::Directional) {
        (light.range, light.intensity) = (light.range.map(|range| range * scale), light.intensity * scale * scale);
    }
    for material in data.materials.iter_mut().filter(|material| material.scalar(Factor::AttenuationDistance) < f32::MAX)
    {
        material.set_factor(Factor::AttenuationDistance, &[material.scalar(Factor::AttenuationDistance) * scale]);
    }
}
