// Runs cargo for WebAssembly. As a command, it passes its arguments on: node scripts/cargo.mjs clippy

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const home = fileURLToPath(new URL("..", import.meta.url));
const target = join(resolve(process.env.CARGO_TARGET_DIR ?? join(home, "../../target")), "web");
export const built = join(target, "wasm32-unknown-unknown/release");

/** The standard library is compiled here too, for size and with no panic messages, which saves 65 KB gzipped. */
const UNSTABLE = [
  "-Zbuild-std=std,panic_abort",
  "-Zbuild-std-features=optimize_for_size",
  "-Zprofile-hint-mostly-unused",
  "-Zprofile-rustflags",
  "-Ztrim-paths",
];

const LLVM = [
  // A value is copied by one instruction and not piece by piece, which saves 7 KB.
  "max-store-memcpy=1",
  "max-store-memmove=1",
  // Only small functions are inlined, even into their one caller. The others compile sooner, and can be split off.
  "inline-instr-cost=200",
  "inline-call-penalty=1000",
  "inline-threshold=0",
].map((option) => `-Cllvm-args=-${option}`);

/** What Cargo.toml would say if these settings were stable. */
function profile() {
  const setting = (name, text) => `--config=profile.release.package.${name}.${text}`;
  const packages = new Set(readFileSync(join(home, "Cargo.lock"), "utf8").match(/(?<=^name = ").*(?=")/gm));
  return [
    // No path of the builder's machine is to end up in a module.
    "--config=profile.release.trim-paths=true",
    // Code is then generated only for what a module reaches. It is set for each package, since `core` must not have it.
    ...[...packages].map((name) => setting(name, "hint-mostly-unused=true")),
    setting("decoders", `rustflags=${JSON.stringify(LLVM)}`),
    // The relocations tell `reach.mjs` what each function and each constant refers to.
    setting("viewer", `rustflags=${JSON.stringify([...LLVM, "-Clink-arg=--emit-relocs"])}`),
  ];
}

export function cargo(command, ...rest) {
  const env = {
    CC_wasm32_unknown_unknown: "clang",
    ...process.env,
    RUSTC_BOOTSTRAP: "1",
    CARGO_TARGET_DIR: target,
    CARGO_BUILD_BUILD_DIR: target,
    CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS:
      "-Zunstable-options -Cpanic=immediate-abort -Ctarget-feature=+simd128",
    CFLAGS_wasm32_unknown_unknown: "-DUFBX_NO_LIBC -DUFBX_NO_STDIO -DUFBX_STRING_PREFIX= -DNDEBUG",
  };
  // RUSTFLAGS would override the flags above.
  delete env.RUSTFLAGS;
  const options = ["--release", "--target=wasm32-unknown-unknown", ...UNSTABLE, ...profile()];
  const { status, error } = spawnSync("cargo", [command, ...options, ...rest], { cwd: home, env, stdio: "inherit" });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) cargo(...process.argv.slice(2));
