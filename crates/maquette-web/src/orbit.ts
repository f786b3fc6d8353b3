// A camera that orbits a target, with +Y up.

import type { Camera, Vector } from "./types.js";

/** The height of the view frustum at unit distance, for the viewer's field of view of 30 degrees. */
const HEIGHT_SEEN = 2 * Math.tan(Math.PI / 12);
/** The largest pitch. It is just short of vertical, where the view direction would be parallel to the up vector. */
const STEEPEST = Math.PI / 2 - 0.001;

export const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);
const along = (from: Vector, direction: Vector, distance: number) => from.map((at, axis) => at + direction[axis] * distance) as Vector;

/** An orbit camera. Screen offsets are fractions of the canvas height, and are positive to the right and downward. */
export class Orbit {
  #target: Vector = [0, 0, 0];
  #yaw = 0;
  #pitch = 0;
  #distance = 1;
  /** The distance when `camera` was last assigned. Zooming is limited to a range around it. */
  #home = 1;

  get camera(): Camera {
    const flat = Math.cos(this.#pitch);
    const back: Vector = [flat * Math.sin(this.#yaw), Math.sin(this.#pitch), flat * Math.cos(this.#yaw)];
    return { eye: along(this.#target, back, this.#distance), target: [...this.#target] };
  }

  set camera({ eye, target }: Camera) {
    const [x, y, z] = along(eye, target, -1);
    const distance = Math.hypot(x, y, z);
    if (!(distance > 0 && distance < Infinity)) throw new RangeError("a camera's eye and target must be two finite points");
    this.#target = [...target];
    this.#yaw = Math.atan2(x, z);
    this.#pitch = clamp(Math.asin(y / distance), -STEEPEST, STEEPEST);
    this.#distance = this.#home = distance;
  }

  turn(right: number, down: number): void {
    this.#yaw -= right * Math.PI;
    this.#pitch = clamp(this.#pitch + down * Math.PI, -STEEPEST, STEEPEST);
  }

  /** Pans, so that a point at the depth of the target follows the pointer. */
  pan(right: number, down: number): void {
    const [sin, cos, rise] = [Math.sin(this.#yaw), Math.cos(this.#yaw), Math.sin(this.#pitch)];
    const seen = HEIGHT_SEEN * this.#distance;
    this.#target = along(this.#target, [cos, 0, -sin], -right * seen);
    this.#target = along(this.#target, [-rise * sin, Math.cos(this.#pitch), -rise * cos], down * seen);
  }

  /**
   * Multiplies the distance by `factor`. The point at (`right`, `down`) from the canvas centre stays fixed on screen.
   */
  zoom(factor: number, right: number, down: number): void {
    this.pan(-right, -down);
    this.#distance = clamp(this.#distance * factor, this.#home / 1000, this.#home * 50);
    this.pan(right, down);
  }
}
