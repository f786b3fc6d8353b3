// Converts an FBX, OBJ, STL, PLY or `.maq` file to a GLB, with the `fbx.wasm` module.

import { Refused } from "./access.js";
import { type Located, MAX_BYTES, fileName } from "./files.js";
import { type Bytes, Instance } from "./wasm.js";

/** The files that a model may use: images and material libraries. */
const COMPANION = /\.(png|jpe?g|webp|tga|tiff?|bmp|dds|psd|mtl)$/i;
/** The most missing files to look for on a server, so that one file cannot cause a flood of requests. */
const MAX_GUESSES = 200;
/** An OBJ names material libraries, which name images. */
const MAX_ROUNDS = 2;

export async function toGlb(model: Located): Promise<{ glb: Bytes; warnings: string[] }> {
  const fbx = await Instance.of("fbx");
  const conversion = fbx.call("begin");
  let [offered, refused] = [0, 0];
  const offer = (path: string, bytes?: Bytes) => {
    if (bytes && (offered += bytes.length) < MAX_BYTES) fbx.call("add_file", conversion, fbx.give(path), fbx.give(bytes));
  };
  // A refused file is only a warning, because these formats often have paths from the artist's machine.
  const read = (path: string) =>
    model.read(path).catch((error) => {
      if (!(error instanceof Refused)) throw error;
      fbx.call("refuse_file", conversion, fbx.give(path), fbx.give(error.message));
      refused++;
      return undefined;
    });
  const convert = () => {
    fbx.call("convert", conversion, fbx.give(fileName(model.name)), fbx.give(model.bytes));
    return fbx.json<{ warnings: string[]; missing: string[] }>();
  };

  // Paths in these formats are unreliable, so the module gets every file that it may use, and searches among them. A
  // server has no listing, so there each conversion reports which files to request for the next.
  for (const path of model.listing.filter((path) => COMPANION.test(path))) offer(path, await read(path));
  let outcome = convert();
  const guessed = new Set<string>();
  const guess = async (path: string) => {
    guessed.add(path);
    const name = fileName(path);
    const bytes = await read(path);
    // The module itself looks for a library by its name, and then starts the paths of its images from there.
    offer(path, bytes ?? (name === path || /\.mtl$/i.test(name) ? undefined : await read(name)));
  };
  for (let round = 0; round < MAX_ROUNDS && model.listing.length === 0; round++) {
    const [before, wanted] = [offered + refused, [...new Set(outcome.missing)].filter((path) => !guessed.has(path))];
    await Promise.all(wanted.slice(0, MAX_GUESSES - guessed.size).map(guess));
    if (offered + refused === before) break;
    outcome = convert();
  }
  fbx.call("glb", conversion);
  return { glb: fbx.answer, warnings: outcome.warnings };
}
