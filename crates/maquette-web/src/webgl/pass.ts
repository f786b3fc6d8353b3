// WebGPU's render passes, on WebGL 2. Bindings are collected, and applied when something is drawn.

import type { Buffer } from "./buffer.js";
import type { Pipeline } from "./pipeline.js";
import type { Targets } from "./targets.js";
import { type View, sizeOf } from "./texture.js";

interface BufferBinding {
  buffer: Buffer;
  offset: number;
  size?: number;
}

/** The resource at each binding. */
export type BindGroup = Record<number, BufferBinding | View | WebGLSampler>;

/** WebGPU's descriptor. An attachment has a clear value exactly if it is cleared. */
export interface PassDescriptor {
  colorAttachments: { view: View; resolveTarget?: View; clearValue?: number[] }[];
  depthStencilAttachment?: { view: View; depthClearValue?: number };
}

/** The number of vertex attributes that every context has, which is as many as the renderer uses. */
const LOCATIONS = 16;

export class Pass {
  readonly #gl: WebGL2RenderingContext;
  readonly #targets: Targets;
  readonly #descriptor: PassDescriptor;
  #pipeline!: Pipeline;
  readonly #groups: { group: BindGroup; dynamicOffset: number }[] = [];
  readonly #vertices: BufferBinding[] = [];
  #indices = { offset: 0, bytesEach: 0 };
  #areGroupsStale = true;
  #areVerticesStale = true;

  constructor(gl: WebGL2RenderingContext, targets: Targets, descriptor: PassDescriptor) {
    [this.#gl, this.#targets, this.#descriptor] = [gl, targets, descriptor];
  }

  begin(): void {
    const gl = this.#gl;
    const { colorAttachments: [color], depthStencilAttachment: depth } = this.#descriptor;
    this.#targets.drawInto(color?.view, depth?.view);
    const [width, height] = sizeOf((color ?? depth).view);
    this.setViewport(0, 0, width, height, 0, 1);
    gl.colorMask(true, true, true, true);
    gl.depthMask(true);
    if (color?.clearValue) gl[color.view.texture.format.type === gl.UNSIGNED_INT ? "clearBufferuiv" : "clearBufferfv"](gl.COLOR, 0, color.clearValue);
    if (depth?.depthClearValue !== undefined) gl.clearBufferfv(gl.DEPTH, 0, [depth.depthClearValue]);
  }

  end(): void {
    const resolveTarget = this.#descriptor.colorAttachments[0]?.resolveTarget;
    if (resolveTarget) this.#targets.resolveInto(resolveTarget);
  }

  setViewport(x: number, y: number, width: number, height: number, near: number, far: number): void {
    this.#gl.viewport(x, y, width, height);
    this.#gl.depthRange(near, far);
  }

  setScissorRect(x: number, y: number, width: number, height: number): void {
    this.#gl.enable(this.#gl.SCISSOR_TEST);
    this.#gl.scissor(x, y, width, height);
  }

  setPipeline(pipeline: Pipeline): void {
    const gl = this.#gl;
    (this.#pipeline = pipeline).apply();
    this.#areGroupsStale = this.#areVerticesStale = true;
    for (let location = 0; location < LOCATIONS; location++) {
      const attribute = pipeline.attributes.find((attribute) => attribute.location === location);
      if (!attribute) {
        gl.disableVertexAttribArray(location);
        continue;
      }
      gl.enableVertexAttribArray(location);
      gl.vertexAttribDivisor(location, Number(attribute.isInstanced));
    }
  }

  setBindGroup(index: number, group: BindGroup, [dynamicOffset = 0]: number[]): void {
    this.#groups[index] = { group, dynamicOffset };
    this.#areGroupsStale = true;
  }

  setVertexBuffer(slot: number, buffer: Buffer, offset: number): void {
    this.#vertices[slot] = { buffer, offset };
    this.#areVerticesStale = true;
  }

  setIndexBuffer(buffer: Buffer, format: GPUIndexFormat, offset: number): void {
    this.#gl.bindBuffer(this.#gl.ELEMENT_ARRAY_BUFFER, buffer.raw);
    this.#indices = { offset, bytesEach: format === "uint32" ? 4 : 2 };
  }

  draw(count: number, instances: number, first: number, firstInstance: number): void {
    this.#bind(firstInstance);
    this.#gl.drawArraysInstanced(this.#pipeline.mode, first, count, instances);
  }

  drawIndexed(count: number, instances: number, first: number, baseVertex: number, firstInstance: number): void {
    if (baseVertex) throw new Error("WebGL has no base vertex, which the renderer uses");
    const [gl, { offset, bytesEach }] = [this.#gl, this.#indices];
    this.#bind(firstInstance);
    gl.drawElementsInstanced(this.#pipeline.mode, count, bytesEach === 4 ? gl.UNSIGNED_INT : gl.UNSIGNED_SHORT, offset + first * bytesEach, instances);
  }

  #bind(firstInstance: number): void {
    const gl = this.#gl;
    if (this.#areGroupsStale) this.#bindGroups();
    // WebGL has no first instance, so the attributes of instances start further into their buffer for each draw.
    for (const { slot, location, width, type, isInteger, isNormalized, isInstanced, stride, offset } of this.#pipeline.attributes) {
      if (!isInstanced && !this.#areVerticesStale) continue;
      const start = this.#vertices[slot].offset + offset + (isInstanced ? firstInstance * stride : 0);
      gl.bindBuffer(gl.ARRAY_BUFFER, this.#vertices[slot].buffer.raw);
      if (isInteger) gl.vertexAttribIPointer(location, width, type, stride, start);
      else gl.vertexAttribPointer(location, width, type, isNormalized, stride, start);
    }
    this.#areGroupsStale = this.#areVerticesStale = false;
  }

  #bindGroups(): void {
    const [gl, groups, { blocks, units }] = [this.#gl, this.#groups, this.#pipeline.program];
    blocks.forEach(([group, binding], point) => {
      const { buffer, offset, size = buffer.size - offset } = groups[group].group[binding] as BufferBinding;
      gl.bindBufferRange(gl.UNIFORM_BUFFER, point, buffer.raw, offset + groups[group].dynamicOffset, size);
    });
    units.forEach(([[group, binding], sampler], unit) => {
      const view = groups[group].group[binding] as View;
      gl.activeTexture(gl.TEXTURE0 + unit);
      view.texture.bind(view);
      gl.bindSampler(unit, sampler && groups[sampler[0]].group[sampler[1]]);
    });
  }
}
