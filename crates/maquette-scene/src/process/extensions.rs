//! Removes the glTF extensions that maquette does not know.

use std::sync::Arc;

use crate::{Finding, SceneData, Severity, codes};

impl SceneData {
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
        self.asset.metadata.retain_extensions(keep);
        self.metadata.retain_extensions(keep);
        self.meshes
            .iter_mut()
            .flat_map(|mesh| &mut mesh.primitives)
            .for_each(|item| item.metadata.retain_extensions(keep));
        macro_rules! in_tables {
            ($($table:ident),*) => {$(self.$table.iter_mut().for_each(|item| item.metadata.retain_extensions(keep));)*};
        }
        in_tables!(nodes, root_sets, meshes, materials, images, skins, clips, cameras, lights);
        let message = format!("left out extensions that maquette does not know: {}", names.join(", "));
        self.findings.push(Finding::new(Severity::Warning, codes::EXTENSION_DROPPED, "", message));
    }
}
