//! The node tree, and what hangs on it.

use crate::{Attribute, Camera, Id, Light, Matrix, Mesh, Metadata, Stream, Transform};

/// A place in the tree. In a [`Scene`](crate::Scene), parents come before their children.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Node {
    /// Its name in the file, which need not be unique.
    pub name: Option<String>,
    /// Its index in the file it was read from, for messages.
    pub file_index: Option<u32>,
    /// The node it moves with.
    pub parent: Option<Id<Node>>,
    /// From its own space to its parent's, at rest.
    pub transform: Transform,
    /// Takes the place of `transform` where the file's matrix shears, so that no [`Transform`] equals it.
    pub matrix: Option<Box<Matrix>>,
    /// What it shows.
    pub mesh: Option<Id<Mesh>>,
    /// What deforms its mesh. The node's own transform then moves only the vertices that have no weight.
    pub skin: Option<Id<Skin>>,
    /// A camera that looks along its -Z, with +Y up.
    pub camera: Option<Id<Camera>>,
    /// A light that shines along its -Z.
    pub light: Option<Id<Light>>,
    /// Its morph weights at rest: one for each of the mesh's targets, or none to take the mesh's.
    pub weights: Box<[f32]>,
    /// Copies of its mesh, which are drawn in place of the one.
    pub instances: Option<Box<Instances>>,
    /// Hides its mesh and light, and those of all nodes below it.
    pub hidden: bool,
    /// Whether hiding it affects only what is drawn, as FBX's visibility flag does. An OBJ then has its mesh anyway.
    pub hiding_is_display_only: bool,
    /// What else the file says of it.
    pub metadata: Metadata,
}

impl Node {
    /// A root node that shows `mesh`.
    pub fn with_mesh(mesh: Id<Mesh>, transform: Transform) -> Self {
        Self { mesh: Some(mesh), transform, ..Self::default() }
    }
}

/// Copies of a node's mesh, each placed in the node's space. In a [`Scene`](crate::Scene) all streams are as long.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Instances {
    /// Three numbers a copy.
    pub translations: Option<Stream>,
    /// A quaternion a copy.
    pub rotations: Option<Stream>,
    /// Three numbers a copy.
    pub scales: Option<Stream>,
    /// Other values for each copy, which are kept but not drawn.
    pub custom: Vec<(Attribute, Stream)>,
}

impl Instances {
    /// The number of copies.
    pub fn len(&self) -> usize {
        let placing = [&self.translations, &self.rotations, &self.scales].into_iter().flatten();
        placing.chain(self.custom.iter().map(|(_, stream)| stream)).map(Stream::len).min().unwrap_or(0)
    }

    /// Whether there are no copies.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// From copy `index`'s space to the node's.
    ///
    /// # Panics
    /// If there is no such copy.
    pub fn transform(&self, index: usize) -> Transform {
        let rotation = self.rotations.as_ref().and_then(|s| glam::Vec4::from(s.get::<4>(index)).try_normalize());
        Transform {
            translation: self.translations.as_ref().map_or([0.0; 3], |stream| stream.get(index)),
            rotation: rotation.map_or(Transform::IDENTITY.rotation, Into::into),
            scale: self.scales.as_ref().map_or([1.0; 3], |stream| stream.get(index)),
        }
    }
}

/// The joints that deform a mesh.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Skin {
    /// Its name in the file.
    pub name: Option<String>,
    /// The nodes that [`Attribute::Joints`] counts through.
    pub joints: Vec<Id<Node>>,
    /// For each joint, 16 floats: the [`Matrix`] from the mesh's space to the joint's. `None` means identities.
    pub inverse_binds: Option<Stream>,
    /// The node that the file names as the root of the joints.
    pub skeleton: Option<Id<Node>>,
    /// What else the file says of it.
    pub metadata: Metadata,
    /// Its index in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
}

/// Root nodes that are shown together: what glTF calls a scene.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RootSet {
    /// Its name in the file.
    pub name: Option<String>,
    /// Nodes that have no parent.
    pub roots: Vec<Id<Node>>,
    /// What else the file says of it.
    pub metadata: Metadata,
    /// Its index in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
}
