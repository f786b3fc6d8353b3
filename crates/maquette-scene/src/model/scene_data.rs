//! A model's editable tables.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use crate::{
    Camera, Clip, Finding, GltfSource, Id, Image, Light, Material, Mesh, Metadata, Node, RootSet, Skin, Variant,
};

/// Information about a model's file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Asset {
    /// The format it was read from, such as `GLB` or `FBX 7400`.
    pub format: Option<String>,
    /// The program that wrote it.
    pub generator: Option<String>,
    /// The copyright notice.
    pub copyright: Option<String>,
    /// The glTF extensions that the file uses.
    pub extensions_used: Vec<String>,
    /// The glTF extensions that the file requires.
    pub extensions_required: Vec<String>,
    /// The extras and unknown extensions of glTF's `asset` object.
    pub metadata: Metadata,
    /// Whether the file states no up axis and was taken to have +Z up, as an STL is.
    pub z_up_assumed: bool,
}

/// A model's tables, to fill or edit. [`SceneData::build`] checks them and makes a [`Scene`](crate::Scene).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SceneData {
    /// Information about the file.
    pub asset: Asset,
    /// The scene graph. Building reorders nodes, if necessary, so that parents come before their children.
    pub nodes: Vec<Node>,
    /// The root sets, which glTF calls scenes. If there is none, building adds one with every root node.
    pub root_sets: Vec<RootSet>,
    /// The default root set, or `None` for the first.
    pub default_root_set: Option<Id<RootSet>>,
    /// The meshes.
    pub meshes: Vec<Mesh>,
    /// The materials.
    pub materials: Vec<Material>,
    /// The images that materials use as textures.
    pub images: Vec<Image>,
    /// The skins.
    pub skins: Vec<Skin>,
    /// The animation clips.
    pub clips: Vec<Clip>,
    /// The cameras.
    pub cameras: Vec<Camera>,
    /// The lights.
    pub lights: Vec<Light>,
    /// The material variants.
    pub variants: Vec<Variant>,
    /// The position of the scene's origin in the file's coordinates. It is zero unless the model is so far from the
    /// origin that 32-bit floats would make it jitter. Writers add it back.
    pub origin: [f64; 3],
    /// The extras and unknown extensions at the top level of the file.
    pub metadata: Metadata,
    /// The glTF file that it was read from, if that holds more than these tables do.
    pub gltf_source: Option<Arc<GltfSource>>,
    /// The problems that reading and building found, and what was done about each.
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

    /// The glTF extensions of its file that maquette does not know. See [`GltfSource::unknown_extensions`].
    pub fn unknown_extensions(&self) -> &[String] {
        self.gltf_source.as_ref().map_or(&[], |source| &source.unknown_extensions)
    }

    /// Pairs of images: one that a texture shows, and its alternative in another format, such as the PNG that a glTF
    /// file offers to readers without WebP.
    pub fn fallback_images(&self) -> Vec<(Id<Image>, Id<Image>)> {
        let Some(source) = &self.gltf_source else { return Vec::new() };
        let ids: rustc_hash::FxHashMap<_, _> = self.all::<Image>().map(|(id, image)| (image.file_index, id)).collect();
        let id = |index| ids.get(&Some(index)).copied();
        source.fallback_images.iter().filter_map(|&(shown, fallback)| id(shown).zip(id(fallback))).collect()
    }

    /// Whether the model's front is towards -Z, as that of a VRM 0.x avatar is. Other models face +Z.
    pub fn faces_minus_z(&self) -> bool {
        let has = |wanted| self.metadata.extensions().any(|(name, _)| name == wanted);
        has("VRM") && !has("VRMC_vrm")
    }

    /// The first node called `name`.
    pub fn node_named(&self, name: &str) -> Option<Id<Node>> {
        self.nodes.iter().position(|node| node.name.as_deref() == Some(name)).map(Id::new)
    }
}
