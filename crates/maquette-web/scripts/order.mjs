// Orders a module's functions so that similar ones are adjacent. gzip looks back only 32 KB, so that
// saves a twentieth of the download.

import { CODE, open } from "./binary.mjs";

/** Two functions are alike as far as they share runs of this many bytes. */
const RUN_BYTES = 5;
/** A run that more functions than this have says nothing about them. */
const MOST_HOLDERS = 200;
/** A function's weight in choosing the next one falls by a factor of e over this many bytes. */
const MEMORY_BYTES = 14000;

/** The indices of the functions that `wasm` defines, in their new order. */
export function likeWithLike(wasm) {
  const bodies = open(wasm, CODE).list((code) => code.sized());
  const runsOf = (body) => new Set(Array.from({ length: body.length - RUN_BYTES }, (_, at) => body.readUIntLE(at, RUN_BYTES)));
  const [runs, holders] = [bodies.map(runsOf), new Map()];
  runs.forEach((own, index) => own.forEach((run) => (holders.get(run) ?? holders.set(run, []).get(run)).push(index)));

  const [order, left, pull] = [[], new Set(bodies.keys()), new Float64Array(bodies.length)];
  // The pull for each of its runs, with a few added so that the smallest functions do not always win.
  const appeal = (index) => pull[index] / (runs[index].size + 80);
  while (left.size) {
    const next = [...left].reduce((best, index) => (appeal(index) > appeal(best) ? index : best));
    order.push(next);
    left.delete(next);
    const fading = Math.exp(-bodies[next].length / MEMORY_BYTES);
    for (const index of left) pull[index] *= fading;
    for (const run of runs[next]) {
      const sharers = holders.get(run);
      if (sharers.length < MOST_HOLDERS) sharers.forEach((index) => (pull[index] += 1 / sharers.length));
    }
  }
  return order;
}
