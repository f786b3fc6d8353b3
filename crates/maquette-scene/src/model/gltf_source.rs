//! What a scene keeps of the glTF file that it was read from, so that writing glTF loses nothing.

use crate::Blob;

/// The original of a glTF file that holds more than a scene's tables do: names and extras on accessors, textures and
/// channels, fallback images, data that nothing uses, or properties and extensions that maquette does not know. Files
/// with none of these keep no source.
///
/// Each item of the scene finds its object in the JSON through its `file_index`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GltfSource {
    /// The file's JSON text. It is empty for a `.maq` that has unknown extensions but did not store their context.
    pub json: Blob,
    /// The CRC-32 that a `.maq` stores for `json`. Loading does not read the text, so writers check this.
    pub json_checksum: Option<u32>,
    /// The bytes of each buffer, or `None` for one that was not read.
    pub buffers: Vec<Option<Blob>>,
    /// The index and the decoded bytes of each buffer view that meshopt compresses.
    pub decoded_views: Vec<(u32, Blob)>,
    /// Pairs of image indices in the file: one that a texture shows, and an alternative in another format.
    pub fallback_images: Vec<(u32, u32)>,
    /// The extensions that maquette does not know. They may refer to any object or byte of the file by its index, so
    /// while there are any, writers keep every index and refuse changes that cannot.
    pub unknown_extensions: Vec<String>,
    /// Whether a clip animates a property that maquette does not play. Keeping every index keeps such channels too.
    pub has_unplayed_channels: bool,
    /// Whether [`Scene::process`](crate::Scene::process) has changed the scene since it was read.
    pub is_processed: bool,
}
