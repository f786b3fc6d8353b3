// Builds the package into dist/ and the static page into site/, and prints what each file weighs.

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import esbuild from "esbuild";
import { built, cargo, home } from "./cargo.mjs";
import { shrink } from "./shrink.mjs";

const DECODERS = ["basis", "check", "draco", "environment", "fbx", "glsl", "meshopt"];

process.chdir(home);
cargo("build");
for (const folder of ["dist", "site"]) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
}
cpSync(shrink(`${built}/viewer.wasm`), "dist", { recursive: true });
for (const name of DECODERS) writeFileSync(`dist/${name}.wasm`, readFileSync(`${built}/${name}.wasm`));

const common = { bundle: true, minify: true, format: "esm", target: "es2023" };
const cssAsText = {
  name: "css as text",
  setup: (build) =>
    build.onLoad({ filter: /\.css$/ }, async ({ path }) => ({
      contents: (await esbuild.transform(readFileSync(path), { loader: "css", minify: true })).code,
      loader: "text",
    })),
};
const { metafile } = await esbuild.build({
  ...common,
  entryPoints: { "maquette-viewer": "src/index.ts" },
  outdir: "dist",
  splitting: true,
  metafile: true,
  plugins: [cssAsText],
});
// Each worker is one classic script with no imports, which a bundler can copy as it is.
await esbuild.build({ ...common, entryPoints: ["src/worker/reader.ts", "src/worker/unzip.ts"], outdir: "dist", format: "iife" });
cpSync("dist", "site", { recursive: true });
cpSync("page/index.html", "site/index.html");
await esbuild.build({ ...common, entryPoints: ["page/page.ts"], outdir: "site" });

execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--project", "tsconfig.types.json"], { stdio: "inherit" });
cpSync("node_modules/fflate/LICENSE", "dist/LICENSE-fflate");
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) cpSync(`../../${licence}`, `dist/${licence}`);

const imported = metafile.outputs["dist/maquette-viewer.js"].imports.filter(({ kind }) => kind === "import-statement");
const first = ["viewer.wasm", "reader.js", "maquette-viewer.js", ...imported.map(({ path }) => path.replace("dist/", ""))];
const later = readdirSync("dist").filter((name) => /\.(js|wasm)$/.test(name) && !first.includes(name));
const gzipped = (name) => gzipSync(readFileSync(`dist/${name}`), { level: 9 }).length;
const print = (bytes, what) => console.log(`${(bytes / 1000).toFixed(1).padStart(7)} KB gzipped  ${what}`);
print(first.reduce((sum, name) => sum + gzipped(name), 0), `to show a plain animated GLB: ${first.join(", ")}`);
for (const name of later) print(gzipped(name), `${name}, when it is needed`);
