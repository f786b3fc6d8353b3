// Installs the npm tarball in a new Vite project, as a user would.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import * as vite from "vite";
import { home } from "../scripts/cargo.mjs";
import { colourAt, launch, picture, shown } from "./browser.mjs";
import { draco, zip } from "./fixtures.mjs";

const root = mkdtempSync(join(tmpdir(), "maquette-vite-"));
const run = (program, ...values) => execFileSync(program, values, { cwd: root, encoding: "utf8" });
const FILES = {
  "package.json": `{ "private": true, "type": "module" }`,
  "index.html": `<!doctype html><script type="module" src="/main.ts"></script><maquette-viewer style="width: 200px"></maquette-viewer>`,
  "public/square.zip": zip({ "square.glb": draco().glb() }),
  "main.ts": `
    import "maquette-viewer";
    import type { Hit } from "maquette-viewer";

    const viewer = document.querySelector("maquette-viewer")!;
    viewer.addEventListener("load", ({ detail }) => (document.title = detail.name));
    viewer.addEventListener("pick", ({ detail }) => detail satisfies Hit | null);
    viewer.addEventListener("click", (event) => event.target);
    viewer.load("/square.zip");
    // @ts-expect-error: the types are not just \`any\`.
    export const wrong = () => viewer.play(true);
  `,
};
let browser;

before(async () => {
  mkdirSync(join(root, "public"));
  for (const [path, content] of Object.entries(FILES)) writeFileSync(join(root, path), content);
  run("npm", "install", "--silent", "--offline", "--no-audit", `./${run("npm", "pack", "--silent", home).trim()}`);
  browser = await launch();
});

after(async () => {
  await browser?.close();
  rmSync(root, { recursive: true });
});

async function assertShowsSquare(server) {
  const page = await browser.newPage();
  try {
    await page.goto(server.resolvedUrls.local[0]);
    await shown(page);
    const seen = await picture(page);
    assert.deepEqual([await page.title(), colourAt(seen, [100, 75]), colourAt(seen, [5, 75])], ["square.glb", "green", "none"]);
  } finally {
    await page.close();
    await server.close();
  }
}

test("its types stand alone", () => {
  const options = ["--noEmit", "--strict", "--target", "es2022", "--module", "esnext", "--moduleResolution", "bundler"];
  assert.equal(run(join(home, "node_modules/.bin/tsc"), ...options, "main.ts"), "");
});

test("a server that renders pages can import it", () => {
  const script = `import("maquette-viewer").then((all) => console.log(Object.keys(all).join()))`;
  assert.equal(run(process.execPath, "-e", script).trim(), "MaquetteViewer");
});

test("it draws under Vite's development server", async () => {
  await assertShowsSquare(await (await vite.createServer({ root, logLevel: "warn", server: { port: 0 } })).listen());
});

test("it draws in Vite's build", async () => {
  await vite.build({ root, logLevel: "warn" });
  await assertShowsSquare(await vite.preview({ root, logLevel: "warn", preview: { port: 0 } }));
});
