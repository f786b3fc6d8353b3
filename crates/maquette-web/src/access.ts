// The rule for which files a model may name. It is the same as the library's rule for files on a disk.

/** A model names a file that it may not read. The message says why. */
export class Refused extends Error {}

/** A dot, a slash or a backslash that is still percent-encoded, which some servers decode a second time. */
const ENCODED_SEPARATOR = /%(25)*(2e|2f|5c)/i;

/** Whether `path` starts with a root, a drive letter or a scheme such as `https:`. */
const isAbsolute = (path: string) => /^([/\\]|[a-z0-9+.-]+:)/i.test(path);

/** The parts of `path`, in which `..` comes only at the start. It throws unless the path is relative and not hidden. */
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
 * The address of the file at `path`, for the model at `model`.
 * It must lie in the model's folder or below. A `root` folder that holds the model widens that to all of the root.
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
