// Translates WGSL with `glsl.wasm`, and links the result. Models that need the same shader share its program.

import type { Instance } from "../wasm.js";

/** A bind group's index, and a binding in that group. */
export type Slot = [group: number, binding: number];

/** What `decoders/src/bin/glsl.rs` makes of one stage. */
interface Translated {
  text: string;
  blocks: [name: string, slot: Slot][];
  samplers: [name: string, texture: Slot, sampler: Slot | null][];
}

export interface Program {
  raw: WebGLProgram;
  /** The buffer for each uniform binding point. */
  blocks: Slot[];
  /** The texture and the sampler for each texture unit. */
  units: [texture: Slot, sampler: Slot | null][];
}

/** WebGL needs a fragment shader even where only depth is drawn. */
const NO_FRAGMENT: Translated = { text: "#version 300 es\nvoid main() {}", blocks: [], samplers: [] };

export class Programs {
  readonly #gl: WebGL2RenderingContext;
  readonly #translator: Instance;
  readonly #byText = new Map<string, Program>();

  constructor(gl: WebGL2RenderingContext, translator: Instance) {
    [this.#gl, this.#translator] = [gl, translator];
  }

  of(wgsl: string): Program {
    return this.#byText.get(wgsl) ?? this.#byText.set(wgsl, this.#link(wgsl)).get(wgsl)!;
  }

  #link(wgsl: string): Program {
    const gl = this.#gl;
    this.#translator.call("translate", this.#translator.give(wgsl));
    const [vertex, fragment = NO_FRAGMENT] = this.#translator.json<Translated[]>();
    const program: Program = { raw: gl.createProgram(), blocks: [], units: [] };
    // With a lost context there are no shaders. The device reports that by itself.
    if (gl.isContextLost()) return program;
    const shaders = [vertex, fragment].map(({ text }, index) => {
      const shader = gl.createShader(index ? gl.FRAGMENT_SHADER : gl.VERTEX_SHADER)!;
      gl.shaderSource(shader, text);
      gl.compileShader(shader);
      gl.attachShader(program.raw, shader);
      return shader;
    });
    gl.linkProgram(program.raw);
    if (!gl.getProgramParameter(program.raw, gl.LINK_STATUS) && !gl.isContextLost()) {
      const log = [...shaders.map((shader) => gl.getShaderInfoLog(shader)), gl.getProgramInfoLog(program.raw)].find(Boolean);
      throw new Error(`WebGL cannot compile a shader: ${log?.split("\n")[0]}`);
    }
    shaders.forEach((shader) => gl.deleteShader(shader));

    // The compiler has dropped whatever the shaders declare and do not use.
    gl.useProgram(program.raw);
    for (const [name, slot] of [...vertex.blocks, ...fragment.blocks]) {
      const block = gl.getUniformBlockIndex(program.raw, name);
      if (block !== gl.INVALID_INDEX) gl.uniformBlockBinding(program.raw, block, program.blocks.push(slot) - 1);
    }
    for (const [name, ...slots] of [...vertex.samplers, ...fragment.samplers]) {
      const location = gl.getUniformLocation(program.raw, name);
      if (location) gl.uniform1i(location, program.units.push(slots) - 1);
    }
    return program;
  }
}
