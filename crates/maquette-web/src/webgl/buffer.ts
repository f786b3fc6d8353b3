// WebGPU's buffers, on WebGL 2.

import type { Bytes } from "../wasm.js";

/** `GPUBufferUsage.INDEX`, which a browser with no WebGPU does not define. */
const INDEX_USAGE = 0x10;

export class Buffer {
  readonly raw: WebGLBuffer;
  readonly #gl: WebGL2RenderingContext;
  /** WebGL never lets a buffer of indices be bound as anything else, nor the other way round. */
  readonly #target: GLenum;

  constructor(gl: WebGL2RenderingContext, readonly size: number, usage: number) {
    [this.#gl, this.raw, this.#target] = [gl, gl.createBuffer(), usage & INDEX_USAGE ? gl.ELEMENT_ARRAY_BUFFER : gl.ARRAY_BUFFER];
    gl.bindBuffer(this.#target, this.raw);
    gl.bufferData(this.#target, size, gl.STATIC_DRAW);
  }

  write(offset: number, bytes: Bytes): void {
    this.#gl.bindBuffer(this.#target, this.raw);
    this.#gl.bufferSubData(this.#target, offset, bytes);
  }

  destroy(): void {
    this.#gl.deleteBuffer(this.raw);
  }
}
