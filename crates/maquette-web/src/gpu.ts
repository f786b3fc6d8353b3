// Implements the WebGPU imports of `viewer.wasm`. The Rust code that calls them is in `viewer/src/webgpu`.

import type { Instance } from "./wasm.js";

/** The WebGPU objects of one WebAssembly instance, which refers to them by integer handles. */
export class GpuObjects {
  readonly #objects: unknown[];
  readonly #free: number[] = [];

  constructor(device: GPUDevice, readonly canvas: GPUCanvasContext) {
    this.#objects = [null, device, device.queue, canvas];
  }

  /** Frees the GPU's memory now, without waiting for the garbage collector. */
  destroy(): void {
    for (const object of this.#objects.splice(0)) {
      if (object instanceof GPUBuffer || object instanceof GPUTexture) object.destroy();
    }
  }

  readonly imports = (instance: Instance) => {
    const objects = this.#objects;
    const get = <T = GPURenderPassEncoder>(number: number) => objects[number] as T;
    const revive = (key: string, value: { $object?: number; $bytes?: [number, number] } | null) => {
      // WebGPU needs null for an empty slot of a list, but undefined for an absent member of a descriptor.
      if (value === null) return isNaN(Number(key)) ? undefined : null;
      return value.$object ? objects[value.$object] : value.$bytes ? instance.bytes(...value.$bytes) : value;
    };
    return {
      call: (object: number, at: number, size: number) => {
        const [method, values] = JSON.parse(instance.text(at, size), revive);
        const made = get<Record<string, (...values: unknown[]) => unknown>>(object)[method](...values);
        if (!made) return 0;
        const number = this.#free.pop() ?? objects.length;
        objects[number] = made;
        return number;
      },
      release: (object: number) => {
        objects[object] = null;
        if (object) this.#free.push(object);
      },
      set_pipeline: (pass: number, pipeline: number) => get(pass).setPipeline(get(pipeline)),
      set_bind_group: (pass: number, index: number, group: number, at: number, count: number) => {
        const offsets = new Uint32Array(instance.bytes(at, 0).buffer, at >>> 0, count);
        get(pass).setBindGroup(index, get<GPUBindGroup>(group), offsets, 0, count);
      },
      set_index_buffer: (pass: number, buffer: number, isWide: number, offset: number, size: number) =>
        get(pass).setIndexBuffer(get(buffer), isWide ? "uint32" : "uint16", offset, size || undefined),
      set_vertex_buffer: (pass: number, slot: number, buffer: number, offset: number, size: number) =>
        get(pass).setVertexBuffer(slot, get<GPUBuffer>(buffer), offset, size || undefined),
      draw_vertices: (pass: number, count: number, instances: number, first: number, firstInstance: number) =>
        get(pass).draw(count, instances, first, firstInstance),
      draw_indexed: (pass: number, count: number, instances: number, first: number, base: number, firstInstance: number) =>
        get(pass).drawIndexed(count, instances, first, base, firstInstance),
    };
  };
}
