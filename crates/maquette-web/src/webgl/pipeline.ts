// WebGPU's render pipelines, on WebGL 2: a program, and the fixed state to set along with it.

import { blendFactor, blendOperation, comparison, topology, vertexFormat } from "./enums.js";
import type { Program } from "./programs.js";

type BlendComponent = Required<GPUBlendComponent>;

/** WebGPU's descriptor, as `viewer/src/webgpu/descriptors.rs` fills it in. A shader module is its text. */
export interface PipelineDescriptor {
  vertex: { module: string; buffers: ({ arrayStride: number; stepMode: string; attributes: GPUVertexAttribute[] } | null)[] };
  primitive: { topology: string; frontFace: string; cullMode?: string };
  depthStencil?: { depthWriteEnabled?: boolean; depthCompare?: string; depthBias: number; depthBiasSlopeScale: number };
  multisample: { alphaToCoverageEnabled: boolean };
  fragment?: { targets: { blend?: { color: BlendComponent; alpha: BlendComponent }; writeMask: number }[] };
}

export type Attribute = ReturnType<typeof vertexFormat> & { slot: number; location: number; offset: number; stride: number; isInstanced: boolean };

export class Pipeline {
  readonly mode: GLenum;
  readonly attributes: Attribute[];
  /** The calls that set the state, with their constants already looked up. */
  readonly #settings: (() => void)[] = [];

  constructor(gl: WebGL2RenderingContext, readonly program: Program, { vertex, primitive, depthStencil, multisample, fragment }: PipelineDescriptor) {
    this.mode = topology(primitive.topology);
    this.attributes = vertex.buffers.flatMap((buffer, slot) =>
      (buffer?.attributes ?? []).map(({ format, offset, shaderLocation: location }) => {
        return { ...vertexFormat(format), slot, location, offset, stride: buffer!.arrayStride, isInstanced: buffer!.stepMode === "instance" };
      }),
    );
    const set = <Values extends unknown[]>(method: (...values: Values) => void, ...values: Values) =>
      this.#settings.push(() => method.apply(gl, values));
    const turn = (capability: GLenum, isOn: unknown) => set(isOn ? gl.enable : gl.disable, capability);

    set(gl.useProgram, program.raw);
    // The picture is upside down, which reverses the winding.
    set(gl.frontFace, primitive.frontFace === "cw" ? gl.CCW : gl.CW);
    turn(gl.CULL_FACE, primitive.cullMode);
    set(gl.cullFace, primitive.cullMode === "front" ? gl.FRONT : gl.BACK);
    turn(gl.SAMPLE_ALPHA_TO_COVERAGE, multisample.alphaToCoverageEnabled);

    const { depthWriteEnabled = false, depthCompare = "always", depthBias = 0, depthBiasSlopeScale = 0 } = depthStencil ?? {};
    turn(gl.DEPTH_TEST, depthStencil);
    set(gl.depthFunc, comparison(depthCompare));
    set(gl.depthMask, depthWriteEnabled);
    turn(gl.POLYGON_OFFSET_FILL, depthBias || depthBiasSlopeScale);
    set(gl.polygonOffset, depthBiasSlopeScale, depthBias);

    const { blend, writeMask = 0 } = fragment?.targets[0] ?? {};
    set(gl.colorMask, (writeMask & 1) > 0, (writeMask & 2) > 0, (writeMask & 4) > 0, (writeMask & 8) > 0);
    turn(gl.BLEND, blend);
    if (!blend) return;
    const { color, alpha } = blend;
    set(gl.blendEquationSeparate, blendOperation(color.operation), blendOperation(alpha.operation));
    set(gl.blendFuncSeparate, blendFactor(color.srcFactor), blendFactor(color.dstFactor), blendFactor(alpha.srcFactor), blendFactor(alpha.dstFactor));
  }

  apply(): void {
    this.#settings.forEach((setting) => setting());
  }
}
