// Decodes images with the browser's own decoders.

import type { Bytes, Instance } from "../wasm.js";

/** Larger images are scaled down, because the whole model must fit in WebAssembly's 4 GiB of memory. */
const LONGEST_SIDE = 8192;
const AS_STORED: ImageBitmapOptions = { premultiplyAlpha: "none", colorSpaceConversion: "none" };
/** The size of the header before the texels, which holds the width, the height and the format as 32-bit integers. */
const HEADER_BYTES = 12;
const JPEG_MAGIC = 0xff;

let context: WebGL2RenderingContext | null | undefined;

/**
 * Decodes an image file and copies its texels into the memory of `viewer`. Returns their handle, or 0 if the browser
 * cannot decode the file.
 * An image that may have alpha is read back through WebGL, because a 2D canvas premultiplies alpha and so loses the
 * colour of transparent pixels.
 */
export async function decodeImage(encoded: Bytes, viewer: Instance): Promise<number> {
  const decoding = createImageBitmap(new Blob([encoded]), AS_STORED).catch(() => undefined);
  const gl = encoded[0] === JPEG_MAGIC ? null : (context ??= new OffscreenCanvas(1, 1).getContext("webgl2"));
  const whole = await decoding;
  if (!whole) return 0;
  const bitmap = await fitted(whole, Math.min(LONGEST_SIDE, gl?.getParameter(gl.MAX_TEXTURE_SIZE) ?? Infinity));
  const { width, height } = bitmap;
  const handle = viewer.fill(HEADER_BYTES + width * height * 4, (room) => {
    room.set(new Uint8Array(new Uint32Array([width, height, 0]).buffer));
    if (gl) return readThroughWebGl(gl, bitmap, room.subarray(HEADER_BYTES));
    const flat = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })!;
    flat.drawImage(bitmap, 0, 0);
    room.set(flat.getImageData(0, 0, width, height).data, HEADER_BYTES);
  });
  bitmap.close();
  return handle;
}

function readThroughWebGl(gl: WebGL2RenderingContext, bitmap: ImageBitmap, texels: Bytes): void {
  const [texture, { width, height }] = [gl.createTexture(), bitmap];
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, texels);
  gl.deleteTexture(texture);
  if (gl.getError()) throw new Error(`the GPU cannot take an image of ${width}x${height}`);
}

async function fitted(bitmap: ImageBitmap, longestSide: number): Promise<ImageBitmap> {
  const scale = longestSide / Math.max(bitmap.width, bitmap.height);
  if (scale >= 1) return bitmap;
  const [resizeWidth, resizeHeight] = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.round(side * scale)));
  const smaller = await createImageBitmap(bitmap, { ...AS_STORED, resizeWidth, resizeHeight, resizeQuality: "high" });
  bitmap.close();
  return smaller;
}
