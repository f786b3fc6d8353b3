// A loaded model and its canvas. Playback, the camera and drawing are in `viewer/src`, and this is the way to them.

import type { Gpu } from "./device.js";
import type { GpuObjects } from "./gpu.js";
import { compile } from "./modules.js";
import type { Camera, Hit, Model, Vector } from "./types.js";
import type { Bytes, Instance } from "./wasm.js";

const MAX_PIXEL_RATIO = 2;
/** If the default scene is empty, this many others are looked at. */
const MAX_SCENES_TRIED = 64;

/** The module's functions, with the arguments that follow the stage. An index of -1 stands for none. */
interface Exports {
  choose: [clip: number, fadeSeconds: number, speed: number];
  play: [speed: number, loops: boolean];
  pause: [];
  seek: [seconds: number];
  advance: [seconds: number, speed: number];
  is_playing: [];
  is_moving: [];
  frame: [resets: boolean, aspect: number, covered: number, hasGround: boolean, spins: boolean];
  camera: [];
  look: [...eye: Vector, ...target: Vector];
  spin: [radians: number];
  turn: [right: number, up: number];
  pan: [right: number, up: number];
  zoom: [right: number, up: number, factor: number];
  pick: [x: number, y: number, width: number, height: number, highlights: boolean];
  clear_highlight: [];
  set_camera: [index: number];
  set_scene: [index: number];
  set_environment: [packed: number];
  draw: [width: number, height: number, ...Look];
}

/** With an `exposure` of 0, the model's lights are metered. */
type Look = [exposure: number, hasGround: boolean, hasSkybox: boolean, variant: number];

/** What the module says of its model. */
export type Contents = Model & { warnings: string[]; defaultClip: number | null; isSkeleton: boolean };

export class Stage {
  readonly model: Model;
  readonly defaultClip: number;
  readonly canvas: HTMLCanvasElement;
  readonly gpu: Gpu;
  /** What a visitor should be told about the default scene, if anything. */
  readonly remark?: string;
  readonly #viewer: Instance;
  readonly #stage: number;
  readonly #objects: GpuObjects;
  readonly #warnings: string[];

  constructor(viewer: Instance, stage: number, objects: GpuObjects, { defaultClip, isSkeleton, ...model }: Contents) {
    [this.#viewer, this.#stage, this.#objects, this.#warnings] = [viewer, stage, objects, model.warnings];
    [this.canvas, this.gpu, this.defaultClip] = [objects.canvas, objects.gpu, defaultClip ?? -1];
    const isFilled = (index: number) => this.call("set_scene", index);
    const other = isFilled(model.defaultScene) ? -1 : model.scenes.slice(0, MAX_SCENES_TRIED).findIndex((_, index) => isFilled(index));
    this.model = other < 0 ? model : { ...model, defaultScene: other };
    if (isSkeleton) this.remark = "This file has no mesh, so its skeleton is shown.";
    if (other >= 0) this.remark = "The file's default scene is empty, so another is shown.";
  }

  call<Name extends keyof Exports>(name: Name, ...values: Exports[Name]): number {
    return this.#viewer.call(name, this.#stage, ...values);
  }

  get camera(): Camera {
    this.call("camera");
    return this.#viewer.json();
  }

  pick(...values: Exports["pick"]): Hit | null {
    this.call("pick", ...values);
    return this.#viewer.json();
  }

  /** Prepares to light the model with the panorama at `address`, or with the studio, and returns what then does so. */
  async prepareEnvironment(address: string | null): Promise<() => void> {
    let packed: Bytes | undefined;
    if (address) {
      const [{ prefiltered }, extras] = await Promise.all([import("./environment.js"), compile("extras")]);
      [packed] = await Promise.all([prefiltered(address), this.#viewer.addExtras(extras)]);
    }
    return () => this.call("set_environment", packed ? this.#viewer.give(packed) : 0);
  }

  /** Submits a frame of this size in CSS pixels synchronously. The promise rejects if the GPU reports an error for it. */
  async draw(sides: number[], ...look: Look): Promise<void> {
    const { canvas, gpu } = this;
    const scale = Math.min(devicePixelRatio, MAX_PIXEL_RATIO, gpu.largestTexture / Math.max(...sides));
    const [width, height] = sides.map((side) => Math.max(Math.round(side * scale), 1));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const error = await gpu.errorIn(() => {
      this.call("draw", width, height, ...look);
      this.#warnings.push(...this.#viewer.json<string[]>());
      this.#objects.surface.present?.();
    });
    if (error) throw new Error(`the GPU failed: ${error.split("\n")[0]}`);
  }

  destroy(): void {
    this.#objects.destroy();
  }
}
