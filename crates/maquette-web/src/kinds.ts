// Tells the kinds of files apart by their names.

/** The extensions of model files, in order of preference. */
export const MODEL_EXTENSIONS = ["glb", "gltf", "vrm", "fbx", "maq", "obj", "ply", "stl", "bvh", "zip"];

/** The place of a file's extension in {@link MODEL_EXTENSIONS}, or -1. */
export const rank = (path: string) => MODEL_EXTENSIONS.indexOf(path.slice(path.lastIndexOf(".") + 1).toLowerCase());

/** Whether a file is an image or a material library, for which an FBX, OBJ or PLY may search. */
export const isSought = (path: string) => /\.(png|jpe?g|webp|tga|tiff?|bmp|dds|psd|mtl)$/i.test(path);

/** Whether a model may refer to a file. */
export const isCompanion = (path: string) => isSought(path) || /\.(bin|ktx2)$/i.test(path);
