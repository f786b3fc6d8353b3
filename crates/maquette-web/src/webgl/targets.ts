// The two framebuffers through which everything is drawn, resolved and presented.

import { type View, sizeOf } from "./texture.js";

export class Targets {
  readonly #gl: WebGL2RenderingContext;
  readonly #drawn: WebGLFramebuffer;
  readonly #spare: WebGLFramebuffer;

  constructor(gl: WebGL2RenderingContext) {
    [this.#gl, this.#drawn, this.#spare] = [gl, gl.createFramebuffer(), gl.createFramebuffer()];
  }

  #attach(target: GLenum, attachment: GLenum, view?: View): void {
    if (view) view.texture.attach(target, attachment, view);
    else this.#gl.framebufferRenderbuffer(target, attachment, this.#gl.RENDERBUFFER, null);
  }

  drawInto(color?: View, depth?: View): void {
    const gl = this.#gl;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#drawn);
    this.#attach(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, color);
    this.#attach(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, depth);
    gl.drawBuffers([color ? gl.COLOR_ATTACHMENT0 : gl.NONE]);
    gl.disable(gl.SCISSOR_TEST);
  }

  /** Averages the samples that were just drawn into `view`. */
  resolveInto(view: View): void {
    const [gl, [width, height]] = [this.#gl, sizeOf(view)];
    gl.disable(gl.SCISSOR_TEST);
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, this.#spare);
    this.#attach(gl.DRAW_FRAMEBUFFER, gl.COLOR_ATTACHMENT0, view);
    gl.blitFramebuffer(0, 0, width, height, 0, 0, width, height, gl.COLOR_BUFFER_BIT, gl.NEAREST);
  }

  /** Copies `view` upright to the top left of the context's own canvas, whose height is `top`. */
  presentFrom(view: View, top: number): void {
    const [gl, [width, height]] = [this.#gl, sizeOf(view)];
    gl.disable(gl.SCISSOR_TEST);
    gl.bindFramebuffer(gl.READ_FRAMEBUFFER, this.#spare);
    this.#attach(gl.READ_FRAMEBUFFER, gl.COLOR_ATTACHMENT0, view);
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, null);
    gl.blitFramebuffer(0, 0, width, height, 0, top, width, top - height, gl.COLOR_BUFFER_BIT, gl.NEAREST);
  }
}
