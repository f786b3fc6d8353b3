//! The whole model: editable as [`SceneData`], checked and shared as [`Scene`].

use std::ops::{Deref, Index, IndexMut};
use std::sync::{Arc, OnceLock};

use crate::{Bounds, Camera, Clip, Error, Finding, Id, Image, Light, Material, Mesh, Metadata, Node, RootSet, Skin};

/// Where a model came from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Asset {
    /// The format it was read from, such as `GLB` or `FBX 7400`.
    pub format: Option<String>,
    /// The program that wrote it.
    pub generator: Option<String>,
    /// Who is to be credited.
    pub copyright: Option<String>,
    /// The glTF extensions that its file uses.
    pub extensions_used: Vec<String>,
    /// Those of them that its file cannot be read without.
    pub extensions_required: Vec<String>,
    /// What else the file says of itself.
    pub metadata: Metadata,
}

/// A named choice of materials, as in `KHR_materials_variants`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Variant {
    /// Its name in the file.
    pub name: String,
}

/// A model's tables, to fill or edit. [`SceneData::build`] checks them and makes a [`Scene`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SceneData {
    /// Where it came from.
    pub asset: Asset,
    /// The node tree. Building puts parents before children, which renumbers nodes only if they were not so.
    pub nodes: Vec<Node>,
    /// The sets of roots that can be shown. Building adds one of all roots if there is none.
    pub root_sets: Vec<RootSet>,
    /// The set that is shown, or `None` for the first.
    pub default_root_set: Option<Id<RootSet>>,
    /// What nodes show.
    pub meshes: Vec<Mesh>,
    /// What primitives are drawn with.
    pub materials: Vec<Material>,
    /// What materials read.
    pub images: Vec<Image>,
    /// What deforms meshes.
    pub skins: Vec<Skin>,
    /// The animations.
    pub clips: Vec<Clip>,
    /// The cameras that nodes hold.
    pub cameras: Vec<Camera>,
    /// The lights that nodes hold.
    pub lights: Vec<Light>,
    /// The choices of materials.
    pub variants: Vec<Variant>,
    /// Where the scene's (0, 0, 0) lies in the file's space. It is not zero only for a model so far out that
    /// 32-bit floats would shake it, and writers add it back.
    pub origin: [f64; 3],
    /// What else the file says at its top level.
    pub metadata: Metadata,
    /// The flaws that reading and building found, and what was done about each.
    pub findings: Vec<Finding>,
}

/// An item that a scene has a table of.
pub trait Tabled: Sized {
    fn table(data: &SceneData) -> &Vec<Self>;
    fn table_mut(data: &mut SceneData) -> &mut Vec<Self>;
}

macro_rules! tabled {
    ($($item:ty: $field:ident),*) => {$(
        impl Tabled for $item {
            #[inline]
            fn table(data: &SceneData) -> &Vec<Self> {
                &data.$field
            }

            #[inline]
            fn table_mut(data: &mut SceneData) -> &mut Vec<Self> {
                &mut data.$field
            }
        }
    )*};
}

tabled!(Node: nodes, RootSet: root_sets, Mesh: meshes, Material: materials, Image: images, Skin: skins);
tabled!(Clip: clips, Camera: cameras, Light: lights, Variant: variants);

impl<T: Tabled> Index<Id<T>> for SceneData {
    type Output = T;

    #[inline]
    fn index(&self, id: Id<T>) -> &T {
        &T::table(self)[id.index()]
    }
}

impl<T: Tabled> IndexMut<Id<T>> for SceneData {
    #[inline]
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut T::table_mut(self)[id.index()]
    }
}

impl SceneData {
    /// Empty tables.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a node, mesh, material or other item to its table.
    pub fn add<T: Tabled>(&mut self, item: T) -> Id<T> {
        T::table_mut(self).push(item);
        Id::new(T::table(self).len() - 1)
    }

    /// The item with this id, if there is one.
    pub fn get<T: Tabled>(&self, id: Id<T>) -> Option<&T> {
        T::table(self).get(id.index())
    }

    /// Every item of one kind, with its id: `scene.all::<Node>()`.
    pub fn all<'a, T: Tabled + 'a>(&'a self) -> impl ExactSizeIterator<Item = (Id<T>, &'a T)> + Clone {
        T::table(self).iter().enumerate().map(|(index, item)| (Id::new(index), item))
    }

    /// The first node called `name`.
    pub fn node_named(&self, name: &str) -> Option<Id<Node>> {
        self.nodes.iter().position(|node| node.name.as_deref() == Some(name)).map(Id::new)
    }

    /// Checks everything once. What has one obvious meaning is repaired and added to the findings.
    pub fn build(mut self) -> Result<Scene, Error> {
        crate::check::check(&mut self)?;
        Ok(Scene(Arc::new(Checked { data: self, primitive_bounds: OnceLock::new(), rig: OnceLock::new() })))
    }
}

/// A checked, read-only model. Cloning shares it. It reads as its [`SceneData`]: `scene.meshes`, `scene[id]`.
#[derive(Clone, Debug)]
pub struct Scene(Arc<Checked>);

#[derive(Debug)]
struct Checked {
    data: SceneData,
    primitive_bounds: OnceLock<Vec<Box<[Bounds]>>>,
    rig: OnceLock<crate::animation::Rig>,
}

impl Deref for Scene {
    type Target = SceneData;

    #[inline]
    fn deref(&self) -> &SceneData {
        &self.0.data
    }
}

impl Scene {
    /// Its tables, to change and build again. Bulk data is never copied, nor are tables that are not shared.
    pub fn edit(self) -> SceneData {
        Arc::try_unwrap(self.0).map_or_else(Self::copy_tables, |checked| checked.data)
    }

    #[cfg_attr(maquette_web, inline(never))]
    fn copy_tables(shared: impl Deref<Target = Checked>) -> SceneData {
        shared.data.clone()
    }

    #[inline]
    pub(crate) fn rig(&self) -> &crate::animation::Rig {
        self.0.rig.get_or_init(|| crate::animation::Rig::new(self))
    }

    /// Whether both are clones of one scene.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The set of roots that is shown unless another is chosen.
    pub fn shown_root_set(&self) -> Id<RootSet> {
        self.default_root_set.unwrap_or(Id::new(0))
    }

    /// The box around the stored positions of each of `mesh`'s primitives, measured on first use.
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
