// Loads a model by calling the synchronous steps in `viewer/src/loading.rs`. Between those steps, it fetches files and
// decodes images asynchronously.

import { Refused } from "./access.js";
import { type Gpu, NoWebGpu, openGpu } from "./device.js";
import { type Located, locate, nameOf, unpack } from "./files.js";
import { GpuObjects } from "./gpu.js";
import { decodeImage } from "./images.js";
import { Stage } from "./stage.js";
import type { LoadOptions, ModelSource, Progress } from "./types.js";
import { type Bytes, Instance, type ModuleName, NeedsExtras, compile } from "./wasm.js";

const MAX_CONCURRENT = 6;
const KTX_MAGIC = 0xab;

interface Outline {
  files: string[];
  modules: ModuleName[];
}

interface EncodedImage {
  index: number;
  name: string | null;
  at: number;
  size: number;
}

export interface Watcher {
  signal: AbortSignal;
  tell(progress: Progress): void;
}

/** Loads a model and returns its stage. The messages of the errors that it throws can be shown to the user. */
export async function load(source: ModelSource, options: LoadOptions, canvas: HTMLCanvasElement, watcher: Watcher) {
  let name = nameOf(source);
  const download: Progress = { step: "download", done: 0, total: 0 };
  const count = (done: number, total: number) =>
    watcher.tell({ ...download, done: (download.done += done), total: (download.total += total) });
  try {
    const gpu = await openGpu();
    const [file] = await Promise.all([locate(source, options, { ...watcher, count }), compile("viewer")]);
    name = file.name;
    const located = await unpack(file, options.entry);
    name = located.name;
    return await readWithRetry(located, gpu, canvas.getContext("webgpu")!, watcher);
  } catch (error) {
    watcher.signal.throwIfAborted();
    if (error instanceof NoWebGpu) throw error;
    throw cannotShow(name, error as Error);
  }
}

/** Reads the model without `extras.wasm`, which few models need, and starts again with it if that proves necessary. */
async function readWithRetry(located: Located, gpu: Gpu, context: GPUCanvasContext, watcher: Watcher): Promise<Stage> {
  const files = new Map<string, Promise<Bytes | undefined>>();
  const readOnce = (path: string) => files.get(path) ?? files.set(path, located.read(path)).get(path)!;
  const model = { ...located, read: readOnce, warnings: [] };
  for (let withExtras = false; ; withExtras = true) {
    const objects = new GpuObjects(gpu.device, context);
    try {
      return await read(model, withExtras, gpu, objects, watcher);
    } catch (error) {
      objects.destroy();
      if (withExtras || !(error instanceof NeedsExtras)) throw error;
    }
  }
}

/**
 * Makes one attempt to read `model`. If it is not glTF, its bytes are replaced with the converted GLB, so that a retry
 * does not convert it again.
 */
async function read(model: Located & { warnings: string[] }, withExtras: boolean, gpu: Gpu, objects: GpuObjects, watcher: Watcher) {
  const viewer = await Instance.of("viewer", objects.imports);
  if (withExtras) await viewer.addExtras();
  let opened = viewer.call("open", viewer.give(model.bytes));
  if (!opened) {
    watcher.tell({ step: "read", done: 0, total: 0 });
    const { glb, warnings } = await (await import("./convert.js")).toGlb(model);
    Object.assign(model, { bytes: glb, warnings });
    opened = viewer.call("open", viewer.give(glb));
  }
  const { files, modules } = viewer.json<Outline>();
  const addDecoder = async (name: ModuleName) => viewer.decoders.set(name, await Instance.of(name));
  const addFile = async (path: string, index: number) => {
    const file = await model.read(path).catch((error) => (error instanceof Refused ? error : Promise.reject(error)));
    if (file instanceof Refused) viewer.call("refuse_file", opened, index, viewer.give(file.message));
    else if (file) viewer.call("add_file", opened, index, viewer.give(file));
  };
  await Promise.all([forEachLimited(files, watcher, addFile), ...modules.map(addDecoder), modules.includes("draco") && viewer.addExtras()]);

  watcher.tell({ step: "read", done: 0, total: 0 });
  watcher.signal.throwIfAborted();
  const data = viewer.call("read", opened);
  const { images, needsExtras } = viewer.json<{ images: EncodedImage[]; needsExtras: boolean }>();
  const warnings = [...model.warnings];
  let done = 0;
  const addImage = async ({ index, name, at, size }: EncodedImage) => {
    const encoded = viewer.bytes(at, size).slice();
    const decoding = encoded[0] === KTX_MAGIC ? transcode(gpu, encoded, viewer) : decodeImage(gpu.device, encoded, viewer);
    const pixels = await decoding;
    if (pixels) viewer.call("set_image", data, index, pixels);
    else warnings.push(`images[${index}]: cannot decode ${name ?? "the image"}; materials keep their plain colour`);
    watcher.tell({ step: "images", done: ++done, total: images.length });
  };
  await Promise.all([forEachLimited(images, watcher, addImage), needsExtras && viewer.addExtras()]);
  watcher.signal.throwIfAborted();
  return new Stage(viewer, data, gpu, objects, { name: model.name, entries: model.entries, warnings });
}

/** Transcodes a KTX2 image with `basis.wasm`. The result is the same as that of {@link decodeImage}. */
async function transcode(gpu: Gpu, encoded: Bytes, viewer: Instance): Promise<number | undefined> {
  const basis = await Instance.of("basis");
  try {
    basis.call("transcode", basis.give(encoded), gpu.blockFormat);
  } catch {
    return;
  }
  return viewer.give(basis.answer);
}

/** Runs `work` on at most `MAX_CONCURRENT` items at a time, which limits concurrent requests and memory use. */
function forEachLimited<T>(items: T[], { signal }: Watcher, work: (item: T, index: number) => Promise<void>) {
  const waiting = items.entries();
  const take = async () => {
    for (const [index, item] of waiting) {
      signal.throwIfAborted();
      await work(item, index);
    }
  };
  return Promise.all(Array.from({ length: MAX_CONCURRENT }, take));
}

export function cannotShow(name: string, cause: Error): Error {
  return new Error(`Cannot show ${name}: ${cause.message.replace(/[^.?]$/, "$&.")}`, { cause });
}
