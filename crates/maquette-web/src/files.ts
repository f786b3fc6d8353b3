// Locates a model and the files that it refers to, either on a server or among the files that the caller supplied.

import { Refused, addressOf } from "./access.js";
import type { LoadOptions, ModelSource } from "./types.js";
import type { Bytes } from "./wasm.js";

export const MAX_BYTES = 2 ** 30;

/** Maps each file's path to a function that reads the file on demand. */
export type Folder = Map<string, () => Promise<Bytes>>;

export interface Located {
  name: string;
  bytes: Bytes;
  entries: string[];
  /** The paths of all available files, relative to the model. It is empty for a model on a server. */
  listing: string[];
  /**
   * Reads the file at a path relative to the model. Resolves to `undefined` if the file is missing, and rejects with
   * `Refused` if the model may not read it.
   */
  read(path: string): Promise<Bytes | undefined>;
}

export interface Transfer {
  signal: AbortSignal;
  /** Reports progress: adds `done` to the bytes received, and `total` to the bytes expected. */
  count(done: number, total: number): void;
}

export const fileName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

export async function locate(source: ModelSource, { entry, root }: LoadOptions, transfer: Transfer): Promise<Located> {
  const resolve = (address: string | URL) => new URL(address, document.baseURI);
  if (typeof source === "string" || source instanceof URL) return onServer(resolve(source), root ? resolve(root) : undefined, transfer);
  return (await import("./folder.js")).amongFiles(source, entry);
}

/** If `located` is a zip archive, returns the model inside it. Otherwise returns `located` unchanged. */
export async function unpack(located: Located, entry: string | undefined): Promise<Located> {
  const isZip = located.bytes[0] === 0x50 && located.bytes[1] === 0x4b;
  return isZip ? (await import("./folder.js")).inArchive(located.bytes, entry) : located;
}

export function allow(bytes: number): void {
  if (bytes > MAX_BYTES) throw new Error("a file is larger than 1 GiB, which is the most that the viewer takes");
}

async function onServer(address: URL, root: URL | undefined, transfer: Transfer): Promise<Located> {
  const { bytes, base } = await download(address, transfer);
  const read = async (path: string) => {
    // Relative paths cannot be resolved against a data: or blob: URL.
    if (!URL.canParse(".", base)) return;
    try {
      // A page cannot see where a redirect leads until it has made the request, so none is followed.
      return (await download(addressOf(path, base, root), transfer, "manual")).bytes;
    } catch (error) {
      if (error instanceof Refused) throw error;
      transfer.signal.throwIfAborted();
    }
  };
  const name = nameOf(address);
  return { name, bytes, entries: [name], listing: [], read };
}

/** Returns the name of a source, for use in messages. */
export function nameOf(source: ModelSource): string {
  if (typeof source !== "string" && !(source instanceof URL)) return (source as File).name ?? "the model";
  const name = /^(data|blob):/.test(`${source}`) ? "" : fileName(`${source}`.split(/[?#]/)[0]);
  try {
    return decodeURIComponent(name) || "the model";
  } catch {
    return name;
  }
}

async function download(address: URL, { signal, count }: Transfer, redirect?: RequestRedirect): Promise<{ bytes: Bytes; base: string }> {
  const response = await fetch(address, { signal, redirect }).catch(() => {
    throw new Error("the server cannot be reached, or does not let this page read from it (CORS)");
  });
  if (response.type === "opaqueredirect") throw new Refused("a redirect is never followed");
  if (!response.ok) throw new Error(`the server answered ${response.status} ${response.statusText}`.trim());
  // For a compressed response, Content-Length is the compressed size, so the total is unknown.
  count(0, response.headers.has("content-encoding") ? 0 : Number(response.headers.get("content-length")));
  const chunks: Bytes[] = [];
  let size = 0;
  for (const reader = response.body?.getReader(); reader; ) {
    const { value } = await reader.read();
    if (!value) break;
    allow((size += value.length));
    chunks.push(value);
    count(value.length, 0);
  }
  const bytes = new Uint8Array(size);
  chunks.reduce((at, chunk) => (bytes.set(chunk, at), at + chunk.length), 0);
  return { bytes, base: response.url };
}
