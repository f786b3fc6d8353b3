// Chooses the model among supplied files or a zip's entries, and resolves the paths that it refers to among them.

import { partsOf } from "./access.js";
import { type Folder, type Located, allow, fileName } from "./files.js";
import type { ModelSource } from "./types.js";
import type { Bytes } from "./wasm.js";
import { unzip } from "./zip.js";

/** The extensions of model files, in order of preference. */
const MODEL_EXTENSIONS = ["glb", "gltf", "vrm", "fbx", "maq", "obj", "ply", "stl", "zip"];

const rank = (path: string) => MODEL_EXTENSIONS.indexOf(path.slice(path.lastIndexOf(".") + 1).toLowerCase());
/** macOS stores a file's metadata in an AppleDouble file called `._NAME`, which has the same extension. */
const isResourceFork = (path: string) => fileName(path).startsWith("._");
/** Normalises Unicode and letter case, so that paths compare equal if Windows or macOS treats them as one file. */
const fold = (path: string) => path.normalize().toLowerCase();
/** The names of the folders in which exporters put images, as in the library's search. */
const TEXTURE_FOLDER = /^(tex|maps?|images?|img|materials|sourceimages)$|textur|\.fbm$/;

export function amongFiles(source: Exclude<ModelSource, string | URL>, entry?: string): Promise<Located> {
  const files: Iterable<Blob> = source instanceof Blob ? [source] : (source as Iterable<File>);
  const named = (file: Partial<File>) => [file.webkitRelativePath || file.name || "the model", file as Blob] as const;
  const folder: Folder = new Map();
  for (const [path, file] of source instanceof Map ? source : [...files].map(named)) {
    folder.set(path, async () => {
      allow(file.size);
      return new Uint8Array(await file.arrayBuffer());
    });
  }
  return inFolder(folder, entry);
}

export function inArchive(bytes: Bytes, entry?: string): Promise<Located> {
  return inFolder(unzip(bytes), entry);
}

async function inFolder(folder: Folder, entry?: string): Promise<Located> {
  const paths = [...folder.keys()].filter((path) => !isResourceFork(path));
  const models = paths.filter((path) => rank(path) >= 0).sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));
  // A single file is taken as the model whatever its name, because its first bytes decide its format. If `entry` is not
  // among these files, it may be inside a zip, so the zip is chosen.
  const likeliest = paths.length === 1 ? paths[0] : models[0];
  const name = entry === undefined || paths.length === 1 || (!folder.has(entry) && /\.zip$/i.test(likeliest)) ? likeliest : entry;
  if (name === undefined) throw new Error(`none of these ${paths.length} files is a model (.${MODEL_EXTENSIONS.join(", .")})`);
  const open = folder.get(name);
  if (!open) throw new Error(`there is no ${name} among these files`);

  const home = name.split("/").slice(0, -1);
  const beside = new Map(paths.map((path) => [relative(home, path.split("/")), folder.get(path)]));
  const listing = [...beside.keys()].filter((path) => !/(^|\/)\.(?!\.\/)/.test(path));
  const stem = fold(fileName(name)).replace(/\.[^.]*$/, "");
  /**
   * Whether a file is next to the model or in a texture folder, either in the model's folder or in an ancestor of it.
   */
  const isSearched = (path: string) => {
    const [first, ...rest] = fold(path).split("/").filter((part) => part !== "..");
    return rest.length === 0 || first === stem || TEXTURE_FOLDER.test(first);
  };
  const read = async (stated: string) => {
    const wanted = partsOf(stated).join("/");
    const respelt = () => listing.find((path) => fold(path) === fold(wanted));
    // Files that are dropped individually have no folder in their paths, so fall back to matching the file name.
    const moved = () => listing.find((path) => fold(fileName(path)) === fold(fileName(wanted)) && isSearched(path));
    return (beside.get(wanted) ?? beside.get(respelt() ?? moved() ?? wanted))?.();
  };
  return { name, bytes: await open(), entries: models.length ? models : [name], listing, read };
}

function relative(home: string[], path: string[]): string {
  let shared = 0;
  while (shared < home.length && home[shared] === path[shared]) shared++;
  return "../".repeat(home.length - shared) + path.slice(shared).join("/");
}
