// Reads a zip archive with fflate, and verifies each entry's CRC-32, which fflate does not do.

import { type UnzipFileInfo, ZipPassThrough, strFromU8, unzipSync } from "fflate";
import { allow } from "../limits.js";
import type { Bytes } from "../wasm.js";

const CENTRAL_HEADER = 0x02014b50;
const CENTRAL_HEADER_BYTES = 46;
const [STORED, DEFLATED] = [0, 8];

const damaged = (cause?: unknown) => new Error("this zip archive is damaged or cut short", { cause });

/** Maps each file's path to a function that unpacks the file. */
export function unzip(archive: Bytes): Map<string, () => Bytes> {
  const entries: UnzipFileInfo[] = [];
  extract(archive, (entry) => (entries.push(entry), false));
  const headers = centralHeaders(archive, entries.length);

  const folder = new Map<string, () => Bytes>();
  let unpacked = 0;
  entries.forEach(({ name, compression, originalSize }, index) => {
    const path = name.replaceAll("\\", "/").normalize();
    const read = () => {
      if (headers[index].isEncrypted) throw new Error(`${path} is encrypted; unpack the archive first`);
      if (compression !== STORED && compression !== DEFLATED) throw new Error(`${path} is not deflated; unpack the archive first`);
      // fflate never writes more than an entry's declared size, so checking that size is enough to stop a zip bomb.
      allow((unpacked += originalSize));
      let visited = 0;
      const bytes = extract(archive, () => visited++ === index)[name] as Bytes;
      if (crc32(bytes) !== headers[index].crc) throw new Error(`this zip archive is damaged: the checksum of ${path} is wrong`);
      return bytes;
    };
    if (!path.endsWith("/")) folder.set(path, read);
  });
  return folder;
}

function extract(archive: Bytes, filter: (entry: UnzipFileInfo) => boolean) {
  try {
    // macOS writes names in UTF-8 without setting the zip's UTF-8 flag.
    return unzipSync(archive, { filter, filenameDecoder: (name) => strFromU8(name) });
  } catch (error) {
    throw damaged(error);
  }
}

/**
 * Reads each entry's encryption flag and CRC-32, which fflate does not report. It scans backwards from the end of the
 * archive for the `count` headers of the central directory.
 */
function centralHeaders(archive: Bytes, count: number) {
  const view = new DataView(archive.buffer, archive.byteOffset, archive.length);
  const headers = [];
  for (let at = archive.length - CENTRAL_HEADER_BYTES; headers.length < count; at--) {
    if (at < 0) throw damaged();
    if (view.getUint32(at, true) === CENTRAL_HEADER) headers.push({ isEncrypted: archive[at + 8] & 1, crc: view.getInt32(at + 16, true) });
  }
  return headers.reverse();
}

/** Computes a CRC-32 by writing a dummy zip entry, because that is the only way in which fflate exposes one. */
function crc32(bytes: Bytes): number {
  const entry = new ZipPassThrough("");
  entry.ondata = () => {};
  entry.push(bytes, true);
  return entry.crc | 0;
}
