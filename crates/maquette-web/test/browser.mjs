// Drives Chromium, and looks at its pictures.

/* global document, requestAnimationFrame */

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { PNG } from "pngjs";

/** WebGPU on the CPU, so that every machine draws the same. */
const SOFTWARE_WEBGPU = ["--enable-unsafe-webgpu", "--enable-features=Vulkan", "--use-vulkan=swiftshader", "--use-angle=swiftshader"];

/** The program that the environment variable `setting` names, or else the first of `names` on the path. */
export function programOf(setting, ...names) {
  const onPath = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const program = process.env[setting] ?? onPath.find(existsSync);
  assert(program, `there is no ${names[0]} on PATH; install it, or set ${setting}`);
  return program;
}

export const launch = () => chromium.launch({ executablePath: programOf("CHROMIUM", "chromium"), args: SOFTWARE_WEBGPU });

/** Settles with the viewer's next `load` event as its model, or its next `error` event as `{ error }`. */
export async function outcomeOf(page, act) {
  const held = await page.evaluateHandle(() => {
    const viewer = document.querySelector("maquette-viewer");
    const outcome = new Promise((resolve) => {
      viewer.addEventListener("load", ({ detail }) => resolve(detail));
      viewer.addEventListener("error", ({ message }) => resolve({ error: message }));
    });
    return { outcome };
  });
  await act();
  return held.evaluate(({ outcome }) => outcome);
}

export const withViewer = (page, work, value) => page.locator("maquette-viewer").evaluate(work, value);

export const shown = (page) => page.waitForFunction(() => {
  const viewer = document.querySelector("maquette-viewer");
  return viewer?.model && viewer.shadowRoot.querySelector(".notice").hidden;
});

/** The viewer as it is on the screen. */
export async function picture(page) {
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  return PNG.sync.read(await page.screenshot({ clip: await page.locator("maquette-viewer").boundingBox() }));
}

/** As the tests' page shows what the viewer leaves transparent. */
export function overWhite({ width, height, data }) {
  return { width, height, data: data.map((value, at) => Math.round(255 + ((value - 255) * data[at | 3]) / 255)) };
}

/** The name of the vivid colour at a pixel, or "none" for grey. */
export function colourAt({ data, width }, [x, y]) {
  const rgb = [...data.subarray(4 * (Math.round(y) * width + Math.round(x))).subarray(0, 3)];
  const [least, most] = [Math.min(...rgb), Math.max(...rgb)];
  if (most - least < 80) return "none";
  return { 100: "red", "010": "green", "001": "blue", 110: "yellow" }[rgb.map((value) => Number(value > (least + most) / 2)).join("")];
}

/** The mean difference of a channel, and the share of pixels that differ by more than 24 in any. */
export function difference(a, b) {
  assert.deepEqual([a.width, a.height], [b.width, b.height]);
  let [sum, far] = [0, 0];
  for (let at = 0; at < a.data.length; at += 4) {
    const gaps = [0, 1, 2].map((channel) => Math.abs(a.data[at + channel] - b.data[at + channel]));
    sum += gaps[0] + gaps[1] + gaps[2];
    far += Math.max(...gaps) > 24;
  }
  return { mean: sum / (3 * a.width * a.height), far: far / (a.width * a.height) };
}
