// Converts and checks models, with the modules that read a whole model from the files that they are offered. The Rust
// side is `host/src/offered.rs`.

import { Refused } from "./access.js";
import { type Located, fileName, locate } from "./files.js";
import { isSought } from "./kinds.js";
import { MAX_BYTES, forEachLimited } from "./limits.js";
import { type Reader, startReader, whileRunning } from "./remote.js";
import type { Finding, LoadOptions, ModelSource } from "./types.js";

/** The most files to ask a server for in vain, so that one model cannot cause a flood of requests. */
const MAX_MISSES = 400;
/** An OBJ names material libraries, which name images. */
const MAX_ROUNDS = 2;

/** Converts an FBX, OBJ, STL, PLY, BVH or `.maq` file to a GLB. */
export function toGlb(model: Located, signal: AbortSignal): Promise<{ glb: Blob; warnings: string[] }> {
  return whileRunning(signal, async (signal) => {
    const fbx = await startReader("fbx", signal);
    const warnings = await run<string[]>(fbx, model, !model.isOnServer);
    await fbx("call", "glb");
    return { glb: await fbx("blob"), warnings };
  });
}

export function check(source: ModelSource, options: LoadOptions): Promise<Finding[]> {
  return whileRunning(undefined, async (signal) => {
    const [model, checker] = await Promise.all([locate(source, options, { signal }), startReader("check", signal)]);
    // A glTF's paths are reliable, so it is given only the files that it asks for.
    const isGltf = /^(glTF|\s*\{)/.test(await model.blob.slice(0, 64).text());
    return run<Finding[]>(checker, isGltf ? { ...model, listing: [] } : model, !model.isOnServer && !isGltf);
  });
}

/**
 * Runs the module on `model`. Paths in most formats are unreliable, so the module gets every listed file that it may
 * use, and searches among them. Unless the listing is complete, each run reports which files to read for the next.
 */
async function run<Result>(reader: Reader, model: Located, isListingComplete: boolean): Promise<Result> {
  const offered = await reader("call", "begin");
  let [bytes, changes, misses] = [0, 0, 0];
  const offer = async (path: string, file?: Blob) => {
    if (!file || (bytes += file.size) > MAX_BYTES) return;
    changes++;
    await reader("call", "add_file", offered, path, file);
  };
  // A refused file is left to the module to report, because these formats often have paths from the artist's machine.
  const read = async (path: string) => {
    const file = await model.read(path).catch(async (error) => {
      if (!(error instanceof Refused)) throw error;
      changes++;
      await reader("call", "refuse_file", offered, path, error.message);
      return undefined;
    });
    misses += Number(!file);
    return file;
  };
  const attempt = async () => {
    await reader("call", "run", offered, fileName(model.name), model.blob);
    return (await reader("json")) as { result: Result; missing: string[] };
  };

  const tried = new Set(model.listing.filter(isSought));
  await forEachLimited([...tried], async (path) => offer(path, await read(path)));
  let outcome = await attempt();
  const guess = async (path: string) => {
    if (misses >= MAX_MISSES) return;
    tried.add(path);
    const [name, file] = [fileName(path), await read(path)];
    // The module itself looks for a library by its name, and then starts the paths of its images from there.
    await offer(path, file ?? (name === path || !isSought(name) || /\.mtl$/i.test(name) ? undefined : await read(name)));
  };
  for (let round = 0; round < MAX_ROUNDS && !isListingComplete; round++) {
    const before = changes;
    await forEachLimited([...new Set(outcome.missing)].filter((path) => !tried.has(path)), guess);
    if (changes === before) break;
    outcome = await attempt();
  }
  return outcome.result;
}
