// Finds a model and the files that it names, on a server or among those that the caller gave.

import { addressOf } from "./access.js";
import type { LoadOptions, ModelSource } from "./types.js";
import type { Bytes } from "./wasm.js";

export const MAX_BYTES = 2 ** 30;

/** Files by path, each read only when it is wanted. */
export type Folder = Map<string, () => Promise<Bytes>>;

export interface Located {
  name: string;
  bytes: Bytes;
  entries: string[];
  /** The paths of all files, relative to the model. A server lists none. */
  listing: string[];
  /** The file at a path relative to the model, if it is there. It rejects with `Refused` if the model may not read it. */
  read(path: string): Promise<Bytes | undefined>;
}

export interface Transfer {
  signal: AbortSignal;
  /** Adds to the number of bytes received, and to the number expected. */
  count(done: number, total: number): void;
}

export const fileName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

export async function locate(source: ModelSource, { entry, root }: LoadOptions, transfer: Transfer): Promise<Located> {
  const resolve = (address: string | URL) => new URL(address, document.baseURI);
  if (typeof source === "string" || source instanceof URL) return onServer(resolve(source), root ? resolve(root) : undefined, transfer);
  return (await import("./folder.js")).amongFiles(source, entry);
}

/** `located` itself, unless it is a zip archive. */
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
    // A data: or blob: address has no folder.
    if (!URL.canParse(".", base)) return;
    const allowed = addressOf(path, base, root);
    try {
      return (await download(allowed, transfer)).bytes;
    } catch {
      transfer.signal.throwIfAborted();
    }
  };
  const name = nameOf(address);
  return { name, bytes, entries: [name], listing: [], read };
}

/** What to call a source in a message. */
export function nameOf(source: ModelSource): string {
  if (typeof source !== "string" && !(source instanceof URL)) return (source as File).name ?? "the model";
  const name = /^(data|blob):/.test(`${source}`) ? "" : fileName(`${source}`.split(/[?#]/)[0]);
  try {
    return decodeURIComponent(name) || "the model";
  } catch {
    return name;
  }
}

async function download(address: URL, { signal, count }: Transfer): Promise<{ bytes: Bytes; base: string }> {
  const response = await fetch(address, { signal }).catch(() => {
    throw new Error("the server cannot be reached, or does not let this page read from it (CORS)");
  });
  if (!response.ok) throw new Error(`the server answered ${response.status} ${response.statusText}`.trim());
  // The length of a compressed response is not that of what is read from it.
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
