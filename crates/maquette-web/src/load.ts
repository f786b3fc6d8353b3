// Loads a model. A worker takes the steps of `viewer/src/loading.rs`, between which the page fetches files for it. The
// page then takes over the worker's memory, so that it can draw and pick without waiting for messages.

import { Refused } from "./access.js";
import { NoGraphics, openGpu } from "./device.js";
import { type Located, locate, nameOf } from "./files.js";
import { GpuObjects } from "./gpu.js";
import { forEachLimited } from "./limits.js";
import { type ModuleName, compile } from "./modules.js";
import { type Reader, startReader, whileRunning } from "./remote.js";
import { type Contents, Stage } from "./stage.js";
import type { LoadOptions, ModelSource, Progress } from "./types.js";
import { Instance, NEEDS_EXTRAS } from "./wasm.js";

/** The worker's memory is copied in pieces of this size, so that the page can handle input between two of them. */
const COPIED_BYTES = 8 << 20;
const PAGE_BYTES = 1 << 16;

interface EncodedImage {
  index: number;
  name: string | null;
  at: number;
  size: number;
  isKtx: boolean;
}

export interface Watcher {
  signal: AbortSignal;
  tell(progress: Progress): void;
  /** Receives the paths of the source's models, even if the chosen one then fails. */
  list(entries: string[]): void;
}

/** A model in the course of its load. If it is not glTF, `blob` becomes the converted GLB, which a retry then reads. */
type Pending = Located & { entries: string[]; warnings: string[] };

/** Loads a model and returns its stage. The messages of the errors that it throws can be shown to the user. */
export function load(source: ModelSource, options: LoadOptions, watcher: Watcher): Promise<Stage> {
  let [name, entries] = [nameOf(source), [] as string[]];
  const download: Progress = { step: "download", done: 0, total: 0 };
  const count = (done: number, total: number) =>
    watcher.tell({ ...download, done: (download.done += done), total: (download.total += total) });
  const opens = (opened: string, all: string[]) => ((name = opened), watcher.list((entries = all)));

  return whileRunning(watcher.signal, async (signal) => {
    const gpu = await openGpu();
    const locating = locate(source, options, { signal, count, opens }).then((located): Pending => {
      const files = new Map<string, Promise<Blob | undefined>>();
      const readOnce = (path: string) => files.get(path) ?? files.set(path, located.read(path)).get(path)!;
      return { ...located, read: readOnce, entries, warnings: [] };
    });
    // Few models need `extras.wasm`, so the first attempt is without it.
    for (let withExtras = false; ; withExtras = true) {
      const objects = new GpuObjects(gpu);
      try {
        return await whileRunning(signal, async (signal) => {
          const [model, reader] = await Promise.all([locating, startReader("viewer", signal, objects.sink)]);
          return read(model, reader, objects, withExtras, { ...watcher, signal });
        });
      } catch (error) {
        objects.destroy();
        if (withExtras || (error as Error).message !== NEEDS_EXTRAS) throw error;
      }
    }
  }).catch((error: Error) => {
    throw error instanceof NoGraphics ? error : cannotShow(name, error);
  });
}

/** Makes one attempt to read `model`. */
async function read(model: Pending, reader: Reader, objects: GpuObjects, withExtras: boolean, { signal, tell }: Watcher): Promise<Stage> {
  const { gpu } = objects;
  let extras: WebAssembly.Module | undefined;
  const addExtras = async () => extras ?? reader("addExtras", (extras = await compile("extras")));
  const tellReading = () => tell({ step: "read", done: 0, total: 0 });
  if (withExtras) await addExtras();
  tellReading();
  let opened = await reader("call", "open", model.blob);
  if (!opened) {
    const { glb, warnings } = await (await import("./offer.js")).toGlb(model, signal);
    Object.assign(model, { blob: glb, warnings });
    opened = await reader("call", "open", glb);
  }

  const { files, modules } = (await reader("json")) as { files: string[]; modules: ModuleName[] };
  const absent = `it was not found${model.isOnServer ? "" : " (choose a model together with its other files, or add them now)"}`;
  const addFile = async (path: string, index: number) => {
    const file = await model.read(path).catch((error) => (error instanceof Refused ? error.message : Promise.reject(error)));
    await reader("call", file instanceof Blob ? "add_file" : "refuse_file", opened, index, file ?? absent);
  };
  const addDecoder = async (name: ModuleName) => reader("addDecoder", name, await compile(name));
  await Promise.all([forEachLimited(files, addFile), ...modules.map(addDecoder), modules.includes("draco") && addExtras()]);

  tellReading();
  const data = await reader("call", "read", opened);
  const { images, needsExtras } = (await reader("json")) as { images: EncodedImage[]; needsExtras: boolean };
  const warnings = [...model.warnings];
  let done = 0;
  const addImage = async ({ index, name, at, size, isKtx }: EncodedImage) => {
    const pixels = await (isKtx ? reader("transcode", at, size, await compile("basis"), gpu.blockFormat) : reader("decode", at, size));
    if (pixels) await reader("call", "set_image", data, index, pixels);
    else warnings.push(`images[${index}]: cannot decode ${name ?? "the image"}; materials keep their plain colour`);
    tell({ step: "images", done: ++done, total: images.length });
  };
  await Promise.all([forEachLimited(images, addImage), needsExtras && addExtras()]);

  const stage = await reader("call", "stage", data, gpu.isBgra, gpu.isSoftware, gpu.blockFormat, gpu.largestTexture, gpu.largestBuffer);
  const contents = (await reader("json")) as Contents;
  const viewer = await takeOver(reader, objects, extras);
  return new Stage(viewer, stage, objects, { ...contents, name: model.name, entries: model.entries, warnings: [...warnings, ...contents.warnings] });
}

/** An instance in the page that is in the same state as the worker's. Between two calls, that is all in its memory. */
async function takeOver(reader: Reader, { sink }: GpuObjects, extras?: WebAssembly.Module): Promise<Instance> {
  const viewer = await Instance.of(await compile("viewer"), sink);
  if (extras) await viewer.addExtras(extras);
  const size = await reader("memorySize");
  viewer.memory.grow((size - viewer.memory.buffer.byteLength) / PAGE_BYTES);
  for (let at = 0; at < size; at += COPIED_BYTES) {
    const piece = new Uint8Array(await reader("memory", at, at + COPIED_BYTES));
    viewer.bytes(at, piece.length).set(piece);
  }
  return viewer;
}

export function cannotShow(name: string, cause: Error): Error {
  return new Error(`Cannot show ${name}: ${cause.message.replace(/[^.?]$/, "$&.")}`, { cause });
}
