// Chooses the model among supplied files and the zips among them, and resolves the paths that it refers to.

import { Refused, partsOf } from "./access.js";
import { type Located, type Transfer, fileName, isZip } from "./files.js";
import { MODEL_EXTENSIONS, rank } from "./kinds.js";
import { allow } from "./limits.js";
import { type Remote, startWorker } from "./remote.js";
import type { ModelSource } from "./types.js";
import type { UnzipMethods } from "./worker/unzip.js";

type Files = Exclude<ModelSource, string | URL>;

/** Maps each file's path to a function that reads the file on demand, and to the zip that holds it, if any. */
type Folder = Map<string, { read(): Promise<Blob>; archive?: string }>;

const UNZIP = new URL("./unzip.js?no-inline", import.meta.url);
/** The names of the folders in which exporters put images, as in the library's search. */
const TEXTURE_FOLDER = /^(tex|maps?|images?|img|materials|sourceimages)$|textur|\.fbm$/;

/** macOS stores a file's metadata in an AppleDouble file called `._NAME`, which has the same extension. */
const isResourceFork = (path: string) => fileName(path).startsWith("._");
const isHidden = (path: string) => /(^|\/)\.(?!\.\/)/.test(path);
/** Normalises Unicode and letter case, so that paths compare equal if Windows or macOS treats them as one file. */
const fold = (path: string) => path.normalize().toLowerCase();

function byPath(source: Files): [string, Blob][] {
  const files: Iterable<Blob> = source instanceof Blob ? [source] : (source as Iterable<File>);
  const named = (file: Partial<File>): [string, Blob] => [file.webkitRelativePath || file.name || "the model", file as Blob];
  return (source instanceof Map ? [...source] : [...files].map(named)).filter(([path]) => !isResourceFork(path));
}

/** The files, with each zip replaced by what it holds. If there are other models too, a zip counts as a folder. */
async function unpacked(files: [string, Blob][], transfer: Transfer): Promise<Folder> {
  const [folder, models] = [new Map() as Folder, files.filter(([path]) => rank(path) >= 0)];
  let unzip: Remote<UnzipMethods> | undefined;
  for (const [path, blob] of files) {
    const read = async () => (allow(blob.size), blob);
    if (!((files.length === 1 || rank(path) >= 0) && (await isZip(blob)))) {
      folder.set(path, { read });
      continue;
    }
    const prefix = models.length > 1 ? `${path}/` : "";
    if (!prefix) transfer.opens?.(path, []);
    try {
      const worker = (unzip ??= startWorker<UnzipMethods>(UNZIP, transfer.signal));
      const [number, inside] = await worker("list", await read());
      const kept = inside.filter((inner) => !isResourceFork(inner));
      kept.forEach((inner) => folder.set(prefix + inner, { read: () => worker("read", number, inner), archive: path }));
    } catch (error) {
      // A damaged zip stays in the list, so that choosing it says what is wrong.
      folder.set(path, { read: () => Promise.reject(error) });
    }
  }
  return folder;
}

export async function amongFiles(source: Files, entry: string | undefined, transfer: Transfer): Promise<Located> {
  const folder = await unpacked(byPath(source), transfer);
  const paths = [...folder.keys()];
  const isPacked = (path: string) => Number(folder.get(path)!.archive !== undefined);
  const models = paths.filter((path) => rank(path) >= 0);
  models.sort((a, b) => isPacked(a) - isPacked(b) || rank(a) - rank(b) || a.localeCompare(b));
  // A single file is taken as the model whatever its name, because its first bytes decide its format.
  const entries = paths.length === 1 ? paths : models;
  if (paths.length === 0) throw new Error("the folder or archive is empty");
  if (entries.length === 0) throw new Error(`none of the ${paths.length} files is a model (.${MODEL_EXTENSIONS.join(", .")})`);
  // An `entry` that names a zip stands for the first model in it.
  const name = entry === undefined || paths.length === 1 ? entries[0] : (entries.find((path) => folder.get(path)!.archive === entry) ?? entry);
  const chosen = folder.get(name);
  transfer.opens?.(chosen?.archive ?? name, entries);
  if (!chosen) throw new Error(`there is no ${name} among these files`);

  const home = name.split("/").slice(0, -1);
  const reachable = [...folder].filter(([, { archive }]) => archive === undefined || archive === chosen.archive);
  const beside = new Map(reachable.map(([path, file]) => [relative(home, path.split("/")), file]));
  const listing = [...beside.keys()].filter((path) => !isHidden(path));
  const stem = fold(fileName(name)).replace(/\.[^.]*$/, "");
  /** Whether a file is next to the model or in a texture folder, either in the model's folder or in an ancestor of it. */
  const isSearched = (path: string) => {
    const [first, ...rest] = fold(path).split("/").filter((part) => part !== "..");
    return rest.length === 0 || first === stem || TEXTURE_FOLDER.test(first);
  };
  const read = async (stated: string) => {
    const wanted = partsOf(stated).join("/");
    const respelt = () => listing.find((path) => fold(path) === fold(wanted));
    // Files that are dropped individually have no folder in their paths, so fall back to matching the file name.
    const moved = () => listing.find((path) => fold(fileName(path)) === fold(fileName(wanted)) && isSearched(path));
    return (beside.get(wanted) ?? beside.get(respelt() ?? moved() ?? wanted))?.read();
  };
  const blob = await chosen.read();
  transfer.opens?.(name, entries);
  return { name, blob, listing, read };
}

/** `model`, with each of `extraFiles` standing in for any file of its name that the model cannot have otherwise. */
export function withExtraFiles(model: Located, extraFiles: Files): Located {
  const named = byPath(extraFiles).filter(([path]) => !isHidden(path)).map(([path, blob]) => [fileName(path), blob] as const);
  const byName = new Map(named.map(([name, blob]) => [fold(name), blob]));
  const read = async (path: string) => {
    const standIn = byName.get(fold(path.split(/[/\\]/).at(-1)!));
    if (standIn) allow(standIn.size);
    const own = await model.read(path).catch((error) => (standIn && error instanceof Refused ? undefined : Promise.reject(error)));
    return own ?? standIn;
  };
  return { ...model, listing: [...new Set([...model.listing, ...named.map(([name]) => name)])], read };
}

function relative(home: string[], path: string[]): string {
  let shared = 0;
  while (shared < home.length && home[shared] === path[shared]) shared++;
  return "../".repeat(home.length - shared) + path.slice(shared).join("/");
}
