// The worker that reads zip archives.

import { serve } from "./serve.js";
import { unzip } from "./zip.js";

const archives: ReturnType<typeof unzip>[] = [];

const methods = {
  /** Returns a number for the archive, and the paths of its files. */
  async list(archive: Blob): Promise<[number, string[]]> {
    const files = unzip(new Uint8Array(await archive.arrayBuffer()));
    return [archives.push(files) - 1, [...files.keys()]];
  },
  read: (archive: number, path: string) => new Blob([archives[archive].get(path)!()]),
};

export type UnzipMethods = typeof methods;

serve(methods);
