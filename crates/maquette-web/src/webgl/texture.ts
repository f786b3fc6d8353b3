// WebGPU's textures and their views, on WebGL 2.

import type { Bytes } from "../wasm.js";
import { TEXTURE_FORMATS, type TextureFormat } from "./enums.js";

export interface TextureDescriptor {
  size: number[];
  format: string;
  mipLevelCount: number;
  sampleCount: number;
}

/** WebGL has no views, so the levels are set on the texture whenever it is bound. */
export interface View {
  texture: Texture;
  firstLevel: number;
  lastLevel: number;
  layer: number;
}

export class Texture {
  readonly width: number;
  readonly height: number;
  readonly format: TextureFormat;
  readonly #gl: WebGL2RenderingContext;
  readonly #levelCount: number;
  readonly #target: GLenum;
  /** A multisampled texture is never sampled, so it is a renderbuffer. */
  readonly #renderbuffer: WebGLRenderbuffer | null = null;
  readonly #texture: WebGLTexture | null = null;
  #boundLevels?: string;

  constructor(gl: WebGL2RenderingContext, { size: [width, height, layers], format: name, mipLevelCount, sampleCount }: TextureDescriptor) {
    const format = TEXTURE_FORMATS[name];
    if (!format) throw new Error(`the viewer's WebGL back end lacks the format ${name}`);
    [this.#gl, this.width, this.height, this.format, this.#levelCount] = [gl, width, height, format, mipLevelCount];
    const target = (this.#target = layers > 1 ? gl.TEXTURE_2D_ARRAY : gl.TEXTURE_2D);
    if (sampleCount > 1) {
      gl.bindRenderbuffer(gl.RENDERBUFFER, (this.#renderbuffer = gl.createRenderbuffer()));
      gl.renderbufferStorageMultisample(gl.RENDERBUFFER, sampleCount, format.internal, width, height);
      return;
    }
    gl.bindTexture(target, (this.#texture = gl.createTexture()));
    if (layers > 1) gl.texStorage3D(target, mipLevelCount, format.internal, width, height, layers);
    else gl.texStorage2D(target, mipLevelCount, format.internal, width, height);
    // A table of integers is read with no sampler, and would count as incomplete with the default filters.
    gl.texParameteri(target, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(target, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
  }

  createView({ baseMipLevel = 0, mipLevelCount, baseArrayLayer = 0 }: GPUTextureViewDescriptor = {}): View {
    const lastLevel = (mipLevelCount ? baseMipLevel + mipLevelCount : this.#levelCount) - 1;
    return { texture: this, firstLevel: baseMipLevel, lastLevel, layer: baseArrayLayer };
  }

  /** Writes whole rows, with no padding between them. */
  write(level: number, [x, y]: number[], [width, height]: number[], bytes: Bytes): void {
    const [gl, { internal, layout, type }] = [this.#gl, this.format];
    gl.bindTexture(gl.TEXTURE_2D, this.#texture);
    if (layout && type) {
      const Numbers = type === gl.UNSIGNED_BYTE ? Uint8Array : type === gl.HALF_FLOAT ? Uint16Array : Uint32Array;
      const texels = new Numbers(bytes.buffer, bytes.byteOffset, bytes.length / Numbers.BYTES_PER_ELEMENT);
      return gl.texSubImage2D(gl.TEXTURE_2D, level, x, y, width, height, layout, type, texels);
    }
    // WebGPU counts whole blocks, even where they reach beyond a small level.
    const [levelWidth, levelHeight] = [this.width, this.height].map((side) => Math.max(side >> level, 1));
    gl.compressedTexSubImage2D(gl.TEXTURE_2D, level, x, y, Math.min(width, levelWidth - x), Math.min(height, levelHeight - y), internal, bytes);
  }

  /** Binds the levels of `view` to the active texture unit. */
  bind({ firstLevel, lastLevel }: View): void {
    const [gl, levels] = [this.#gl, `${firstLevel}-${lastLevel}`];
    gl.bindTexture(this.#target, this.#texture);
    if (this.#boundLevels === levels) return;
    this.#boundLevels = levels;
    gl.texParameteri(this.#target, gl.TEXTURE_BASE_LEVEL, firstLevel);
    gl.texParameteri(this.#target, gl.TEXTURE_MAX_LEVEL, lastLevel);
  }

  /** Attaches the first level of `view` to the framebuffer that is bound to `target`. */
  attach(target: GLenum, attachment: GLenum, { firstLevel, layer }: View): void {
    const gl = this.#gl;
    if (this.#renderbuffer) gl.framebufferRenderbuffer(target, attachment, gl.RENDERBUFFER, this.#renderbuffer);
    else if (this.#target === gl.TEXTURE_2D) gl.framebufferTexture2D(target, attachment, gl.TEXTURE_2D, this.#texture, firstLevel);
    else gl.framebufferTextureLayer(target, attachment, this.#texture, firstLevel, layer);
  }

  destroy(): void {
    this.#gl.deleteTexture(this.#texture);
    this.#gl.deleteRenderbuffer(this.#renderbuffer);
  }
}

export const sizeOf = ({ texture, firstLevel }: View) => [texture.width, texture.height].map((side) => Math.max(side >> firstLevel, 1));
