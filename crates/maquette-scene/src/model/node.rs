//! Nodes, instances, skins and root sets.

use crate::{Attribute, Camera, Id, Light, Matrix, Mesh, Metadata, Stream, Transform};

/// A node of the scene graph. In a [`Scene`](crate::Scene), parents come before their children.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Node {
    /// Its name in the file, which need not be unique.
    pub name: Option<String>,
    /// Its index in the file that it was read from.
    pub file_index: Option<u32>,
    /// Its parent, or `None` for a root.
    pub parent: Option<Id<Node>>,
    /// Its local transform in the rest pose, from its own space to its parent's.
    pub transform: Transform,
    /// A local matrix that replaces `transform`. It is set only if the file's matrix has shear, which a [`Transform`]
    /// cannot express.
    pub matrix: Option<Box<Matrix>>,
    /// The mesh that it instantiates.
    pub mesh: Option<Id<Mesh>>,
    /// The skin that deforms its mesh. With a skin, the node's own transform applies only to vertices that have no
    /// weights.
    pub skin: Option<Id<Skin>>,
    /// A camera that looks along its -Z, with +Y up.
    pub camera: Option<Id<Camera>>,
    /// A light that shines along its -Z.
    pub light: Option<Id<Light>>,
    /// Its morph weights at rest: one for each of the mesh's targets, or none to take the mesh's.
    pub weights: Box<[f32]>,
    /// GPU instances of its mesh, which are drawn instead of the single mesh.
    pub instances: Option<Box<Instances>>,
    /// Hides its mesh and light, and those of all nodes below it.
    pub hidden: bool,
    /// Whether hiding it affects only what is drawn, as FBX's visibility flag does. An OBJ then has its mesh anyway.
    pub hiding_is_display_only: bool,
    /// Its extras and unknown extensions.
    pub metadata: Metadata,
}

impl Node {
    /// A root node that shows `mesh`.
    pub fn with_mesh(mesh: Id<Mesh>, transform: Transform) -> Self {
        Self { mesh: Some(mesh), transform, ..Self::default() }
    }
}

/// GPU instances of a node's mesh, each with a transform in the node's space. In a [`Scene`](crate::Scene), all the
/// streams have the same length.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Instances {
    /// Three components for each instance.
    pub translations: Option<Stream>,
    /// A quaternion for each instance.
    pub rotations: Option<Stream>,
    /// Three components for each instance.
    pub scales: Option<Stream>,
    /// Custom instance attributes, which are kept but not drawn.
    pub custom: Vec<(Attribute, Stream)>,
}

impl Instances {
    /// The number of instances.
    pub fn len(&self) -> usize {
        let placing = [&self.translations, &self.rotations, &self.scales].into_iter().flatten();
        placing.chain(self.custom.iter().map(|(_, stream)| stream)).map(Stream::len).min().unwrap_or(0)
    }

    /// Whether there are no instances.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The transform of instance `index`, from its space to the node's.
    ///
    /// # Panics
    /// If there is no such instance.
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
    /// The joint nodes, which [`Attribute::Joints`] indexes.
    pub joints: Vec<Id<Node>>,
    /// The inverse bind [`Matrix`] of each joint, from the mesh's space to the joint's. `None` means identity matrices.
    pub inverse_binds: Option<Stream>,
    /// The node that the file names as the root of the joints.
    pub skeleton: Option<Id<Node>>,
    /// Its extras and unknown extensions.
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
    /// Its extras and unknown extensions.
    pub metadata: Metadata,
    /// Its index in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
}
