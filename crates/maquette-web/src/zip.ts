// Reads a zip archive with the browser's own inflater.

import { type Folder, allow } from "./files.js";
import type { Bytes } from "./wasm.js";

const END = 0x06054b50;
const ENTRY = 0x02014b50;
const LONGEST_COMMENT = 0xffff;
const STORED = 0;
const DEFLATED = 8;
/** Stands for a number that is in a zip64 record. */
const ELSEWHERE = 0xffffffff;

const damaged = () => new Error("this zip archive is damaged or cut short");

export function unzip(bytes: Bytes): Folder {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const number = (at: number, size: 2 | 4) => {
    if (!(at >= 0 && at + size <= bytes.length)) throw damaged();
    return size === 2 ? view.getUint16(at, true) : view.getUint32(at, true);
  };
  let end = bytes.length - 22;
  while (number(end, 4) !== END) {
    if (--end < bytes.length - 22 - LONGEST_COMMENT) throw damaged();
  }
  let at = number(end + 16, 4);
  // The locator before the end says where the zip64 end is, and that where the entries are.
  if (at === ELSEWHERE) at = number(number(end - 12, 4) + 48, 4);

  const folder: Folder = new Map();
  let unpacked = 0;
  while (number(at, 4) === ENTRY) {
    const [flags, method, nameSize, extraSize, commentSize] = [8, 10, 28, 30, 32].map((field) => number(at + field, 2));
    const extra = at + 46 + nameSize;
    const path = new TextDecoder().decode(bytes.subarray(at + 46, extra)).replaceAll("\\", "/");
    let wide = extra;
    while (wide < extra + extraSize && number(wide, 2) !== 1) wide += 4 + number(wide + 2, 2);
    const [size, packedSize, header] = [24, 20, 42].map((field) => {
      const narrow = number(at + field, 4);
      return narrow === ELSEWHERE ? number((wide += 8) - 4, 4) + number(wide, 4) * 2 ** 32 : narrow;
    });
    const read = async () => {
      if (flags & 1) throw new Error(`${path} is encrypted; unpack the archive first`);
      if (method !== STORED && method !== DEFLATED) throw new Error(`${path} is not deflated; unpack the archive first`);
      allow((unpacked += size));
      const start = header + 30 + number(header + 26, 2) + number(header + 28, 2);
      const packed = bytes.subarray(start, start + packedSize);
      const plain = method === STORED ? packed : await inflate(packed, size);
      if (plain.length !== size) throw damaged();
      return plain;
    };
    if (!path.endsWith("/")) folder.set(path, read);
    at = extra + extraSize + commentSize;
  }
  return folder;
}

/** Stops at the stated `size`, so that an entry that lies cannot fill the memory. */
async function inflate(packed: Bytes, size: number): Promise<Bytes> {
  const plain = new Uint8Array(size);
  const reader = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate-raw")).getReader();
  try {
    for (let at = 0; ; ) {
      const { value } = await reader.read();
      if (!value) return plain.subarray(0, at);
      plain.set(value, at);
      at += value.length;
    }
  } catch {
    throw damaged();
  }
}
