// The worker that runs WebAssembly modules for the page, so that reading a model never blocks that. It fetches nothing.

import { type GpuSink, Instance } from "../wasm.js";
import { decodeImage } from "./images.js";
import { reply, serve } from "./serve.js";

const decoders = new Map<string, Instance>();
let instance: Instance;

/** The page has the device, and makes each call when its message arrives. */
const passOn: GpuSink = (name, values) => {
  const copies = name === "call" ? [(values[3] = (values[3] as Uint8Array).slice()).buffer] : [];
  reply([0, [name, values]], ...copies);
};

const methods = {
  /** Starts the module that the other methods refer to. */
  open: async (module: WebAssembly.Module) => void (instance = await Instance.of(module, passOn, decoders)),
  addDecoder: async (name: string, module: WebAssembly.Module) => void decoders.set(name, await Instance.of(module)),
  addExtras: (module: WebAssembly.Module) => instance.addExtras(module),

  /** Calls an export. Each text or blob among `values` is copied into the module, which gets its handle. */
  async call(name: string, ...values: (number | boolean | string | Blob)[]): Promise<number> {
    const read = await Promise.all(values.map(async (value) => (value instanceof Blob ? new Uint8Array(await value.arrayBuffer()) : value)));
    return instance.call(name, ...read.map((value) => (typeof value === "string" || typeof value === "object" ? instance.give(value) : value)));
  },
  /** The answer of the last call. */
  json: () => instance.json<unknown>(),
  blob: () => new Blob([instance.answer]),

  /** Decodes the image file at a place in the module's memory. Returns the handle of its texels, or 0 if it is damaged. */
  decode: (at: number, size: number) => decodeImage(instance.bytes(at, size).slice(), instance),
  /** As `decode`, for a KTX2 image. */
  async transcode(at: number, size: number, module: WebAssembly.Module, blockFormat: number): Promise<number> {
    const basis = await Instance.of(module);
    try {
      basis.call("transcode", basis.give(instance.bytes(at, size)), blockFormat);
    } catch {
      return 0;
    }
    return instance.give(basis.answer);
  },

  memorySize: () => instance.memory.buffer.byteLength,
  memory: (from: number, to: number) => instance.memory.buffer.slice(from, to),
};

export type ReaderMethods = typeof methods;

serve(methods);
