// Makes the viewer's module smaller than the compiler leaves it, and moves what few models need to a second one.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { entriesOf, moduleOf, nameOf, sectionsOf, withData } from "./binary.mjs";
import { likeWithLike } from "./order.mjs";
import { Graph } from "./reach.mjs";

/**
 * The mangled name of any instance of `maquette_scene::cold_path`, through which the library calls what few models need.
 * Those instances go to extras.wasm, with the functions and constants that only they use. That keeps about 80 KB out
 * of the first download.
 */
const COLD_PATH = /^_RINv\w*?14maquette_scene4hint9cold_path/;

/** Formatting that only the warnings and errors of loading use. It goes to extras.wasm too. */
const FOR_MESSAGES = /(13TextureFormat|4clipNt\w*6Target)\w*3fmt5Debug|11EscapeAscii\w*3fmt7Display|3fmt5float|3fmt3numo10__fmt_inner|16escape_debug_ext/;

const isCut = (name) => COLD_PATH.test(name) || FOR_MESSAGES.test(name);

/** A smaller constant costs no more than the gap that it would leave. */
const SMALLEST_MOVED = 6;

/** Most of `-Oz`. Its inlining, merging and reordering of functions leave fewer bytes, but more once gzipped. */
const PASSES = `shrink-level=2 optimize-level=2 low-memory-unused zero-filled-memory
  duplicate-function-elimination dae ssa-nomerge dce remove-unused-names remove-unused-brs
  optimize-instructions pick-load-signs precompute-propagate optimize-added-constants-propagate
  simplify-locals-nostructure vacuum reorder-locals remove-unused-brs merge-locals coalesce-locals simplify-locals vacuum
  reorder-locals coalesce-locals reorder-locals vacuum code-folding merge-blocks remove-unused-brs remove-unused-names
  merge-blocks precompute optimize-instructions rse vacuum duplicate-function-elimination remove-unused-module-elements`.split(/\s+/).map((pass) => `--${pass}`);

const FEATURES = ["bulk-memory", "multivalue", "mutable-globals", "nontrapping-float-to-int", "reference-types", "sign-ext", "simd"]
  .map((feature) => `--enable-${feature}`);

function binaryen(tool, ...values) {
  const options = { encoding: "utf8", maxBuffer: Infinity, stdio: ["ignore", "pipe", "inherit"] };
  return execFileSync(tool, values, options);
}

/** The functions that `entries` reach without a cold path, and the others. `calls` is Binaryen's graph, in Graphviz. */
function divideFunctions(calls, entries) {
  const defined = [...calls.matchAll(/^ {2}"(\S+)" \[style="filled", fillcolor="white"\]/gm)].map(([, name]) => name);
  const callees = new Map(defined.map((name) => [name, []]));
  for (const [, caller, callee] of calls.matchAll(/^ {2}"(\S+)" -> "(\S+)"/gm)) callees.get(caller).push(callee);

  if (!defined.some((name) => COLD_PATH.test(name))) throw new Error("the viewer's module has no instance of cold_path");
  const kept = new Set(entries);
  for (const name of kept) callees.get(name)?.filter((callee) => !isCut(callee)).forEach((callee) => kept.add(callee));
  return [kept, defined.filter((name) => !kept.has(name))];
}

/** The data segments with zeros for the constants that are not among `reached`, and segments that put those back. */
function divideData({ segments, constants }, reached) {
  const [kept, moved] = [[], []];
  for (const segment of segments) {
    const own = constants.filter((constant) => constant.segment === segment && segment.isReadOnly);
    const bytes = Buffer.from(segment.bytes);
    own.filter(({ start, end }) => end - start >= SMALLEST_MOVED).forEach(({ start, end }) => bytes.fill(0, start, end));
    own.filter((constant) => reached.has(constant)).forEach(({ start, end }) => segment.bytes.copy(bytes, start, start, end));
    kept.push({ address: segment.address, bytes });
    for (let start = 0, end = 1; start < bytes.length; start = end++) {
      if (bytes[start] === segment.bytes[start]) continue;
      while (bytes[end] === 0) end++;
      moved.push({ address: segment.address + start, bytes: segment.bytes.subarray(start, end) });
    }
  }
  return [kept, moved];
}

/** It goes by way of text, so that Binaryen renumbers the calls. */
function reorder(path, textPath) {
  const items = binaryen("wasm-dis", path).replace(/\)\s*$/, "").split(/^(?= \()/m);
  const isDefinition = (item) => item.startsWith(" (func ");
  const [functions, order] = [items.filter(isDefinition), likeWithLike(readFileSync(path))];
  if (functions.length !== order.length) throw new Error(`wasm-dis listed ${functions.length} of ${order.length} functions`);
  writeFileSync(textPath, [...items.filter((item) => !isDefinition(item)), ...order.map((index) => functions[index]), ")"].join(""));
  binaryen("wasm-as", textPath, ...FEATURES, "-o", path);
}

/** Gives a folder with viewer.wasm and extras.wasm. It is kept for the next build, since Binaryen takes a while. */
export function shrink(path) {
  const wasm = readFileSync(path);
  const work = join(dirname(path), "shrunk");
  const scripts = ["binary", "order", "reach", "shrink"].map((name) => readFileSync(new URL(`${name}.mjs`, import.meta.url)));
  const done = join(work, createHash("sha1").update(Buffer.concat([wasm, ...scripts])).digest("hex"));
  if (existsSync(done)) return done;

  rmSync(work, { recursive: true, force: true });
  const [whole, list, parts] = ["whole.wasm", "extras.txt", "parts"].map((name) => join(work, name));
  const [viewer, extras] = ["viewer.wasm", "extras.wasm"].map((name) => join(parts, name));
  mkdirSync(parts, { recursive: true });
  writeFileSync(whole, moduleOf(sectionsOf(wasm).filter((section) => !/^(linking|reloc\.)/.test(nameOf(section)))));
  const calls = binaryen("wasm-opt", whole, "--debuginfo", ...PASSES, "--print-call-graph", "-o", whole);

  // Binaryen merges functions that are alike, so they change their names. They keep their slots and their exports.
  const [graph, optimised] = [new Graph(wasm), readFileSync(whole)];
  const [[exported, table], [newExported, newTable]] = [wasm, optimised].map(entriesOf);
  const { pointed } = graph.reach(exported, isCut);
  const [kept, moved] = divideFunctions(calls, [...newExported, ...newTable.filter((_, slot) => pointed.has(table[slot]))]);
  const [keptData, movedData] = divideData(graph, graph.reach([...exported, ...kept], isCut).reached);

  writeFileSync(list, moved.join("\n"));
  binaryen("wasm-split", whole, `--split-funcs=@${list}`, "--import-namespace=viewer", "--export-prefix=%", "-o1", viewer, "-o2", extras);
  reorder(viewer, join(work, "viewer.wat"));
  writeFileSync(viewer, withData(readFileSync(viewer), keptData));
  writeFileSync(extras, withData(readFileSync(extras), movedData));
  renameSync(parts, done);
  return done;
}
