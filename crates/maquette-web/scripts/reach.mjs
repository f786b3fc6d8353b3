// Finds which functions and constants of a module refer to which, from the relocations that the linker has left in it.
// The format is that of WebAssembly's tool conventions, Linking.md.

import { CODE, DATA, Reader, functionNames, open } from "./binary.mjs";

const [SEGMENT_INFO, SYMBOL_TABLE] = [5, 8];
const [FUNCTION_SYMBOL, DATA_SYMBOL, SECTION_SYMBOL] = [0, 1, 3];
const [UNDEFINED, EXPLICIT_NAME] = [0x10, 0x40];
/** The kinds of relocation: a call, a function's address, an address in memory, and what refers to neither. */
const [CALLS, POINTERS, ADDRESSES, OTHERS] = [[0], [1, 2], [3, 4, 5], [6, 7, 20]];

export class Graph {
  /** Each function by its name, as `{ name, uses }`. `uses` lists `{ item, isPointer }`. */
  functions = new Map();
  /** Each constant or variable, as `{ segment, start, end, uses }`. */
  constants = [];
  /** Each data segment, as `{ address, bytes, isReadOnly }`. */
  segments;

  constructor(wasm) {
    const names = functionNames(wasm);
    const byIndex = new Map([...names].map(([index, name]) => [index, { name, uses: [] }]));
    byIndex.forEach((item) => this.functions.set(item.name, item));
    if (this.functions.size !== byIndex.size) throw new Error("two functions have one name");

    const linking = open(wasm, "linking");
    linking.number();
    const parts = new Map(linking.sections().map(({ id, body }) => [id, new Reader(body)]));
    const kinds = parts.get(SEGMENT_INFO).list((info) => [`${info.sized()}`, info.number(), info.number()][0]);
    const place = (reader, bytes) => ({ bytes, from: reader.at - bytes.length });
    this.segments = open(wasm, DATA).list((data) => ({ address: data.segmentAddress(), ...place(data, data.sized()) }));
    this.segments.forEach((segment, index) => (segment.isReadOnly = kinds[index] === ".rodata"));
    const symbols = parts.get(SYMBOL_TABLE).list((symbol) => this.#readSymbol(symbol, byIndex));

    const bodies = open(wasm, CODE).list((code) => place(code, code.sized()));
    const imported = byIndex.size - bodies.length;
    const spanOf = ({ segment, start, end }) => [segment.from + start, segment.from + end];
    link(open(wasm, "reloc.CODE"), symbols, bodies.map(({ from, bytes }, index) => [from, from + bytes.length, byIndex.get(imported + index)]));
    link(open(wasm, "reloc.DATA"), symbols, this.constants.map((constant) => [...spanOf(constant), constant]));
  }

  #readSymbol(reader, functions) {
    const [kind, flags] = [reader.number(), reader.number()];
    if (kind !== DATA_SYMBOL) {
      const index = reader.number();
      if (kind !== SECTION_SYMBOL && (!(flags & UNDEFINED) || flags & EXPLICIT_NAME)) reader.sized();
      return kind === FUNCTION_SYMBOL ? functions.get(index) : undefined;
    }
    reader.sized();
    if (flags & UNDEFINED) return;
    const [segment, start, size] = [this.segments[reader.number()], reader.number(), reader.number()];
    // Variables that start as zero have no segment.
    if (segment && size) return this.constants[this.constants.push({ segment, start, end: start + size, uses: [] }) - 1];
  }

  /**
   * All that the functions called `roots` can reach without entering a function that `isCut`, and the names of those
   * functions among it whose address is taken.
   */
  reach(roots, isCut) {
    const [reached, pointed] = [new Set([...roots].map((name) => this.functions.get(name)).filter(Boolean)), new Set()];
    for (const { uses } of reached) {
      for (const { item, isPointer } of uses.filter(({ item }) => !item.name || !isCut(item.name))) {
        reached.add(item);
        if (isPointer) pointed.add(item.name);
      }
    }
    return { reached, pointed };
  }
}

/** Adds each relocation to the `uses` of the item that holds it. `spans` lists `[from, to, item]` within the section. */
function link(relocations, symbols, spans) {
  relocations.number();
  const uses = new Map(relocations.list((entry) => {
    const [kind, offset, symbol] = [entry.number(), entry.number(), entry.number()];
    if (![CALLS, POINTERS, ADDRESSES, OTHERS].flat().includes(kind)) throw new Error(`a relocation has the unknown kind ${kind}`);
    if (ADDRESSES.includes(kind)) entry.number();
    return [offset, { item: OTHERS.includes(kind) ? undefined : symbols[symbol], isPointer: POINTERS.includes(kind) }];
  }));
  const unclaimed = new Set(uses.keys());
  for (const [from, to, holder] of spans) {
    for (let at = from; at < to; at++) {
      if (uses.get(at)?.item) holder.uses.push(uses.get(at));
      unclaimed.delete(at);
    }
  }
  if (unclaimed.size) throw new Error(`${unclaimed.size} relocations belong to no symbol`);
}
