// Makes the viewer's module smaller than the compiler leaves it, and moves what few models need to a second one.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { likeWithLike } from "./order.mjs";

/**
 * The mangled name of any instance of `maquette_scene::cold_path`, through which the library calls what few models need.
 * Those instances go to extras.wasm, with all that only they call. That keeps about 60 KB out of the first download.
 */
const COLD_PATH = /^_RINv\w*?14maquette_scene4hint9cold_path/;

/** Formatting that only warnings and errors use. It is called through pointers, so it would otherwise always be kept. */
const FOR_MESSAGES = /13TextureFormat\w*3fmt5Debug|11EscapeAscii\w*3fmt7Display/;

/** Most of `-Oz`. Its inlining, merging and reordering of functions leave fewer bytes, but more once gzipped. */
const PASSES = `shrink-level=2 optimize-level=2 low-memory-unused zero-filled-memory
  duplicate-function-elimination memory-packing dae ssa-nomerge dce remove-unused-names remove-unused-brs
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

/** The functions that cannot be reached except through a cold path. `graph` is Binaryen's, in Graphviz. */
function extrasIn(graph) {
  const namesIn = (pattern) => [...graph.matchAll(pattern)].map(([, name]) => name);
  const defined = namesIn(/^ {2}"(\S+)" \[style="filled", fillcolor="white"\]/gm);
  const entries = namesIn(/^ {2}"(\S+)" \[style="filled(?:, rounded"|", fillcolor="gray")/gm);
  const callees = new Map(defined.map((name) => [name, []]));
  for (const [, caller, callee] of graph.matchAll(/^ {2}"(\S+)" -> "(\S+)"/gm)) callees.get(caller).push(callee);

  if (!defined.some((name) => COLD_PATH.test(name))) throw new Error("the viewer's module has no instance of cold_path");
  const isKept = (name) => !COLD_PATH.test(name) && !FOR_MESSAGES.test(name);
  const kept = new Set(entries.filter(isKept));
  for (const name of kept) callees.get(name)?.filter(isKept).forEach((callee) => kept.add(callee));
  return defined.filter((name) => !kept.has(name));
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
  const done = join(work, createHash("sha1").update(wasm).update(readFileSync(new URL(import.meta.url))).update(`${likeWithLike}`).digest("hex"));
  if (existsSync(done)) return done;

  rmSync(work, { recursive: true, force: true });
  const [whole, list, parts] = ["whole.wasm", "extras.txt", "parts"].map((name) => join(work, name));
  mkdirSync(parts, { recursive: true });
  writeFileSync(whole, wasm);
  writeFileSync(list, extrasIn(binaryen("wasm-opt", whole, "--debuginfo", ...PASSES, "--print-call-graph", "-o", whole)).join("\n"));
  const names = ["--import-namespace=viewer", "--export-prefix=%"];
  binaryen("wasm-split", whole, `--split-funcs=@${list}`, ...names, "-o1", join(parts, "viewer.wasm"), "-o2", join(parts, "extras.wasm"));
  reorder(join(parts, "viewer.wasm"), join(work, "viewer.wat"));
  renameSync(parts, done);
  return done;
}
