// WebGPU's samplers, on WebGL 2.

import { addressMode, comparison, filter } from "./enums.js";

export function samplerOf(gl: WebGL2RenderingContext, descriptor: Required<GPUSamplerDescriptor>): WebGLSampler {
  const { addressModeU, addressModeV, magFilter, minFilter, mipmapFilter, lodMinClamp, lodMaxClamp, compare, maxAnisotropy } = descriptor;
  const sampler = gl.createSampler();
  gl.samplerParameteri(sampler, gl.TEXTURE_WRAP_S, addressMode(addressModeU));
  gl.samplerParameteri(sampler, gl.TEXTURE_WRAP_T, addressMode(addressModeV));
  gl.samplerParameteri(sampler, gl.TEXTURE_MAG_FILTER, filter(magFilter));
  gl.samplerParameteri(sampler, gl.TEXTURE_MIN_FILTER, filter(`${minFilter}-mipmap-${mipmapFilter}`));
  gl.samplerParameterf(sampler, gl.TEXTURE_MIN_LOD, lodMinClamp);
  gl.samplerParameterf(sampler, gl.TEXTURE_MAX_LOD, lodMaxClamp);
  if (compare) {
    gl.samplerParameteri(sampler, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    gl.samplerParameteri(sampler, gl.TEXTURE_COMPARE_FUNC, comparison(compare));
  }
  const anisotropy = maxAnisotropy > 1 && gl.getExtension("EXT_texture_filter_anisotropic");
  if (anisotropy) {
    const most = gl.getParameter(anisotropy.MAX_TEXTURE_MAX_ANISOTROPY_EXT);
    gl.samplerParameterf(sampler, anisotropy.TEXTURE_MAX_ANISOTROPY_EXT, Math.min(maxAnisotropy, most));
  }
  return sampler;
}
