// Makes the WebGPU calls of `viewer.wasm`. The Rust code that asks for them is in `viewer/src/webgpu`.

import type { Gpu, Surface } from "./device.js";
import type { Bytes, GpuSink } from "./wasm.js";

/** The objects before this number are the page's, and not the model's. */
const FIRST_OWN = 4;

/** The canvas and the WebGPU objects of one model, whose module refers to them by number. */
export class GpuObjects {
  readonly canvas = document.createElement("canvas");
  readonly surface: Surface;
  readonly sink: GpuSink;
  readonly #objects: unknown[];

  constructor(readonly gpu: Gpu) {
    const objects = (this.#objects = [null, gpu.device, gpu.device.queue, (this.surface = gpu.surfaceOf(this.canvas))] as unknown[]);
    const get = <T = GPURenderPassEncoder>(number: number) => objects[number] as T;
    const calls: Record<string, (...values: never[]) => void> = {
      call(object: number, made: number, text: string, bytes: Bytes) {
        const [method, values] = JSON.parse(text, (key, value: { $object?: number; $bytes?: number } | null) => {
          // WebGPU needs null for an empty slot of a list, but undefined for an absent member of a descriptor.
          if (value === null) return isNaN(Number(key)) ? undefined : null;
          return value.$object ? objects[value.$object] : value.$bytes ? bytes : value;
        });
        const result = get<Record<string, (...values: unknown[]) => unknown>>(object)[method](...values);
        if (made) objects[made] = result;
      },
      release: (object: number) => (objects[object] = null),
      set_pipeline: (pass: number, pipeline: number) => get(pass).setPipeline(get(pipeline)),
      set_bind_group: (pass: number, index: number, group: number, offset: number) =>
        get(pass).setBindGroup(index, get<GPUBindGroup>(group), offset < 0 ? [] : [offset]),
      set_index_buffer: (pass: number, buffer: number, isWide: number, offset: number, size: number) =>
        get(pass).setIndexBuffer(get(buffer), isWide ? "uint32" : "uint16", offset, size || undefined),
      set_vertex_buffer: (pass: number, slot: number, buffer: number, offset: number, size: number) =>
        get(pass).setVertexBuffer(slot, get<GPUBuffer>(buffer), offset, size || undefined),
      draw_vertices: (pass: number, ...counts: [number]) => get(pass).draw(...counts),
      draw_indexed: (pass: number, ...counts: [number]) => get(pass).drawIndexed(...counts),
    };
    this.sink = (name, values) => calls[name](...(values as never[]));
  }

  /** Frees the GPU's memory now, without waiting for the garbage collector. */
  destroy(): void {
    this.canvas.remove();
    for (const object of this.#objects.splice(FIRST_OWN)) (object as Partial<GPUBuffer> | null)?.destroy?.();
  }
}
