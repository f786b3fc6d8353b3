// The fallback for a browser with no WebGPU. This folder implements, on WebGL 2, as much of WebGPU as the renderer uses.
//
// It follows wgpu's own OpenGL back end. Shaders are translated by naga, and turn the picture upside down, so that rows
// are stored in WebGPU's order. Winding is therefore reversed, and a picture is turned back when it is presented.

import type { Gpu, Surface } from "../device.js";
import { compile } from "../modules.js";
import { Instance } from "../wasm.js";
import { Device } from "./device.js";
import { Programs } from "./programs.js";
import type { Texture } from "./texture.js";

/** The extensions for compressed textures, in the order of `BLOCK_FORMATS`. */
const BLOCK_EXTENSIONS = ["EXT_texture_compression_bptc", "WEBGL_compressed_texture_astc", "WEBGL_compressed_texture_etc"];
/** WebGL states no limit for buffers. This is the least that WebGPU guarantees. */
const LARGEST_BUFFER = 256 << 20;

export async function openWebGl(gl: WebGL2RenderingContext): Promise<Gpu> {
  // The viewer's module is needed next, and it is reported there if it fails.
  compile("viewer").catch(() => {});
  const device = new Device(gl, new Programs(gl, await Instance.of(await compile("glsl"))));
  // Glass and the ground draw into 16-bit floats.
  if (!gl.getExtension("EXT_color_buffer_float")) gl.getExtension("EXT_color_buffer_half_float");
  // Chromium and Safari name the adapter only through an extension, which Firefox has deprecated.
  const plain: string = gl.getParameter(gl.RENDERER);
  const unmasked = plain.startsWith("WebKit") && gl.getExtension("WEBGL_debug_renderer_info");
  const isSoftware = /swiftshader|llvmpipe|softpipe|software|basic render/i.test(unmasked ? gl.getParameter(unmasked.UNMASKED_RENDERER_WEBGL) : plain);
  return {
    backend: "webgl2",
    device,
    isSoftware,
    isBgra: false,
    blockFormat: isSoftware ? 0 : BLOCK_EXTENSIONS.findIndex((name) => gl.getExtension(name)) + 1,
    largestTexture: Math.min(gl.getParameter(gl.MAX_TEXTURE_SIZE), gl.getParameter(gl.MAX_RENDERBUFFER_SIZE)),
    largestBuffer: LARGEST_BUFFER,
    surfaceOf: (canvas) => surfaceOf(device, canvas),
    errorIn: async (work) => (work(), device.takeError()),
  };
}

/** A page may have only a few WebGL contexts, so all viewers draw with one, and each copies the result to its canvas. */
function surfaceOf(device: Device, canvas: HTMLCanvasElement): Surface {
  const [{ gl }, context] = [device, canvas.getContext("2d")!];
  let texture: Texture | undefined;
  return {
    getCurrentTexture() {
      const { width, height } = canvas;
      if (texture?.width !== width || texture.height !== height) {
        texture?.destroy();
        texture = device.createTexture({ size: [width, height, 1], format: "rgba8unorm", mipLevelCount: 1, sampleCount: 1 });
      }
      return texture;
    },
    present() {
      const [{ width, height }, shared] = [canvas, gl.canvas];
      // The shared canvas only grows, because viewers of different sizes would otherwise reallocate it for every frame.
      if (shared.width < width) shared.width = width;
      if (shared.height < height) shared.height = height;
      device.targets.presentFrom(texture!.createView(), gl.drawingBufferHeight);
      context.clearRect(0, 0, width, height);
      context.drawImage(shared, 0, 0, width, height, 0, 0, width, height);
    },
  };
}
