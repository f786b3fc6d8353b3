// Decodes images with the browser's own decoders.

import { errorIn } from "./device.js";
import type { Bytes, Instance } from "./wasm.js";

/** Larger images are scaled down, because the whole model must fit in WebAssembly's 4 GiB of memory. */
const LONGEST_SIDE = 8192;
const AS_STORED: ImageBitmapOptions = { premultiplyAlpha: "none", colorSpaceConversion: "none" };
/** The size of the header before the texels, which holds the width, the height and the format as 32-bit integers. */
const HEADER_BYTES = 12;

/**
 * Decodes an image file and copies its texels into the memory of `viewer`. Returns their handle, or `undefined` if the
 * browser cannot decode the file.
 * The texels are read back from a GPU texture, because a 2D canvas premultiplies alpha and so loses the colour of
 * transparent pixels.
 */
export async function decodeImage(device: GPUDevice, encoded: Bytes, viewer: Instance): Promise<number | undefined> {
  const bitmap = await createImageBitmap(new Blob([encoded]), AS_STORED).then(fitted, () => undefined);
  if (!bitmap) return;
  const { width, height } = bitmap;
  const bytesPerRow = Math.ceil(width / 64) * 256;
  let texture!: GPUTexture;
  let buffer!: GPUBuffer;
  try {
    const error = await errorIn(device, () => {
      const usage = GPUTextureUsage.COPY_SRC | GPUTextureUsage.COPY_DST | GPUTextureUsage.RENDER_ATTACHMENT;
      texture = device.createTexture({ size: [width, height], format: "rgba8unorm", usage });
      buffer = device.createBuffer({ size: bytesPerRow * height, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
      device.queue.copyExternalImageToTexture({ source: bitmap }, { texture }, [width, height]);
      const encoder = device.createCommandEncoder();
      encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow }, [width, height]);
      device.queue.submit([encoder.finish()]);
    });
    if (error) throw new Error(`the GPU cannot take an image of ${width}x${height}: ${error.message}`);
    await buffer.mapAsync(GPUMapMode.READ);
    const rows = buffer.getMappedRange();
    return viewer.fill(HEADER_BYTES + width * height * 4, (room) => {
      room.set(new Uint8Array(new Uint32Array([width, height, 0]).buffer));
      for (let y = 0; y < height; y++) {
        room.set(new Uint8Array(rows, y * bytesPerRow, width * 4), HEADER_BYTES + y * width * 4);
      }
    });
  } finally {
    bitmap.close();
    texture?.destroy();
    buffer?.destroy();
  }
}

async function fitted(bitmap: ImageBitmap): Promise<ImageBitmap> {
  const scale = LONGEST_SIDE / Math.max(bitmap.width, bitmap.height);
  if (scale >= 1) return bitmap;
  const [resizeWidth, resizeHeight] = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.round(side * scale)));
  const smaller = await createImageBitmap(bitmap, { ...AS_STORED, resizeWidth, resizeHeight, resizeQuality: "high" });
  bitmap.close();
  return smaller;
}
