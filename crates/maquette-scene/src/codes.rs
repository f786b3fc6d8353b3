//! The table of every code that a [`Finding`](crate::Finding) or an [`Error`](crate::Error) can have.
//!
//! A violation of the glTF specification has the Khronos validator's code. The manual's pages on findings and diagnoses
//! describe the others. Each constant's value is its own name.

/// Whether a finding with some code always means that content of the source is missing from the result.
enum Content {
    Kept,
    Lost,
}

macro_rules! codes {
    ($($code:ident: $content:ident $(, $advice:expr)?;)*) => {
        $(
            #[doc = concat!("The code `", stringify!($code), "`.")]
            pub const $code: &str = stringify!($code);
        )*

        /// Every code, in alphabetical order.
        pub const ALL: &[&str] = &[$($code),*];

        /// Returns advice on how to fix a finding or an error with this code.
        ///
        /// Returns `None` if its message already includes the advice, as the message of every diagnosis does.
        pub fn advice(code: &str) -> Option<&'static str> {
            const ADVICE: &[&[&str]] = &[$(&[$($advice)?]),*];
            ADVICE[ALL.binary_search(&code).ok()?].first().copied()
        }

        /// Whether every finding with this code reports lost content. A finding with another code can say so itself.
        pub(crate) fn means_loss(code: &str) -> bool {
            $((matches!(Content::$content, Content::Lost) && code == $code))||*
        }
    };
}

/// The table's own copy of `code`, for one that was read from a report or from another process.
pub fn find(code: &str) -> Option<&'static str> {
    ALL.binary_search(&code).ok().map(|row| ALL[row])
}

const CONVERT: &str =
    "Export it again with a current exporter, or convert it with maquette, which writes a valid copy.";
const DAMAGED: &str = "The file is damaged or was cut short: fetch or export it again.";
const EXPORTER: &str = "The program that wrote the file is at fault: export it again with a current one.";

