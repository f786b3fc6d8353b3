// The one WebGPU device that all viewers on a page share.

/** The WebGPU features for compressed textures. The WebAssembly modules identify each by its index here plus 1. */
const BLOCK_FORMATS = ["texture-compression-bc", "texture-compression-astc", "texture-compression-etc2"] as const;

export interface Gpu {
  device: GPUDevice;
  isSoftware: boolean;
  /** The format that Basis textures are transcoded to: an index into `BLOCK_FORMATS` plus 1, or 0 for RGBA. */
  blockFormat: number;
}

/** Thrown when WebGPU is unavailable, so that no model can be shown. */
export class NoWebGpu extends Error {}

let opening: Promise<Gpu> | undefined;

export function openGpu(): Promise<Gpu> {
  const forget = () => (opening = undefined);
  if (!opening) (opening = open()).then(({ device }) => device.lost).then(forget, forget);
  return opening;
}

async function open(): Promise<Gpu> {
  if (!isSecureContext) throw new NoWebGpu("Showing 3D models needs WebGPU, which browsers allow only over HTTPS or on localhost.");
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter) throw new NoWebGpu("Showing 3D models needs WebGPU, which this browser lacks or has turned off.");
  const isSoftware = adapter.info.isFallbackAdapter || adapter.info.architecture === "swiftshader";
  // Compressed textures are slow on a software rasteriser, which decodes a whole block for every texel fetch.
  const feature = BLOCK_FORMATS.find((name) => !isSoftware && adapter.features.has(name));
  const { maxBufferSize, maxTextureDimension2D } = adapter.limits;
  const device = await adapter.requestDevice({
    requiredFeatures: feature ? [feature] : [],
    requiredLimits: { maxBufferSize, maxTextureDimension2D },
  });
  return { device, isSoftware, blockFormat: feature ? BLOCK_FORMATS.indexOf(feature) + 1 : 0 };
}

/** Runs `work`, and returns the first GPU error that it causes. */
export async function errorIn(device: GPUDevice, work: () => void): Promise<GPUError | undefined> {
  const filters = ["validation", "out-of-memory", "internal"] as const;
  filters.forEach((filter) => device.pushErrorScope(filter));
  let errors;
  try {
    work();
  } finally {
    errors = Promise.all(filters.map(() => device.popErrorScope().catch(() => null)));
  }
  return (await errors).find((error) => error !== null);
}
