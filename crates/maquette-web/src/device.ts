// The one device that all viewers on a page share: WebGPU's, or else one on WebGL 2 that takes the same calls.

import type { Backend } from "./types.js";

/** The WebGPU features for compressed textures. The WebAssembly modules identify each by its index here plus 1. */
const BLOCK_FORMATS = ["texture-compression-bc", "texture-compression-astc", "texture-compression-etc2"] as const;

/** Gives the texture that a canvas shows next. */
export interface Surface {
  getCurrentTexture(): unknown;
  /** Shows that texture. WebGPU does so by itself. */
  present?(): void;
}

export interface Gpu {
  backend: Backend;
  /** It has the methods of a `GPUDevice` that `viewer/src/webgpu` calls. */
  device: { queue: object; lost: Promise<unknown> };
  isSoftware: boolean;
  /** Whether a canvas has the format `bgra8unorm`, as opposed to `rgba8unorm`. */
  isBgra: boolean;
  /** The format that Basis textures are transcoded to: an index into `BLOCK_FORMATS` plus 1, or 0 for RGBA. */
  blockFormat: number;
  largestTexture: number;
  largestBuffer: number;
  surfaceOf(canvas: HTMLCanvasElement): Surface;
  /** Runs `work` at once, and resolves to the message of the first GPU error that it causes. */
  errorIn(work: () => void): Promise<string | undefined>;
}

/** Thrown when the browser has neither WebGPU nor WebGL 2, so that no model can be shown. */
export class NoGraphics extends Error {}

let opening: Promise<Gpu> | undefined;

export function openGpu(): Promise<Gpu> {
  const forget = () => (opening = undefined);
  if (!opening) (opening = open()).then(({ device }) => device.lost).then(forget, forget);
  return opening;
}

async function open(): Promise<Gpu> {
  const webGpu = await openWebGpu().catch(() => undefined);
  if (webGpu) return webGpu;
  const gl = document.createElement("canvas").getContext("webgl2", { antialias: false, depth: false });
  if (!gl) throw new NoGraphics("Showing 3D models needs WebGPU or WebGL 2, which this browser lacks or has turned off.");
  return (await import("./webgl/open.js")).openWebGl(gl);
}

async function openWebGpu(): Promise<Gpu | undefined> {
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter) return;
  const isSoftware = adapter.info.isFallbackAdapter || adapter.info.architecture === "swiftshader";
  // Compressed textures are slow on a software rasteriser, which decodes a whole block for every texel fetch.
  const feature = BLOCK_FORMATS.find((name) => !isSoftware && adapter.features.has(name));
  const { maxBufferSize, maxTextureDimension2D } = adapter.limits;
  const device = await adapter.requestDevice({
    requiredFeatures: feature ? [feature] : [],
    requiredLimits: { maxBufferSize, maxTextureDimension2D },
  });
  const format = navigator.gpu.getPreferredCanvasFormat();
  return {
    backend: "webgpu",
    device,
    isSoftware,
    isBgra: format === "bgra8unorm",
    blockFormat: feature ? BLOCK_FORMATS.indexOf(feature) + 1 : 0,
    largestTexture: maxTextureDimension2D,
    largestBuffer: maxBufferSize,
    surfaceOf(canvas) {
      const context = canvas.getContext("webgpu")!;
      context.configure({ device, format, alphaMode: "premultiplied" });
      return context;
    },
    async errorIn(work) {
      const filters = ["validation", "out-of-memory", "internal"] as const;
      filters.forEach((filter) => device.pushErrorScope(filter));
      let errors;
      try {
        work();
      } finally {
        errors = Promise.all(filters.map(() => device.popErrorScope().catch(() => null)));
      }
      return (await errors).find((error) => error !== null)?.message;
    },
  };
}
