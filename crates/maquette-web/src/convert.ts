// Turns an FBX or a cooked file into a GLB.

import { Refused } from "./access.js";
import { type Located, MAX_BYTES, fileName } from "./files.js";
import { type Bytes, Instance } from "./wasm.js";

const IMAGE = /\.(png|jpe?g|tga|tiff?|bmp|dds|psd)$/i;
/** A file must not set off a flood of requests. */
const MAX_GUESSES = 200;

export async function toGlb(model: Located): Promise<{ glb: Bytes; warnings: string[] }> {
  const fbx = await Instance.of("fbx");
  const conversion = fbx.call("begin");
  let offered = 0;
  const offer = (path: string, bytes?: Bytes) => {
    if (bytes && (offered += bytes.length) < MAX_BYTES) fbx.call("add_file", conversion, fbx.give(path), fbx.give(bytes));
  };
  // A path that is refused counts as missing, since an FBX often holds the artist's own absolute paths.
  const read = (path: string) => model.read(path).catch((error) => (error instanceof Refused ? undefined : Promise.reject(error)));
  const convert = () => {
    fbx.call("convert", conversion, fbx.give(fileName(model.name)), fbx.give(model.bytes));
    return fbx.json<{ warnings: string[]; missing: string[] }>();
  };

  // An FBX's paths are only hints, which the module matches against all the images that there are.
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