// Each row is a code, whether content is lost, and any advice. Keep the rows sorted.
codes! {
    ACCESSOR_ANIMATION_INPUT_NEGATIVE: Kept, "Move the clip so that it starts at frame 0; converting the file does that.";
    ACCESSOR_ANIMATION_INPUT_NON_INCREASING: Kept, "Players search keys by time, so the motion may jump. Remove doubled keys, or let a conversion sort them.";
    ACCESSOR_ANIMATION_SAMPLER_OUTPUT_NON_NORMALIZED_QUATERNION: Kept, "Such a rotation also scales the joint in some players. Bake the animation, or let a conversion normalise it.";
    ACCESSOR_ELEMENT_OUT_OF_MAX_BOUND: Kept, CONVERT;
    ACCESSOR_ELEMENT_OUT_OF_MIN_BOUND: Kept, CONVERT;
    ACCESSOR_INDEX_OOB: Kept, EXPORTER;
    ACCESSOR_INDEX_PRIMITIVE_RESTART: Kept, "Some GPUs drop those triangles. Export with 32-bit indices; converting the file widens them.";
    ACCESSOR_INVALID_FLOAT: Kept, "Look for a division by zero, such as a scale of 0 or a face of no area; converting the file writes 0 instead.";
    ACCESSOR_INVALID_IBM: Kept, CONVERT;
    ACCESSOR_INVALID_SIGN: Kept, CONVERT;
    ACCESSOR_JOINTS_INDEX_DUPLICATE: Kept, "Clean the vertex groups so that each names a bone of the armature once; converting the file does the same.";
    ACCESSOR_JOINTS_INDEX_OOB: Kept, "Clean the vertex groups so that each names a bone of the armature once; converting the file does the same.";
    ACCESSOR_MATRIX_ALIGNMENT: Kept, CONVERT;
    ACCESSOR_MAX_MISMATCH: Kept, CONVERT;
    ACCESSOR_MIN_MISMATCH: Kept, CONVERT;
    ACCESSOR_NON_CLAMPED: Kept, CONVERT;
    ACCESSOR_NORMALIZED_INVALID: Kept, CONVERT;
    ACCESSOR_OFFSET_ALIGNMENT: Kept, CONVERT;
    ACCESSOR_SMALL_BYTESTRIDE: Kept, EXPORTER;
    ACCESSOR_SPARSE_COUNT_OUT_OF_RANGE: Kept, EXPORTER;
    ACCESSOR_SPARSE_INDEX_OOB: Kept, EXPORTER;
    ACCESSOR_SPARSE_INDICES_NON_INCREASING: Kept, EXPORTER;
    ACCESSOR_TOO_LONG: Kept, EXPORTER;
    ACCESSOR_TOTAL_OFFSET_ALIGNMENT: Kept, CONVERT;
    ACCESSOR_USAGE_OVERRIDE: Kept, CONVERT;
    ACCESSOR_VECTOR3_NON_UNIT: Kept, CONVERT;
    ACCESSOR_WEIGHTS_NEGATIVE: Kept, "Normalise the weights before exporting, or the mesh tears as it moves; converting the file does that.";
    ACCESSOR_WEIGHTS_NON_NORMALIZED: Kept, "Normalise the weights before exporting, or the mesh tears as it moves; converting the file does that.";
    ADAPTER_NOT_FOUND: Kept;
    ANIMATED_NODE_NOT_IN_SCENE: Kept;
    ANIMATION_CHANNEL_TARGET_NODE_MATRIX: Kept, "Players may ignore the channel. Store the node as translation, rotation and scale; converting the file does that.";
    ANIMATION_CHANNEL_TARGET_NODE_SKIN: Kept;
    ANIMATION_CHANNEL_TARGET_NODE_WEIGHTS_NO_MORPHS: Kept, "Export the mesh with its shape keys, or target a node that has them.";
    ANIMATION_DUPLICATE_TARGETS: Kept, "Only one of them can play. Merge the actions, or let a conversion keep the first.";
    ANIMATION_SAMPLER_ACCESSOR_WITH_BYTESTRIDE: Kept, CONVERT;
    ANIMATION_SAMPLER_INPUT_ACCESSOR_INVALID_FORMAT: Kept, CONVERT;
    ANIMATION_SAMPLER_INPUT_ACCESSOR_TOO_FEW_ELEMENTS: Kept, CONVERT;
    ANIMATION_SAMPLER_INPUT_ACCESSOR_WITHOUT_BOUNDS: Kept, CONVERT;
    ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_COUNT: Kept, "The channel cannot play. Each key needs one value, or one for each morph target, and a cubic key three times that.";
    ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_FORMAT: Kept, CONVERT;
    ARCHIVE_MODEL_UNCLEAR: Kept, "Choose one of its models, or unpack the archive.";
    ARMATURE_SCALED: Kept;
    ARRAY_LENGTH_NOT_IN_LIST: Kept, CONVERT;
    ARRAY_TYPE_MISMATCH: Kept, CONVERT;
    ASSET_MIN_VERSION_GREATER_THAN_VERSION: Kept, CONVERT;
    ATTRIBUTE_DROPPED: Lost;
    BIND_POSE_MISMATCH: Kept;
    BLEND_ON_OPAQUE: Kept;
    BONE_STRETCHED: Kept;
    BUDGET_NOT_REACHED: Kept;
    BUFFER_BYTE_LENGTH_MISMATCH: Kept, "The .bin is cut short, or belongs to another export: copy both files again.";
    BUFFER_DATA_URI_MIME_TYPE_INVALID: Kept, CONVERT;
    BUFFER_GLB_CHUNK_TOO_BIG: Kept, CONVERT;
    BUFFER_MISSING_GLB_DATA: Kept, DAMAGED;
    BUFFER_VIEW_INVALID_BYTE_STRIDE: Kept, CONVERT;
    BUFFER_VIEW_TARGET_OVERRIDE: Kept, CONVERT;
    BUFFER_VIEW_TOO_BIG_BYTE_STRIDE: Kept, CONVERT;
    BUFFER_VIEW_TOO_LONG: Kept, EXPORTER;
    CAMERA_MENDED: Kept, "Give the camera a size and planes above zero, with the far plane beyond the near one.";
    CAMERA_XMAG_YMAG_NEGATIVE: Kept, "Give the camera a size and planes above zero, with the far plane beyond the near one.";
    CAMERA_XMAG_YMAG_ZERO: Kept, "Give the camera a size and planes above zero, with the far plane beyond the near one.";
    CAMERA_YFOV_GEQUAL_PI: Kept, "Give the camera a size and planes above zero, with the far plane beyond the near one.";
    CAMERA_ZFAR_LEQUAL_ZNEAR: Kept, "Give the camera a size and planes above zero, with the far plane beyond the near one.";
    CANCELLED: Kept;
    CHANNEL_DROPPED: Lost;
    CLIP_CONSTANT: Kept;
    CLIP_DROPPED: Lost;
    CLIP_EMPTY: Kept;
    CLIP_MOVES_NOTHING: Kept;
    CLIP_NODES_UNMATCHED: Kept;
    CLIP_UNITS_MISMATCH: Kept;
    CONTENT_LEFT_OUT: Lost;
    COOKED_FILE_DAMAGED: Kept, "Convert the source model to .maq again.";
    COOKED_FILE_TOO_NEW: Kept, "Convert the source model to .maq again.";
    COUNT_MISMATCH: Kept, EXPORTER;
    CRASHED: Kept;
    DATA_URI_GLB: Kept, CONVERT;
    DEGENERATE_TRIANGLES: Kept;
    DRACO_COUNT_MISMATCH: Kept, CONVERT;
    DRACO_DATA_INVALID: Kept, DAMAGED;
    DUAL_QUATERNIONS_DROPPED: Lost;
    DUPLICATES_SHARED: Kept;
    DUPLICATE_ELEMENTS: Kept, CONVERT;
    EMPTY_ENTITY: Kept, CONVERT;
    EXTENSION_BLOCKS_CHANGE: Kept, "Write the model without that change, or drop its unknown extensions first.";
    EXTENSION_DROPPED: Lost;
    EXTENSION_FILE_NOT_COPIED: Kept;
    EXTENSION_NOT_ALLOWED: Kept, "Export without the extension, or add it to those that the rules allow.";
    EXTRAS_DROPPED: Lost;
    FAR_FROM_ORIGIN: Kept;
    FBX_ALL_TRANSPARENT: Kept;
    FBX_LIGHT_APPROXIMATED: Kept;
    FBX_MAP_NOT_CARRIED: Lost;
    FBX_NOT_CARRIED: Lost;
    FBX_REPAIRED: Kept;
    FBX_UNREADABLE: Kept;
    FEET_SLIDE: Kept;
    FFMPEG_FAILED: Kept;
    FILE_MISSING: Lost, "Put the file where the model names it, inside the model's folder.";
    FILE_SUBSTITUTED: Kept;
    GLB_CHUNK_LENGTH_UNALIGNED: Kept, CONVERT;
    GLB_CHUNK_TOO_BIG: Kept, CONVERT;
    GLB_DUPLICATE_CHUNK: Lost, CONVERT;
    GLB_EMPTY_CHUNK: Kept, CONVERT;
    GLB_EXTRA_DATA: Lost, CONVERT;
    GLB_INVALID_MAGIC: Kept, "The name says GLB, but the contents do not: fetch the model itself.";
    GLB_INVALID_VERSION: Kept, "Export it as glTF 2.0.";
    GLB_LENGTH_MISMATCH: Kept, CONVERT;
    GLB_LENGTH_TOO_SMALL: Kept, DAMAGED;
    GLB_UNEXPECTED_BIN_CHUNK: Kept, CONVERT;
    GLB_UNEXPECTED_END_OF_CHUNK_DATA: Kept, DAMAGED;
    GLB_UNEXPECTED_END_OF_CHUNK_HEADER: Kept, DAMAGED;
    GLB_UNEXPECTED_END_OF_HEADER: Kept, DAMAGED;
    GLB_UNEXPECTED_FIRST_CHUNK: Kept, CONVERT;
    GLB_UNKNOWN_CHUNK_TYPE: Lost, CONVERT;
    GPU_FAILED: Kept;
    IMAGES_NOT_DECODED: Kept;
    IMAGE_BUFFER_VIEW_WITH_BYTESTRIDE: Kept, CONVERT;
    IMAGE_DATA_INVALID: Kept, "Save the image again from its source.";
    IMAGE_FORMAT_NOT_ON_ADAPTER: Kept;
    IMAGE_MIME_TYPE_INVALID: Kept, CONVERT;
    IMAGE_MISSING: Lost, "Put the image beside the model, or add its folder to those that are searched.";
    IMAGE_NON_ENABLED_MIME_TYPE: Kept, CONVERT;
    IMAGE_SCALED_DOWN: Kept;
    IMAGE_SUBSTITUTED: Kept, "Other programs may not look there. Converting to GLB embeds the image.";
    IMAGE_UNDECODABLE: Lost, "Save the image again as PNG or JPEG.";
    IMAGE_UNEXPECTED_EOS: Kept, "The image was cut short: copy or save it again.";
    IMAGE_UNRECOGNIZED_FORMAT: Kept, "Other viewers will not show it. Save it as PNG or JPEG; converting the file re-encodes those that maquette reads.";
    INPUT_CHANGED: Kept;
    INPUT_KEPT: Kept;
    INSIDE_OUT: Kept;
    INTERRUPTED: Kept;
    INVALID_EXTENSION_NAME_FORMAT: Kept, CONVERT;
    INVALID_GL_VALUE: Kept, CONVERT;
    INVALID_IBM_ACCESSOR_COUNT: Kept, CONVERT;
    INVALID_INDEX: Kept, CONVERT;
    INVALID_JSON: Kept, "Save the file as UTF-8 JSON with no byte order mark, and without NaN or trailing commas.";
    INVALID_OPTIONS: Kept;
    INVALID_URI: Kept, "Use a relative path with its special characters escaped, or a valid base64 data URI.";
    IO_ERROR: Kept, "Check the path and its letter case. Exporting as GLB embeds the files that the model references.";
    JOINT_WITHOUT_WEIGHTS: Kept;
    KEY_SPIKE: Kept;
    KHR_ANIMATION_POINTER_ANIMATION_CHANNEL_TARGET_NODE: Kept, CONVERT;
    KHR_ANIMATION_POINTER_ANIMATION_CHANNEL_TARGET_PATH: Kept, CONVERT;
    KHR_LIGHTS_PUNCTUAL_LIGHT_SPOT_ANGLES: Kept, CONVERT;
    KHR_MATERIALS_DISPERSION_NO_VOLUME: Kept, "Set the material property that the extension depends on, or remove the extension.";
    KHR_MATERIALS_EMISSIVE_STRENGTH_ZERO_FACTOR: Kept, "Set the material property that the extension depends on, or remove the extension.";
    KHR_MATERIALS_VARIANTS_NON_UNIQUE_VARIANT: Kept, "Set the material property that the extension depends on, or remove the extension.";
    KHR_MATERIALS_VOLUME_NO_TRANSMISSION: Kept, "Set the material property that the extension depends on, or remove the extension.";
    LIGHTS_METERED: Kept;
    LIGHTS_WITHOUT_SHADOW: Kept;
    LIGHT_MENDED: Kept;
    LIMIT_EXCEEDED: Kept, "If you trust the file, raise the limit.";
    LINK_OUTSIDE: Kept;
    LOOP_POPS: Kept;
    MATERIALS_CONVERTED: Kept;
    MATERIAL_ALPHA_CUTOFF_INVALID_MODE: Kept, CONVERT;
    MATERIAL_NOT_CONVERTED: Kept;
    MATERIAL_UNDEFINED: Kept, "Add the material to the model's library, or correct its name.";
    MESHOPT_DATA_INVALID: Kept, DAMAGED;
    MESH_INVALID_WEIGHTS_COUNT: Kept, CONVERT;
    MESH_PRIMITIVES_UNEQUAL_TARGETS_COUNT: Kept, CONVERT;
    MESH_PRIMITIVE_ACCESSOR_UNALIGNED: Kept, CONVERT;
    MESH_PRIMITIVE_ACCESSOR_WITHOUT_BYTESTRIDE: Kept, CONVERT;
    MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT: Kept, CONVERT;
    MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_UNSIGNED_INT: Kept, CONVERT;
    MESH_PRIMITIVE_INCOMPATIBLE_MODE: Kept, "The vertices that are left over are not drawn. Triangulate before exporting.";
    MESH_PRIMITIVE_INDEXED_SEMANTIC_CONTINUITY: Kept, CONVERT;
    MESH_PRIMITIVE_INDICES_ACCESSOR_INVALID_FORMAT: Kept, CONVERT;
    MESH_PRIMITIVE_INDICES_ACCESSOR_WITH_BYTESTRIDE: Kept, CONVERT;
    MESH_PRIMITIVE_INVALID_ATTRIBUTE: Kept, CONVERT;
    MESH_PRIMITIVE_JOINTS_WEIGHTS_MISMATCH: Kept, CONVERT;
    MESH_PRIMITIVE_MORPH_TARGET_INVALID_ATTRIBUTE_COUNT: Kept, CONVERT;
    MESH_PRIMITIVE_MORPH_TARGET_NO_BASE_ACCESSOR: Kept, CONVERT;
    MESH_PRIMITIVE_NO_POSITION: Lost, "Delete the empty part before exporting.";
    MESH_PRIMITIVE_NO_TANGENT_SPACE: Kept, "Export with normals and tangents; converting the file makes them.";
    MESH_PRIMITIVE_POSITION_ACCESSOR_WITHOUT_BOUNDS: Kept, CONVERT;
    MESH_PRIMITIVE_TANGENT_WITHOUT_NORMAL: Kept, CONVERT;
    MESH_PRIMITIVE_TOO_FEW_TEXCOORDS: Kept, "Unwrap the mesh, or point the texture at a UV map that it has.";
    MESH_PRIMITIVE_UNEQUAL_ACCESSOR_COUNT: Kept, CONVERT;
    MESH_SPLIT: Kept;
    METADATA_NOT_KEPT: Lost;
    MODEL_HUGE: Kept;
    MODEL_TINY: Kept;
    MULTIPLE_EXTENSIONS: Kept, CONVERT;
    NODE_LOOP: Kept, "A node cannot be its own descendant: remove one of the parent-child links.";
    NODE_MATRIX_NON_TRS: Kept, "Apply the object's scale before exporting; converting the file splits the node in two.";
    NODE_MATRIX_TRS: Kept, CONVERT;
    NODE_PARENT_OVERRIDE: Kept, "A node has one parent. To show a mesh twice, give it two nodes.";
    NODE_SKINNED_MESH_WITHOUT_SKIN: Kept;
    NODE_SKIN_NO_SCENE: Kept, "Export the armature together with the mesh.";
    NODE_SKIN_WITH_NON_SKINNED_MESH: Kept, "The bones cannot move it. Paint weights on the mesh, or remove its armature.";
    NODE_WEIGHTS_INVALID: Kept, CONVERT;
    NON_RELATIVE_URI: Kept, "The model will break on another machine. Export with relative paths, or as a GLB.";
    NON_REQUIRED_EXTENSION: Kept, CONVERT;
    NOTHING_HIDDEN: Kept;
    NOTHING_IN_VIEW: Kept;
    NOT_LOADABLE: Kept, "Export it as plain glTF 2.0, without the feature that is named.";
    NOT_MENDED: Kept;
    NOT_TRIANGLES: Lost;
    NO_ADAPTER: Kept;
    NO_NODE_MATCHES: Kept;
    ONE_OF_MISMATCH: Kept, CONVERT;
    OUTPUT_LARGER: Kept;
    OUTPUT_REFUSED: Kept;
    OUT_OF_MEMORY: Kept;
    OVER_BUDGET: Kept, "Make the model smaller, or raise the budget in the file of rules.";
    PATTERN_MISMATCH: Kept, CONVERT;
    PICTURE_SIZE_UNSUPPORTED: Kept;
    POINTS_NOT_TRACED: Kept;
    RECENTRED: Kept;
    ROOT_TRAVELS: Kept;
    ROTATION_NON_UNIT: Kept, CONVERT;
    SAMPLER_UNREADABLE: Lost;
    SAMPLER_UNUSED: Kept;
    SCENE_NON_ROOT_NODE: Kept, CONVERT;
    SKELETONS_UNMATCHED: Kept;
    SKIN_IBM_ACCESSOR_WITH_BYTESTRIDE: Kept, CONVERT;
    SKIN_IBM_INVALID_FORMAT: Kept, CONVERT;
    SKIN_NO_COMMON_ROOT: Kept, "Parent all bones to one root; converting the file adds one.";
    SKIN_SKELETON_INVALID: Kept, CONVERT;
    SKIN_WITHOUT_WEIGHTS: Kept;
    SPLATS_AS_POINTS: Lost;
    SPLINE_OVERSHOOT: Kept;
    SPLINE_QUATERNION_FLIP: Kept;
    STEP_AMONG_SMOOTH: Kept;
    TEXTURE_INVALID_IMAGE_MIME_TYPE: Kept, CONVERT;
    TEXTURE_OVERSIZED: Kept;
    TIME_LIMIT: Kept;
    TOO_LARGE_TO_TRACE: Kept;
    TOO_MANY_DRAWS: Kept;
    TRACING_UNSUPPORTED: Kept;
    TYPE_MISMATCH: Kept, CONVERT;
    UNDECLARED_EXTENSION: Kept, CONVERT;
    UNDEFINED_PROPERTY: Kept, CONVERT;
    UNEXPECTED_EXTENSION_OBJECT: Kept, CONVERT;
    UNEXPECTED_PROPERTY: Kept, "Check its spelling; an application's own data belongs in `extras`.";
    UNKNOWN_ASSET_MAJOR_VERSION: Kept, "Export it as glTF 2.0.";
    UNKNOWN_ASSET_MINOR_VERSION: Kept, "Export it as glTF 2.0.";
    UNKNOWN_FORMAT: Kept, "Export the model as glTF, GLB or FBX.";
    UNREADABLE: Kept, DAMAGED;
    UNRESOLVED_REFERENCE: Kept, "Something was removed without renumbering what names it. Export it again; converting the file drops a channel that is at fault.";
    UNSATISFIED_DEPENDENCY: Kept, CONVERT;
    UNSUPPORTED_EXTENSION: Kept, "Export without the extension, if the model looks wrong.";
    UNUSED_DROPPED: Kept;
    UNUSED_EXTENSION_REQUIRED: Kept, CONVERT;
    URI_BACKSLASH: Kept, CONVERT;
    USD_NOT_CARRIED: Lost;
    VALUE_MULTIPLE_OF: Kept, CONVERT;
    VALUE_NOT_IN_LIST: Kept, CONVERT;
    VALUE_NOT_IN_RANGE: Kept, "Bring the value within its range; converting the file takes the nearest that is allowed.";
    VECTORS_EVENLY_SHORT: Kept;
    VERTEX_COLORS_NOT_WRITTEN: Lost;
    VERTICES_UNWELDED: Kept;
    WEIGHTS_CUT: Kept;
    WEIGHTS_STRAY: Kept;
    WILD_VALUES: Kept;
    WIREFRAME_UNSUPPORTED: Kept;
    WOULD_LOSE_DATA: Kept;
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rows_are_sorted() {
        assert_eq!(super::ALL.windows(2).find(|pair| pair[0] >= pair[1]), None);
    }
}
