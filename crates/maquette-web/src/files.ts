// Locates a model and the files that it refers to, either on a server or among the files that the caller supplied.

import { Refused, addressOf } from "./access.js";
import { allow } from "./limits.js";
import type { LoadOptions, ModelSource } from "./types.js";

export interface Located {
  name: string;
  blob: Blob;
  /** The paths of the available files, relative to the model. A server gives none. */
  listing: string[];
  isOnServer?: boolean;
  /**
   * Reads the file at a path relative to the model. Resolves to `undefined` if the file is missing, and rejects with
   * `Refused` if there is another reason why the model cannot have it.
   */
  read(path: string): Promise<Blob | undefined>;
}

export interface Transfer {
  /** It must abort once the files are no longer needed, which ends the worker that reads archives. */
  signal: AbortSignal;
  /** Reports progress: adds `done` to the bytes received, and `total` to the bytes expected. */
  count?(done: number, total: number): void;
  /** Reports which file is being opened, and the paths of all the source's models as far as they are known. */
  opens?(name: string, entries: string[]): void;
}

/** Thrown when a server answers that it has no such file. */
class NotFound extends Error {}

export const fileName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

export const isZip = async (blob: Blob) => (await blob.slice(0, 2).text()) === "PK";

export async function locate(source: ModelSource, { entry, root, extraFiles }: LoadOptions, transfer: Transfer): Promise<Located> {
  const folder = () => import("./folder.js");
  const resolve = (address: string | URL) => new URL(address, document.baseURI);
  let model: Located;
  if (typeof source === "string" || source instanceof URL) {
    model = await onServer(resolve(source), root ? resolve(root) : undefined, transfer);
    if (await isZip(model.blob)) model = await (await folder()).amongFiles(new Map([[model.name, model.blob]]), entry, transfer);
  } else {
    model = await (await folder()).amongFiles(source, entry, transfer);
  }
  return extraFiles ? (await folder()).withExtraFiles(model, extraFiles) : model;
}

async function onServer(address: URL, root: URL | undefined, transfer: Transfer): Promise<Located> {
  const name = nameOf(address);
  transfer.opens?.(name, [name]);
  const { blob, base } = await download(address, transfer);
  const read = async (path: string) => {
    // Relative paths cannot be resolved against a data: or blob: URL.
    if (!URL.canParse(".", base)) return;
    try {
      // A page cannot see where a redirect leads until it has made the request, so none is followed.
      return (await download(addressOf(path, base, root), transfer, "manual")).blob;
    } catch (error) {
      transfer.signal.throwIfAborted();
      if (!(error instanceof NotFound)) throw new Refused((error as Error).message);
    }
  };
  return { name, blob, listing: [], isOnServer: true, read };
}

/** Returns the name of a source, for use in messages. */
export function nameOf(source: ModelSource): string {
  if (typeof source !== "string" && !(source instanceof URL)) return (source as File).name ?? "these files";
  const name = /^(data|blob):/.test(`${source}`) ? "" : fileName(`${source}`.split(/[?#]/)[0]);
  try {
    return decodeURIComponent(name) || "the model";
  } catch {
    return name;
  }
}

/** The body is kept as a blob, which a worker can be given without a copy. `base` is its URL after any redirect. */
export async function download(address: URL, { signal, count }: Transfer, redirect?: RequestRedirect): Promise<{ blob: Blob; base: string }> {
  const response = await fetch(address, { signal, redirect }).catch(() => {
    throw new Error("the server cannot be reached, or does not let this page read from it (CORS)");
  });
  if (response.type === "opaqueredirect") throw new Error("a redirect is never followed");
  const { status, statusText, headers } = response;
  if (!response.ok) throw new (status === 404 || status === 410 ? NotFound : Error)(`the server answered ${status} ${statusText}`.trim());
  // For a compressed response, Content-Length is the compressed size, so the total is unknown.
  count?.(0, headers.has("content-encoding") ? 0 : Number(headers.get("content-length")));
  const chunks: Blob[] = [];
  let size = 0;
  for (const reader = response.body?.getReader(); reader; ) {
    const { value } = await reader.read().catch(() => Promise.reject(new Error("the download broke off")));
    if (!value) break;
    allow((size += value.length));
    chunks.push(new Blob([value]));
    count?.(value.length, 0);
  }
  return { blob: new Blob(chunks), base: response.url };
}
