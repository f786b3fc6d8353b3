//! What to do about each finding.

const FIX: &str = "Export it again with a current exporter, or let `maquette check --fix` write a mended copy.";
const CUT: &str = "The file is damaged or was cut short: fetch or export it again.";
const EXPORTER: &str = "The program that wrote the file is at fault: export it again with a current one.";

/// Pairs of a code prefix and its advice. The first row whose prefix matches a finding's code applies.
#[rustfmt::skip]
const ADVICE: &[(&str, &str)] = &[
    ("ACCESSOR_ANIMATION_INPUT_NEGATIVE", "Move the clip so that it starts at frame 0; `--fix` does that."),
    ("ACCESSOR_ANIMATION_INPUT_NON_INCREASING", "Players search keys by time, so the motion may jump. Remove doubled keys, or let `--fix` sort them."),
    ("ACCESSOR_ANIMATION_SAMPLER_OUTPUT", "Such a rotation also scales the joint in some players. Bake the animation, or let `--fix` normalise it."),
    ("ACCESSOR_INDEX_OOB", EXPORTER),
    ("ACCESSOR_INDEX_PRIMITIVE_RESTART", "Some GPUs drop those triangles. Export with 32-bit indices; `--fix` widens them."),
    ("ACCESSOR_INVALID_FLOAT", "Look for a division by zero, such as a scale of 0 or a face of no area; `--fix` writes 0 instead."),
    ("ACCESSOR_JOINTS_", "Clean the vertex groups so that each names a bone of the armature once; `--fix` does the same."),
    ("ACCESSOR_WEIGHTS_", "Normalise the weights before exporting, or the mesh tears as it moves; `--fix` does that."),
    ("ACCESSOR_VECTOR3_NON_UNIT", "Recalculate the normals and remove faces of no area; `--fix` rescales them."),
    ("ACCESSOR_SPARSE_", EXPORTER),
    ("ACCESSOR_TOO_LONG", EXPORTER),
    ("ACCESSOR_SMALL_BYTESTRIDE", EXPORTER),
    ("ACCESSOR_", FIX),
    ("ANIMATION_CHANNEL_TARGET_NODE_MATRIX", "Players may ignore the channel. Store the node as translation, rotation and scale; `--fix` does that."),
    ("ANIMATION_CHANNEL_TARGET_NODE_WEIGHTS", "Export the mesh with its shape keys, or target a node that has them."),
    ("ANIMATION_DUPLICATE_TARGETS", "Only one of them can play. Merge the actions, or let `--fix` keep the first."),
    ("ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_COUNT", "The channel cannot play. Each key needs one value, or one for each morph target, and a cubic key three times that."),
    ("ANIMATION_SAMPLER_", FIX),
    ("ARCHIVE_MODEL_UNCLEAR", "Name the model with `--entry PATH`, or unpack the archive."),
    ("BUFFER_BYTE_LENGTH_MISMATCH", "The .bin is cut short, or belongs to another export: copy both files again."),
    ("BUFFER_MISSING_GLB_DATA", CUT),
    ("BUFFER_VIEW_TOO_LONG", EXPORTER),
    ("BUFFER_", FIX),
    ("CAMERA_", "Give the camera a size and planes above zero, with the far plane beyond the near one."),
    ("COOKED_FILE_", "Convert the source model to .maq again."),
    ("DATA_URI_GLB", FIX),
    ("DRACO_COUNT_MISMATCH", FIX),
    ("DRACO_", CUT),
    ("MESHOPT_", CUT),
    ("GLB_INVALID_MAGIC", "The name says GLB, but the contents do not: fetch the model itself."),
    ("GLB_INVALID_VERSION", "Export it as glTF 2.0."),
    ("GLB_UNEXPECTED_END_", CUT),
    ("GLB_LENGTH_TOO_SMALL", CUT),
    ("GLB_", FIX),
    ("IMAGE_DATA_INVALID", "Save the image again from its source."),
    ("IMAGE_UNEXPECTED_EOS", "The image was cut short: copy or save it again."),
    ("IMAGE_UNDECODABLE", "Save the image again as PNG or JPEG."),
    ("IMAGE_UNRECOGNIZED_FORMAT", "Other viewers will not show it. Save it as PNG or JPEG; `--fix` converts those that maquette reads."),
    ("IMAGE_MISSING", "Put the image beside the model, or name its folder with `--textures DIR`."),
    ("IMAGE_SUBSTITUTED", "Other programs may not look there. Converting to GLB embeds the image."),
    ("IMAGE_MIME", FIX),
    ("IMAGE_NON_ENABLED", FIX),
    ("IMAGE_BUFFER_VIEW", FIX),
    ("INVALID_JSON", "Save the file as UTF-8 JSON with no byte order mark, and without NaN or trailing commas."),
    ("INVALID_URI", "Use a relative path with its special characters escaped, or a valid base64 data URI."),
    ("IO_ERROR", "Check the path and its letter case. Exporting as GLB embeds the files that the model references."),
    ("KHR_MATERIALS_", "Set the material property that the extension depends on, or remove the extension."),
    ("LIMIT_EXCEEDED", "If you trust the file, raise the limit with `--limit`."),
    ("MESH_PRIMITIVE_TOO_FEW_TEXCOORDS", "Unwrap the mesh, or point the texture at a UV map that it has."),
    ("MESH_PRIMITIVE_NO_TANGENT_SPACE", "Export with normals and tangents; `--fix` makes them."),
    ("MESH_PRIMITIVE_NO_POSITION", "Delete the empty part before exporting."),
    ("MESH_PRIMITIVE_INCOMPATIBLE_MODE", "The vertices that are left over are not drawn. Triangulate before exporting."),
    ("MESH_PRIMITIVE", FIX),
    ("NODE_LOOP", "A node cannot be its own descendant: remove one of the parent-child links."),
    ("NODE_PARENT_OVERRIDE", "A node has one parent. To show a mesh twice, give it two nodes."),
    ("NODE_MATRIX_NON_TRS", "Apply the object's scale before exporting; `--fix` splits the node in two."),
    ("NODE_SKIN_WITH_NON_SKINNED_MESH", "The bones cannot move it. Paint weights on the mesh, or remove its armature."),
    ("NODE_SKIN_NO_SCENE", "Export the armature together with the mesh."),
    ("NON_RELATIVE_URI", "The model will break on another machine. Export with relative paths, or as a GLB."),
    ("NOT_LOADABLE", "Export it as plain glTF 2.0, without the feature that is named."),
    ("SKIN_NO_COMMON_ROOT", "Parent all bones to one root; `--fix` adds one."),
    ("UNKNOWN_ASSET_", "Export it as glTF 2.0."),
    ("UNKNOWN_FORMAT", "Export the model as glTF, GLB or FBX."),
    ("UNREADABLE", CUT),
    ("UNRESOLVED_REFERENCE", "Something was removed without renumbering what names it. Export it again; `--fix` drops a channel that is at fault."),
    ("UNSUPPORTED_EXTENSION", "Export without the extension, if the model looks wrong."),
    ("UNEXPECTED_PROPERTY", "Check its spelling; an application's own data belongs in `extras`."),
    ("VALUE_NOT_IN_RANGE", "Bring the value within its range; `--fix` takes the nearest that is allowed."),
];

