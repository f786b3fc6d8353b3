// Decides which files a model may refer to, by the same rules that the library applies to files on disk.

/** Thrown when a model refers to a file that it may not read, or that the server fails to send. The message gives the reason. */
export class Refused extends Error {}

/** A dot, a slash or a backslash that is still percent-encoded, which some servers decode a second time. */
const ENCODED_SEPARATOR = /%(25)*(2e|2f|5c)/i;

/** Whether `path` starts with a root, a drive letter or a scheme such as `https:`. */
const isAbsolute = (path: string) => /^([/\\]|[a-z0-9+.-]+:)/i.test(path);

/**
 * Splits `path` into normalised segments, in which `..` appears only at the start. Throws `Refused` if the path is
 * absolute or has a hidden segment.
 */
export function partsOf(path: string): string[] {
  if (isAbsolute(path)) throw new Refused("an absolute path or address is never fetched");
  const parts: string[] = [];
  for (const part of path.split(/[/\\]/)) {
    if (part === ".." && parts.length && parts.at(-1) !== "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  if (parts.some((part) => part[0] === "." && part !== "..")) throw new Refused("hidden files and folders are never read");
  return parts;
}

/**
 * Resolves `path` against the model's URL, `model`.
 * Throws `Refused` unless the result is inside the model's folder, or inside `root` if that folder contains the model.
 */
export function addressOf(path: string, model: string, root?: URL): URL {
  const parts = partsOf(path);
  if (ENCODED_SEPARATOR.test(path)) throw new Refused("a path that is percent-encoded twice is never fetched");
  const folder = new URL(".", model).href;
  const top = root && root.origin + root.pathname.replace(/\/?$/, "/");
  const levels = top && folder.startsWith(top) ? folder.slice(top.length).split("/").length - 1 : 0;
  if (parts[levels] === "..") throw new Refused("it is outside the model's folder; the root attribute can widen that");
  return new URL(parts.map(encodeURIComponent).join("/"), folder);
}
