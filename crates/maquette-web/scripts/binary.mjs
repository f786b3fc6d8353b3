// Reads and writes as much of WebAssembly's binary format as shrinking needs.

export const [CUSTOM, EXPORT, ELEMENT, CODE, DATA, DATA_COUNT] = [0, 7, 9, 10, 11, 12];
const [I32_CONST, END] = [0x41, 0x0b];
const HEADER = Buffer.from("\0asm\x01\0\0\0", "latin1");

export class Reader {
  at = 0;

  constructor(bytes) {
    this.bytes = bytes;
  }

  get isDone() {
    return this.at >= this.bytes.length;
  }

  /** An unsigned LEB128 number. A signed one is read correctly only if it is not negative. */
  number() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      value += (this.bytes[this.at] & 127) * scale;
      if (this.bytes[this.at++] < 128) return value;
    }
  }

  /** Bytes that follow their length. */
  sized() {
    const size = this.number();
    return this.bytes.subarray(this.at, (this.at += size));
  }

  list(item) {
    return Array.from({ length: this.number() }, () => item(this));
  }

  /** The address of an active segment, which is its flags and the expression `i32.const ADDRESS`. */
  segmentAddress() {
    const [flags, opcode, address, end] = [this.number(), this.number(), this.number(), this.number()];
    if (flags !== 0 || opcode !== I32_CONST || end !== END) throw new Error("a segment is not at a constant address");
    return address;
  }

  /** The remaining sections or subsections, each as `{ id, body }`. */
  sections() {
    const sections = [];
    while (!this.isDone) sections.push({ id: this.number(), body: this.sized() });
    return sections;
  }
}

export const sectionsOf = (wasm) => new Reader(wasm.subarray(HEADER.length)).sections();

export const nameOf = ({ id, body }) => (id === CUSTOM ? `${new Reader(body).sized()}` : undefined);

/** A reader of the section with this id, or of what follows the name of the custom section with this name. */
export function open(wasm, wanted) {
  const section = sectionsOf(wasm).find((section) => (nameOf(section) ?? section.id) === wanted);
  if (!section) throw new Error(`the module has no section ${wanted}`);
  const reader = new Reader(section.body);
  if (section.id === CUSTOM) reader.sized();
  return reader;
}

/** The name of each function, by its index. */
export function functionNames(wasm) {
  const { body } = open(wasm, "name").sections().find(({ id }) => id === 1);
  return new Map(new Reader(body).list((entry) => [entry.number(), `${entry.sized()}`]));
}

/** The names of the functions that are exported, and the name of the one in each slot of the table. */
export function entriesOf(wasm) {
  const exports = open(wasm, EXPORT).list((entry) => ({ name: entry.sized(), kind: entry.number(), index: entry.number() }));
  const table = open(wasm, ELEMENT).list((segment) => (segment.segmentAddress(), segment.list((slot) => slot.number()))).flat();
  const names = functionNames(wasm);
  return [exports.filter(({ kind }) => kind === 0).map(({ index }) => index), table].map((list) => list.map((index) => names.get(index)));
}

/** LEB128, which reads the same signed or unsigned. */
const encoded = (value) => (value < 64 ? [value] : [(value & 127) | 128, ...encoded(value >> 7)]);
const withSize = (bytes) => [Buffer.from(encoded(bytes.length)), bytes];

export const moduleOf = (sections) => Buffer.concat([HEADER, ...sections.flatMap(({ id, body }) => [Buffer.from([id]), ...withSize(body)])]);

/** `wasm` with `segments`, each `{ address, bytes }`, in place of its data. Custom sections are dropped. */
export function withData(wasm, segments) {
  const parts = segments.flatMap(({ address, bytes }) => [Buffer.from([0, I32_CONST, ...encoded(address), END]), ...withSize(bytes)]);
  const others = sectionsOf(wasm).filter(({ id }) => ![CUSTOM, DATA, DATA_COUNT].includes(id));
  return moduleOf([...others, { id: DATA, body: Buffer.concat([Buffer.from(encoded(segments.length)), ...parts]) }]);
}
