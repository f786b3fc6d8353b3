// Runs cargo for WebAssembly. As a command, it passes its arguments on: node scripts/cargo.mjs clippy

import { spawnSync } from "node:child_process";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const home = fileURLToPath(new URL("..", import.meta.url));
const target = join(resolve(process.env.CARGO_TARGET_DIR ?? join(home, "../../target")), "web");
export const built = join(target, "wasm32-unknown-unknown/release");

export function cargo(command, ...rest) {
  // The standard library is compiled here too, for size and with no panic messages. That saves 65 KB gzipped, and
  // takes options that are not stable yet.
  const unstable = ["-Zbuild-std=std,panic_abort", "-Zbuild-std-features=optimize_for_size", "-Zprofile-hint-mostly-unused"];
  const env = {
    CC_wasm32_unknown_unknown: "clang",
    ...process.env,
    RUSTC_BOOTSTRAP: "1",
    CARGO_TARGET_DIR: target,
    CARGO_BUILD_BUILD_DIR: target,
    CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS:
      "--cfg=maquette_web -Zunstable-options -Cpanic=immediate-abort -Ctarget-feature=+simd128",
    CFLAGS_wasm32_unknown_unknown: "-DUFBX_NO_LIBC -DUFBX_NO_STDIO -DUFBX_STRING_PREFIX= -DNDEBUG",
  };
  // It would take the place of the flags above.
  delete env.RUSTFLAGS;
  // Copying a value with one instruction, and not piece by piece, saves another 7 KB.
  const copies = JSON.stringify(["memcpy", "memmove"].map((call) => `-Cllvm-args=-max-store-${call}=1`));
  const forViewer = ["-Zprofile-rustflags", `--config=profile.release.package.viewer.rustflags=${copies}`];
  const options = ["--release", "--target=wasm32-unknown-unknown", ...unstable, ...forViewer];
  const { status, error } = spawnSync("cargo", [command, ...options, ...rest], { cwd: home, env, stdio: "inherit" });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) cargo(...process.argv.slice(2));
