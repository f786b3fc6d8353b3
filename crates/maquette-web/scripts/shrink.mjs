// Makes the viewer's module smaller than the compiler leaves it, and moves what few models need to a second one.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { home } from "./cargo.mjs";

/**
 * These functions go to extras.wasm, with all that only they call. The library keeps each from being inlined, and each
 * is generic or has no such attribute, or else its own crate would compile it with second copies of all that it calls.
 * A load that meets one starts again, so none may be called once the model is on the stage.
 */
const EXTRAS = [/13make_tangents/, /10bring_near/, /11copy_tables/, /11decode_data/, /4json5value.*5Value.*7Display3fmt/];

/** Most of `-Oz`. Its inlining, merging and reordering of functions leave fewer bytes, but more once gzipped. */
const PASSES = `shrink-level=2 optimize-level=2 low-memory-unused zero-filled-memory
  duplicate-function-elimination memory-packing dae ssa-nomerge dce remove-unused-names remove-unused-brs
  optimize-instructions pick-load-signs precompute-propagate optimize-added-constants-propagate
  simplify-locals-nostructure vacuum reorder-locals remove-unused-brs merge-locals coalesce-locals simplify-locals vacuum
  reorder-locals coalesce-locals reorder-locals vacuum code-folding merge-blocks remove-unused-brs remove-unused-names
  merge-blocks precompute optimize-instructions rse vacuum duplicate-function-elimination remove-unused-module-elements`.split(/\s+/).map((pass) => `--${pass}`);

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

  const lost = EXTRAS.find((pattern) => !defined.some((name) => pattern.test(name)));
  if (lost) throw new Error(`no function matches ${lost}; was it renamed or inlined?`);
  const isKept = (name) => !EXTRAS.some((pattern) => pattern.test(name));
  const kept = new Set(entries.filter(isKept));
  for (const name of kept) callees.get(name)?.filter(isKept).forEach((callee) => kept.add(callee));
  return defined.filter((name) => !kept.has(name));
}

/** Gives a folder with viewer.wasm and extras.wasm. It is kept for the next build, since Binaryen takes a while. */
export function shrink(path) {
  const wasm = readFileSync(path);
  blankShaderComments(wasm);
  const work = join(dirname(path), "shrunk");
  const done = join(work, createHash("sha1").update(wasm).update(readFileSync(new URL(import.meta.url))).digest("hex"));
  if (existsSync(done)) return done;

  rmSync(work, { recursive: true, force: true });
  const [whole, list, parts] = ["whole.wasm", "extras.txt", "parts"].map((name) => join(work, name));
  mkdirSync(parts, { recursive: true });
  writeFileSync(whole, wasm);
  writeFileSync(list, extrasIn(binaryen("wasm-opt", whole, "--debuginfo", ...PASSES, "--print-call-graph", "-o", whole)).join("\n"));
  const names = ["--import-namespace=viewer", "--export-prefix=%"];
  binaryen("wasm-split", whole, `--split-funcs=@${list}`, ...names, "-o1", join(parts, "viewer.wasm"), "-o2", join(parts, "extras.wasm"));
  renameSync(parts, done);
  return done;
}
