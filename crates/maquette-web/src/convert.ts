// Converts an FBX or `.maq` file to a GLB, with the `fbx.wasm` module.

import { Refused } from "./access.js";
import { type Located, MAX_BYTES, fileName } from "./files.js";
import { type Bytes, Instance } from "./wasm.js";

const IMAGE = /\.(png|jpe?g|tga|tiff?|bmp|dds|psd)$/i;
/** The most missing images to look for on a server, so that one file cannot cause a flood of requests. */
const MAX_GUESSES = 200;

export async function toGlb(model: Located): Promise<{ glb: Bytes; warnings: string[] }> {
  const fbx = await Instance.of("fbx");
  const conversion = fbx.call("begin");
  let offered = 0;
  const offer = (path: string, bytes?: Bytes) => {
    if (bytes && (offered += bytes.length) < MAX_BYTES) fbx.call("add_file", conversion, fbx.give(path), fbx.give(bytes));
  };
  // A refused path is treated as a missing file, because an FBX often has absolute paths from the artist's machine.
  const read = (path: string) => model.read(path).catch((error) => (error instanceof Refused ? undefined : Promise.reject(error)));
  const convert = () => {
    fbx.call("convert", conversion, fbx.give(fileName(model.name)), fbx.give(model.bytes));
    return fbx.json<{ warnings: string[]; missing: string[] }>();
  };

  // Texture paths in an FBX are unreliable, so the module gets every available image and searches among them. A server
  // has no listing, so there the first conversion reports which images to request for a second one.
  for (const path of model.listing.filter((path) => IMAGE.test(path))) offer(path, await read(path));
  let outcome = convert();
  if (model.listing.length === 0) {
    const guess = async (path: string) => {
      const name = fileName(path);
      offer(path, (await read(path)) ?? (name === path ? undefined : await read(name)));
    };
    await Promise.all([...new Set(outcome.missing)].slice(0, MAX_GUESSES).map(guess));
    if (offered) outcome = convert();
  }
  fbx.call("glb", conversion);
  return { glb: fbx.answer, warnings: outcome.warnings };
}
