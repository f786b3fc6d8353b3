// WebGL's constants for the names of WebGPU's.

const GL = WebGL2RenderingContext;

/** The constant whose name is `name` in capitals, or is given for it in `exceptions`. */
function constant(name: string, exceptions: Record<string, string>): GLenum {
  const value = (GL as unknown as Record<string, GLenum | undefined>)[exceptions[name] ?? name.toUpperCase().replaceAll("-", "_")];
  if (value === undefined) throw new Error(`the viewer's WebGL back end lacks "${name}", which the renderer uses`);
  return value;
}

export const comparison = (name: string) => constant(name, { "less-equal": "LEQUAL", "greater-equal": "GEQUAL", "not-equal": "NOTEQUAL" });

export const addressMode = (name: string) => constant(name, { "mirror-repeat": "MIRRORED_REPEAT" });

export const filter = (name: string) => constant(name, {});

export const topology = (name: string) => constant(name, { "point-list": "POINTS", "line-list": "LINES", "triangle-list": "TRIANGLES" });

export const blendFactor = (name: string) => constant(name.replace(/(src|dst)$/, "$1-color"), {});

export const blendOperation = (name: string) => constant(name, { add: "FUNC_ADD", subtract: "FUNC_SUBTRACT", "reverse-subtract": "FUNC_REVERSE_SUBTRACT" });

/** How WebGL fetches a vertex format such as `unorm16x2`. */
export function vertexFormat(name: string): { width: number; type: GLenum; isInteger: boolean; isNormalized: boolean } {
  const [, kind, bits, width = 1] = /^([a-z]+)(\d+)(?:x(\d))?$/.exec(name)!;
  const signed = { 8: "byte", 16: "short", 32: "int" }[bits];
  const type = constant(kind === "float" ? kind : `${kind[0] === "u" ? "unsigned-" : ""}${signed}`, {});
  return { width: Number(width), type, isInteger: kind.endsWith("int"), isNormalized: kind.endsWith("norm") };
}

export interface TextureFormat {
  internal: GLenum;
  /** How texels are uploaded. A compressed format has neither. */
  layout?: GLenum;
  type?: GLenum;
}

export const TEXTURE_FORMATS: Record<string, TextureFormat | undefined> = {
  rgba8unorm: { internal: GL.RGBA8, layout: GL.RGBA, type: GL.UNSIGNED_BYTE },
  "rgba8unorm-srgb": { internal: GL.SRGB8_ALPHA8, layout: GL.RGBA, type: GL.UNSIGNED_BYTE },
  rgba16float: { internal: GL.RGBA16F, layout: GL.RGBA, type: GL.HALF_FLOAT },
  rg32uint: { internal: GL.RG32UI, layout: GL.RG_INTEGER, type: GL.UNSIGNED_INT },
  rgba32uint: { internal: GL.RGBA32UI, layout: GL.RGBA_INTEGER, type: GL.UNSIGNED_INT },
  depth32float: { internal: GL.DEPTH_COMPONENT32F, layout: GL.DEPTH_COMPONENT, type: GL.FLOAT },
  // These are the constants of the extensions.
  "bc7-rgba-unorm": { internal: 0x8e8c },
  "bc7-rgba-unorm-srgb": { internal: 0x8e8d },
  "astc-4x4-unorm": { internal: 0x93b0 },
  "astc-4x4-unorm-srgb": { internal: 0x93d0 },
  "etc2-rgba8unorm": { internal: 0x9278 },
  "etc2-rgba8unorm-srgb": { internal: 0x9279 },
};
