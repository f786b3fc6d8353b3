// Plays, frames, draws and picks a loaded model, by calling the functions that `viewer/src/stage.rs` exports.

import { type Gpu, errorIn } from "./device.js";
import type { GpuObjects } from "./gpu.js";
import type { Camera, Hit, Model } from "./types.js";
import type { Instance } from "./wasm.js";

export interface Look {
  /** With 0, the model's lights are metered. */
  exposure: number;
  ground: boolean;
  /** The index of the material variant, or -1 for the default materials. */
  variant: number;
}

export class Stage {
  readonly model: Model;
  readonly defaultClip: number;
  readonly device: GPUDevice;
  readonly #viewer: Instance;
  readonly #stage: number;
  readonly #objects: GpuObjects;
  readonly #warnings: string[];

  constructor(
    viewer: Instance,
    data: number,
    { device, isSoftware, blockFormat }: Gpu,
    objects: GpuObjects,
    known: Pick<Model, "name" | "entries" | "warnings">,
  ) {
    const format = navigator.gpu.getPreferredCanvasFormat();
    const { maxTextureDimension2D, maxBufferSize } = device.limits;
    const isBgra = format === "bgra8unorm";
    this.#stage = viewer.call("stage", data, isBgra, isSoftware, blockFormat, maxTextureDimension2D, maxBufferSize);
    const { clips, defaultClip, variants, warnings } = viewer.json<Model & { defaultClip: number | null }>();
    objects.canvas.configure({ device, format, alphaMode: "premultiplied" });
    this.#viewer = viewer;
    this.#objects = objects;
    this.#warnings = [...known.warnings, ...warnings];
    this.device = device;
    this.defaultClip = defaultClip ?? -1;
    this.model = { ...known, clips, variants, warnings: this.#warnings };
  }

  #call(name: string, ...values: (number | boolean)[]): number {
    return this.#viewer.call(name, this.#stage, ...values);
  }

  /** A `clip` of -1 is the rest pose. */
  play(clip: number, fade: number, loop: boolean, backwards: boolean): void {
    this.#call("play", clip, fade, loop, backwards);
  }

  seek(seconds: number): void {
    this.#call("seek", seconds);
  }

  /** Advances the animation, and returns the new playback time in seconds. */
  advance(seconds: number, speed: number): number {
    return this.#call("advance", seconds, speed);
  }

  get hasEnded(): boolean {
    return this.#call("has_ended") !== 0;
  }

  frame(aspect: number, ground: boolean): Camera {
    this.#call("frame", aspect, ground);
    return this.#viewer.json();
  }

  /** Submits the frame synchronously. The promise rejects if the GPU reports an error for that frame. */
  async draw({ eye, target }: Camera, width: number, height: number, { exposure, ground, variant }: Look): Promise<void> {
    const error = await errorIn(this.device, () => {
      this.#call("look", ...eye, ...target);
      this.#call("draw", width, height, exposure, ground, variant);
      this.#warnings.push(...this.#viewer.json<string[]>());
    });
    if (error) throw new Error(`the GPU failed: ${error.message.split("\n")[0]}`, { cause: error });
  }

  pick({ eye, target }: Camera, x: number, y: number, width: number, height: number): Hit | null {
    this.#call("look", ...eye, ...target);
    this.#call("pick", x, y, width, height);
    return this.#viewer.json();
  }

  destroy(): void {
    this.#objects.destroy();
  }
}
