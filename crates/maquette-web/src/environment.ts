// Fetches a Radiance `.hdr` panorama, and prefilters it in a worker.

import { download, nameOf } from "./files.js";
import { startReader, whileRunning } from "./remote.js";
import type { Bytes } from "./wasm.js";

/** The viewers on a page usually share one environment, so the latest is kept. */
let latest: { href: string; packed: Promise<Bytes> } | undefined;

/** The environment at `address`, as `set_environment` takes it. */
export function prefiltered(address: string): Promise<Bytes> {
  const make = () =>
    whileRunning(undefined, async (signal) => {
      const [{ blob }, reader] = await Promise.all([download(url, { signal }), startReader("environment", signal)]);
      await reader("call", "prefilter", blob);
      return new Uint8Array(await (await reader("blob")).arrayBuffer());
    }).catch((cause: Error) => {
      latest = undefined;
      const name = url.protocol === "blob:" ? "" : ` ${nameOf(address)}`;
      throw new Error(`Cannot use the environment${name}: ${cause.message}.`, { cause });
    });
  const url = new URL(address, document.baseURI);
  if (latest?.href !== url.href) latest = { href: url.href, packed: make() };
  return latest.packed;
}
