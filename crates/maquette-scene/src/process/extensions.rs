//! Removes the glTF extensions that maquette does not know.

use std::sync::Arc;

use crate::{Finding, Metadata, SceneData, Severity, codes};

impl SceneData {
    /// Calls `visit` with the extras and unknown extensions of the file, of its asset and of each of its objects.
    pub fn for_each_metadata(&mut self, visit: &mut dyn FnMut(&mut Metadata)) {
        visit(&mut self.asset.metadata);
        visit(&mut self.metadata);
        self.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives).for_each(|item| visit(&mut item.metadata));
        macro_rules! in_tables {
            ($($table:ident),*) => {$(self.$table.iter_mut().for_each(|item| visit(&mut item.metadata));)*};
        }
        in_tables!(nodes, root_sets, meshes, materials, images, skins, clips, cameras, lights);
    }

    /// Removes the [unknown extensions](SceneData::unknown_extensions) from every object, and adds a finding that names
    /// them. Writers may then renumber objects and change vertices.
    pub fn drop_unknown_extensions(&mut self) {
        let Some(source) = self.gltf_source.as_mut().filter(|source| !source.unknown_extensions.is_empty()) else {
            return;
        };
        let names = std::mem::take(&mut Arc::make_mut(source).unknown_extensions);
        let dropped: rustc_hash::FxHashSet<&str> = names.iter().map(String::as_str).collect();
        let keep = &|name: &str| !dropped.contains(name);
        self.asset.extensions_used.retain(|name| keep(name));
        self.for_each_metadata(&mut |metadata| metadata.retain_extensions(keep));
        let message = format!("left out extensions that maquette does not know: {}", names.join(", "));
        self.findings.push(Finding::new(Severity::Warning, codes::EXTENSION_DROPPED, "", message));
    }
}
