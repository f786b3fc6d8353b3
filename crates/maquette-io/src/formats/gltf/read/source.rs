//! Keeps the source of a file that holds more than the scene's tables do.

use std::sync::Arc;

use maquette_scene::{GltfSource, SceneData};

/// Gives `data` its source, and each item its index there. Call it before any item is dropped or moved.
pub(super) fn attach(data: &mut SceneData, source: GltfSource) {
    macro_rules! number {
        ($($table:expr),*) => {$(
            $table.iter_mut().zip(0..).for_each(|(item, index)| item.file_index = Some(index));
        )*};
    }
    number!(
        data.root_sets,
        data.meshes,
        data.materials,
        data.images,
        data.skins,
        data.clips,
        data.cameras,
        data.lights
    );
    for mesh in &mut data.meshes {
        number!(mesh.primitives);
    }
    data.gltf_source = Some(Arc::new(source));
}