/// The prefixes of the specification's remaining codes, which all get the general advice in `FIX`.
#[rustfmt::skip]
const MENDABLE: &[&str] = &[
    "ARRAY_", "ASSET_MIN_", "DUPLICATE_ELEMENTS", "EMPTY_ENTITY", "INVALID_", "KHR_", "MATERIAL_ALPHA_CUTOFF_", "MESH_INVALID_",
    "MULTIPLE_EXTENSIONS", "NODE_MATRIX_TRS", "NODE_WEIGHTS_", "NON_REQUIRED_", "ONE_OF_", "PATTERN_", "ROTATION_NON_UNIT",
    "SCENE_NON_ROOT_", "SKIN_IBM_", "SKIN_SKELETON_", "TEXTURE_INVALID_", "TYPE_MISMATCH", "UNDECLARED_", "UNDEFINED_",
    "UNEXPECTED_EXTENSION_", "UNSATISFIED_", "UNUSED_EXTENSION_", "URI_BACKSLASH", "VALUE_",
];

/// Returns advice on how to fix a [`Finding`](maquette_scene::Finding) with this code.
///
/// Returns `None` if the finding's message already includes the advice, as the message of every diagnosis does.
pub fn advice(code: &str) -> Option<&'static str> {
    let own = ADVICE.iter().find(|(start, _)| code.starts_with(start)).map(|(_, advice)| *advice);
    own.or_else(|| MENDABLE.iter().any(|start| code.starts_with(start)).then_some(FIX))
}
