//! A validated scene that can be shared.

use std::any::Any;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::{Bounds, Error, Id, Mesh, RootSet, SceneData, cold_path};

impl SceneData {
    /// Validates the tables and makes a [`Scene`]. A fault with one obvious interpretation is repaired and added to the
    /// findings, and any other is an error.
    pub fn build(mut self) -> Result<Scene, Error> {
        crate::invariants::check(&mut self)?;
        Ok(Scene(Arc::new(Checked { data: self, primitive_bounds: OnceLock::new(), derived: OnceLock::new() })))
    }
}

/// A validated, read-only model. Cloning it is cheap. It dereferences to its [`SceneData`]: `scene.meshes`,
/// `scene[id]`.
#[derive(Clone, Debug)]
pub struct Scene(Arc<Checked>);

#[derive(Debug)]
struct Checked {
    data: SceneData,
    primitive_bounds: OnceLock<Vec<Box<[Bounds]>>>,
    derived: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Deref for Scene {
    type Target = SceneData;

    #[inline]
    fn deref(&self) -> &SceneData {
        &self.0.data
    }
}

impl Scene {
    /// Returns its tables, to edit and build again. Bulk data is never copied, and the tables are copied only if the
    /// scene has other clones.
    pub fn edit(self) -> SceneData {
        Arc::try_unwrap(self.0).map_or_else(|shared| cold_path(|| shared.data.clone()), |checked| checked.data)
    }

    /// Caches the data that animation derives from the tables, so that all poses share it.
    #[inline]
    pub(crate) fn derived<T: Any + Send + Sync>(&self, derive: impl FnOnce() -> T) -> &T {
        self.0.derived.get_or_init(|| Box::new(derive())).downcast_ref().expect("only one type is ever derived")
    }

    /// Whether both are clones of one scene.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The set of roots that is shown unless another is chosen.
    pub fn shown_root_set(&self) -> Id<RootSet> {
        self.default_root_set.unwrap_or(Id::new(0))
    }

    /// The bounding box of the stored positions of each of `mesh`'s primitives, computed on first use.
    pub fn primitive_bounds(&self, mesh: Id<Mesh>) -> &[Bounds] {
        let measure = || {
            let mut known = rustc_hash::FxHashMap::default();
            let mut of = |positions: &crate::Stream| {
                *known.entry(positions.identity()).or_insert_with(|| Bounds::of_stream(positions))
            };
            let each = self.meshes.iter().map(|mesh| &mesh.primitives);
            each.map(|parts| parts.iter().map(|part| part.positions().map_or(Bounds::EMPTY, &mut of)).collect())
                .collect()
        };
        &self.0.primitive_bounds.get_or_init(measure)[mesh.index()]
    }
}
