// WebGPU's device and queue, on WebGL 2.

import type { Bytes } from "../wasm.js";
import { Buffer } from "./buffer.js";
import { type BindGroup, Pass, type PassDescriptor } from "./pass.js";
import { Pipeline, type PipelineDescriptor } from "./pipeline.js";
import type { Programs } from "./programs.js";
import { samplerOf } from "./sampler.js";
import { Targets } from "./targets.js";
import { Texture, type TextureDescriptor } from "./texture.js";

/** Commands run when they are submitted, because the uploads that are queued until then must come first. */
type Commands = (() => void)[];

export class Device {
  readonly lost: Promise<unknown>;
  readonly targets: Targets;
  readonly queue = {
    writeBuffer: (buffer: Buffer, offset: number, bytes: Bytes) => buffer.write(offset, bytes),
    writeTexture: (to: { texture: Texture; mipLevel: number; origin: number[] }, bytes: Bytes, _layout: unknown, size: number[]) =>
      to.texture.write(to.mipLevel, to.origin, size, bytes),
    submit: (buffers: Commands[]) => buffers.flat().forEach((command) => command()),
  };
  readonly #programs: Programs;
  /** Whether an object was made since the last look for errors. */
  #hasNewObjects = false;

  constructor(readonly gl: WebGL2RenderingContext, programs: Programs) {
    this.lost = new Promise((resolve) => gl.canvas.addEventListener("webglcontextlost", resolve));
    this.targets = new Targets(gl);
    this.#programs = programs;
  }

  /** The message of an error since the last call. Asking stalls the GPU, so it asks only after objects were made. */
  takeError(): string | undefined {
    const { gl } = this;
    const code = this.#hasNewObjects ? gl.getError() : gl.NO_ERROR;
    this.#hasNewObjects = false;
    if (code === gl.NO_ERROR || gl.isContextLost()) return;
    while (gl.getError() !== gl.NO_ERROR);
    return code === gl.OUT_OF_MEMORY ? "it ran out of memory" : `WebGL reported error 0x${code.toString(16)}`;
  }

  #made<T>(object: T): T {
    this.#hasNewObjects = true;
    return object;
  }

  createBuffer({ size, usage }: GPUBufferDescriptor): Buffer {
    return this.#made(new Buffer(this.gl, size, usage));
  }

  createTexture(descriptor: TextureDescriptor): Texture {
    return this.#made(new Texture(this.gl, descriptor));
  }

  createSampler(descriptor: Required<GPUSamplerDescriptor>): WebGLSampler {
    return samplerOf(this.gl, descriptor);
  }

  createShaderModule({ code }: GPUShaderModuleDescriptor): string {
    return code;
  }

  /** A program says itself what it binds, so layouts hold nothing. */
  createBindGroupLayout(): object {
    return {};
  }

  createPipelineLayout(): object {
    return {};
  }

  createBindGroup({ entries }: { entries: { binding: number; resource: BindGroup[number] }[] }): BindGroup {
    return Object.fromEntries(entries.map(({ binding, resource }) => [binding, resource]));
  }

  createRenderPipeline(descriptor: PipelineDescriptor): Pipeline {
    return this.#made(new Pipeline(this.gl, this.#programs.of(descriptor.vertex.module), descriptor));
  }

  createCommandEncoder() {
    const commands: Commands = [];
    return {
      beginRenderPass: (descriptor: PassDescriptor) => recorded(new Pass(this.gl, this.targets, descriptor), commands),
      finish: () => commands,
    };
  }
}

/** An object with the methods of `pass`, each of which only adds its call to `commands`. */
function recorded(pass: Pass, commands: Commands): object {
  commands.push(() => pass.begin());
  const methods = pass as unknown as Record<string, ((...values: unknown[]) => void) | undefined>;
  const record = (name: string) => (...values: unknown[]) => void commands.push(() => methods[name]!(...values));
  return new Proxy({}, { get: (_, name: string) => methods[name] && record(name) });
}
