// Serves the built page with a folder of models, and uses it in Chromium as a visitor would. MAQUETTE names the native
// program.

/* global document, window */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { PNG } from "pngjs";
import { serve, site } from "../scripts/serve.mjs";
import { colourAt, difference, launch, outcomeOf, overWhite, picture, withViewer } from "./browser.mjs";
import * as fixtures from "./fixtures.mjs";

export const [WIDTH, HEIGHT] = [640, 480];
export const FLAG = ["red", "green", "blue", "yellow"];
export const NOTHING = ["none", "none", "none", "none"];

export const models = mkdtempSync(join(tmpdir(), "maquette-web-"));
export const native = (...values) => execFileSync(process.env.MAQUETTE ?? "maquette", values, { cwd: models, stdio: "pipe" });
/** The paths that the server redirects or answers with a status of their own, and those that it was asked for. */
export const [redirects, served] = [new Map(), []];
export let server;
let browser;

before(async () => {
  [browser, server] = await Promise.all([launch(), serve([site, models], 0, (path) => (served.push(path), redirects.get(path)))]);
  save("flag.glb", fixtures.flag().glb());
});

after(async () => {
  await browser?.close();
  server?.close();
  rmSync(models, { recursive: true });
});

export function save(path, bytes) {
  mkdirSync(dirname(join(models, path)), { recursive: true });
  writeFileSync(join(models, path), bytes);
  return join(models, path);
}

/** The viewer at a known size, on white. */
export const PLAIN_STYLE = `maquette-viewer { width: ${WIDTH}px; height: ${HEIGHT}px; background: white }`;

export const withoutWebGpu = () => delete window.Navigator.prototype.gpu;

const withoutAutoplay = () => window.addEventListener("DOMContentLoaded", () => document.querySelector("maquette-viewer")?.removeAttribute("autoplay"));

/** Runs `run` on a page of its own, and fails on any error that the page does not handle or that WebGL logs. */
export async function withPage(run, { query = "", prepare = [], style = PLAIN_STYLE, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: WIDTH, height: HEIGHT + 53 }, ...options });
  const [fetched, errors] = [[], []];
  try {
    page.on("request", (request) => fetched.push(new URL(request.url()).pathname.slice(1) || "index.html"));
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => /INVALID_/.test(message.text()) && errors.push(message.text()));
    for (const script of [prepare].flat()) await page.addInitScript(script);
    await page.goto(server.address + query);
    if (style) await page.addStyleTag({ content: style });
    const result = await run(page, fetched);
    assert.deepEqual(errors, []);
    return result;
  } finally {
    await page.close();
  }
}

export const slowTest = (name, run) => test(name, { timeout: 180_000 }, run);

export const visit = (name, run, options) => slowTest(name, () => withPage(run, options));

/**
 * As {@link visit}, on WebGL 2. What does not depend on the graphics path is tested there, because it starts sooner on a
 * software adapter. Clips do not start by themselves unless the test `plays` them, because that keeps the adapter busy.
 */
export const visitOnWebGl = (name, run, { prepare = [], plays = false, ...options } = {}) =>
  visit(name, run, { ...options, prepare: [withoutWebGpu, plays ? [] : withoutAutoplay, prepare].flat() });

/** A drop as the system makes it, of files or folders. */
export const drop = (page, ...files) => outcomeOf(page, async () => {
  const session = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", { type, x: 300, y: 300, data: { items: [], files, dragOperationsMask: 1 } });
  }
});

export const setSource = (page, src) => outcomeOf(page, () => withViewer(page, (viewer, src) => {
  document.getElementById("welcome").hidden = true;
  viewer.src = src;
}, src));

/** Pauses at `time`, and looks along -Z from where a metre is 60 pixels. */
export const lookFromFront = (page, time = 0) => withViewer(page, (viewer, [time, distance]) => {
  viewer.pause();
  viewer.currentTime = time;
  viewer.camera = { eye: [0, 0, distance], target: [0, 0, 0] };
}, [time, HEIGHT / 60 / 2 / Math.tan(Math.PI / 12)]);

export const pixelOf = (x, y) => [WIDTH / 2 + 60 * x, HEIGHT / 2 - 60 * y];

export async function onPage(page, x, y) {
  const [box, [right, down]] = [await page.locator("maquette-viewer").boundingBox(), pixelOf(x, y)];
  return [box.x + right, box.y + down];
}

/** The colours of the four quarters of a square whose middle is at (x, y). */
export async function quartersAt(page, x = 0, y = 0, scale = 1) {
  const seen = await picture(page);
  return [[-1, 1], [1, 1], [-1, -1], [1, -1]].map(([right, up]) => colourAt(seen, pixelOf(x + (right * scale) / 2, y + (up * scale) / 2)));
}

export async function assertShows(page, outcome, colours) {
  assert.deepEqual([outcome.error, outcome.warnings], [undefined, []]);
  await lookFromFront(page);
  assert.deepEqual(await quartersAt(page), colours);
}

export async function drag(page, [x, y], [right, down], button = "left") {
  await page.mouse.move(x, y);
  await page.mouse.down({ button });
  await page.mouse.move(x + right, y + down, { steps: 2 });
  await page.mouse.up({ button });
}

export const modulesIn = (fetched) => fetched.filter((path) => path.endsWith(".wasm")).map((path) => basename(path, ".wasm")).sort();

/** Picks files in the chooser that a click on `opener` opens. */
export async function choose(page, opener, ...files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.locator(opener).click()]);
  return outcomeOf(page, () => chooser.setFiles(files));
}

/** What the native program draws of a saved model, as the tests' page would show it. */
export function nativePicture(model, ...options) {
  native("render", model, "-o", "native.png", "--size", `${WIDTH}x${HEIGHT}`, "--background", "transparent", ...options);
  return overWhite(PNG.sync.read(readFileSync(join(models, "native.png"))));
}

export function assertAlike(what, a, b, { most = 1, mostFar = 0.005 } = {}) {
  const { mean, far } = difference(a, b);
  console.log(`${what}: a channel differs by ${mean.toFixed(2)}, and ${(100 * far).toFixed(2)}% of pixels by over 24`);
  assert(mean < most && far < mostFar, what);
}

export const setAttributes = (page, attributes) => withViewer(page, (viewer, attributes) => {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null) viewer.removeAttribute(name);
    else viewer.setAttribute(name, value);
  }
}, attributes);

export const cameraOf = (page) => withViewer(page, (viewer) => viewer.camera);
