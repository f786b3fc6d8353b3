// Makes the viewer's module smaller than the compiler leaves it, and moves what few models need to a second one.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { home } from "./cargo.mjs";
import { likeWithLike } from "./order.mjs";

/**
 * These functions of the library go to extras.wasm, with all that only they call. A load that meets one starts again,
 * so none may be called once the model is on the stage. One that is marked `inline(never)` must be generic, or its own
 * crate would compile it, with second copies of all that it calls.
 */
const EXTRAS = [
  "tangents::make_tangents",
  "recentre::bring_near",
  "Scene::copy_tables",
  "uri::decode_data",
  "pointer::target_of",
  "splitting::split",
  "clips::sorted_by_time",
  "sniff::impostor",
  "web::ask_draco",
  "Value::Display::fmt",
];

/** Whether a mangled name is that of the function at `path`, and not of something that is generic over it. */
function isFunction(name, path) {
  const parts = path.split("::").map((part) => part.length + part);
  const gap = parts.length > 2 ? ".*" : "";
  return new RegExp(`^_RI?Nv(?:(?!4core|5alloc).)*${parts.join(gap)}`).test(name);
}

/** Most of `-Oz`. Its inlining, merging and reordering of functions leave fewer bytes, but more once gzipped. */
const PASSES = `shrink-level=2 optimize-level=2 low-memory-unused zero-filled-memory
  duplicate-function-elimination memory-packing dae ssa-nomerge dce remove-unused-names remove-unused-brs
  optimize-instructions pick-load-signs precompute-propagate optimize-added-constants-propagate
  simplify-locals-nostructure vacuum reorder-locals remove-unused-brs merge-locals coalesce-locals simplify-locals vacuum
  reorder-locals coalesce-locals reorder-locals vacuum code-folding merge-blocks remove-unused-brs remove-unused-names
  merge-blocks precompute optimize-instructions rse vacuum duplicate-function-elimination remove-unused-module-elements`.split(/\s+/).map((pass) => `--${pass}`);

const FEATURES = ["bulk-memory", "multivalue", "mutable-globals", "nontrapping-float-to-int", "reference-types", "sign-ext", "simd"]
  .map((feature) => `--enable-${feature}`);

const SHADERS = join(home, "../maquette-render/src/shaders");

function binaryen(tool, ...values) {
  const options = { encoding: "utf8", maxBuffer: Infinity, stdio: ["ignore", "pipe", "inherit"] };
  return execFileSync(tool, values, options);
}

/** Blanks the comments and the indentation of the shaders inside `wasm`. Nothing moves, and gzip removes the blanks. */
function blankShaderComments(wasm) {
  for (const name of readdirSync(SHADERS)) {
    const text = readFileSync(join(SHADERS, name));
    const lines = `${text}`.split("\n").map((line) => line.replace(/\/\/.*/, "").trim());
    const at = wasm.indexOf(text);
    if (at >= 0) wasm.fill("\n", at, at + text.length).write(lines.filter(Boolean).join("\n"), at);
  }
}

/** The functions that cannot be reached except through those of `EXTRAS`. `graph` is Binaryen's, in Graphviz. */
function extrasIn(graph) {
  const namesIn = (pattern) => [...graph.matchAll(pattern)].map(([, name]) => name);
  const defined = namesIn(/^ {2}"(\S+)" \[style="filled", fillcolor="white"\]/gm);
  const entries = namesIn(/^ {2}"(\S+)" \[style="filled(?:, rounded"|", fillcolor="gray")/gm);
  const callees = new Map(defined.map((name) => [name, []]));
  for (const [, caller, callee] of graph.matchAll(/^ {2}"(\S+)" -> "(\S+)"/gm)) callees.get(caller).push(callee);

  const lost = EXTRAS.filter((path) => !defined.some((name) => isFunction(name, path)));
  if (lost.length) console.warn(`Renamed or inlined, and so not split off: ${lost.join(", ")}`);
  const isKept = (name) => !EXTRAS.some((path) => isFunction(name, path));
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
  blankShaderComments(wasm);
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
