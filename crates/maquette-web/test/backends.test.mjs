// Holds the pictures of WebGPU and WebGL 2 to each other and to the native program's, in Chromium and in Firefox.

/* global window, GPU, HTMLCanvasElement, WebGL2RenderingContext */

import assert from "node:assert/strict";
import { difference, outcomeOf, picture, shown, withViewer } from "./browser.mjs";
import { picturesInFirefox } from "./firefox.mjs";
import * as fixtures from "./fixtures.mjs";
import {
  FLAG, HEIGHT, WIDTH, assertAlike, assertShows, models, modulesIn, nativePicture, quartersAt, save, setAttributes, setSource, slowTest, visit,
  visitOnWebGl, withPage, withoutWebGpu,
} from "./visitor.mjs";

const MOVED = { attributes: { clip: "Sway", ground: "" }, time: 1.5, camera: { eye: [-3, 4, 9], target: [0.5, 0, 0] } };

/** Saves the models, and draws the still life at rest and moved, and then the showpiece. */
function nativePictures() {
  save("still.glb", fixtures.stillLife().glb());
  save("showpiece.glb", fixtures.showpiece().glb());
  const moved = nativePicture("still.glb", "--clip", "Sway", "--time", "1.5", "--ground", "--eye=-3,4,9", "--target=0.5,0,0");
  return [nativePicture("still.glb"), moved, nativePicture("showpiece.glb")];
}

let expected;

slowTest("WebGPU and WebGL 2 draw the same picture, which is the native one", async () => {
  expected = nativePictures();
  assert(difference(expected[0], expected[1]).far > 0.1, "the comparison tells two pictures apart");
  const draw = (backend, modules) => async (page, fetched) => {
    await setAttributes(page, { autoplay: null, controls: null });
    assert.deepEqual((await setSource(page, "still.glb")).warnings, []);
    const pictures = [await picture(page)];
    await setAttributes(page, MOVED.attributes);
    await withViewer(page, (viewer, { time, camera }) => Object.assign(viewer, { currentTime: time, camera }) && null, MOVED);
    pictures.push(await picture(page));
    await setAttributes(page, { ground: null });
    assert.deepEqual((await setSource(page, "showpiece.glb")).warnings, []);
    pictures.push(await picture(page));
    assert.deepEqual([await withViewer(page, (viewer) => viewer.backend), modulesIn(fetched)], [backend, modules]);
    return pictures;
  };
  const webGpu = await withPage(draw("webgpu", ["extras", "viewer"]));
  const webGl = await withPage(draw("webgl2", ["extras", "glsl", "viewer"]), { prepare: withoutWebGpu });
  expected.forEach((native, index) => {
    assertAlike(`WebGPU and native, picture ${index}`, webGpu[index], native);
    assertAlike(`WebGL 2 and WebGPU, picture ${index}`, webGl[index], webGpu[index], { most: 0.2, mostFar: 0.001 });
  });
});

slowTest("Firefox draws the native picture on WebGL 2", async () => {
  expected ??= nativePictures();
  const shots = [{ src: "still.glb" }, { src: "still.glb", ...MOVED }, { src: "showpiece.glb" }];
  const seen = await picturesInFirefox(models, shots, [WIDTH, HEIGHT]);
  assert.deepEqual(seen.map(({ backend }) => backend), ["webgl2", "webgl2", "webgl2"]);
  expected.forEach((native, index) => assertAlike(`Firefox and native, picture ${index}`, seen[index].picture, native));
});

visit("a browser with WebGPU but no adapter falls back, and two viewers share its context", async (page) => {
  await shown(page);
  save("draco.glb", fixtures.draco().glb());
  await withViewer(page, async (viewer) => {
    const other = viewer.ownerDocument.createElement("maquette-viewer");
    other.style = "inset: auto; width: 700px; height: 20px";
    viewer.before(other);
    await other.load("draco.glb");
    other.remove();
  });
  await assertShows(page, await withViewer(page, (viewer) => viewer.model), FLAG);
  assert.equal(await withViewer(page, (viewer) => viewer.backend), "webgl2");
}, { query: "?src=flag.glb", prepare: () => (GPU.prototype.requestAdapter = async () => null) });

visitOnWebGl("on WebGL 2, a Basis image becomes each compressed format, and a lost context is told", async (page) => {
  save("basis.glb", fixtures.basis().glb());
  for (const [extension, format] of [["bptc", 0x8e8d], ["astc", 0x93d0], ["etc", 0x9279]]) {
    await page.evaluate((extension) => (window.extension = extension), extension);
    await assertShows(page, await setSource(page, "basis.glb"), ["yellow", "yellow", "yellow", "yellow"]);
    assert((await page.evaluate(() => window.formats)).includes(format), extension);
    const lost = await outcomeOf(page, () => page.evaluate(() => window.gl.getExtension("WEBGL_lose_context").loseContext()));
    assert.match(lost.error, /GPU was lost/);
  }
  assert.deepEqual(await quartersAt(page, 0, 2), ["none", "none", "none", "none"]);
}, {
  // The software adapter, which has all three, passes for a GPU that has one.
  prepare: () => {
    const { getExtension, texStorage2D } = WebGL2RenderingContext.prototype;
    WebGL2RenderingContext.prototype.getExtension = function (name) {
      const isHidden = /debug_renderer/.test(name) || (/compress/.test(name) && !name.endsWith(window.extension));
      return isHidden ? null : getExtension.call(this, name);
    };
    WebGL2RenderingContext.prototype.texStorage2D = function (...values) {
      window.gl = this;
      (window.formats ??= []).push(values[2]);
      return texStorage2D.apply(this, values);
    };
  },
});

visitOnWebGl("a browser with neither says so, and downloads no module", async (page, fetched) => {
  assert.match(await page.getByRole("alert").textContent(), /needs WebGPU or WebGL 2, which this browser lacks/);
  assert.deepEqual(modulesIn(fetched), []);
}, { query: "?src=flag.glb", prepare: () => (HTMLCanvasElement.prototype.getContext = () => null) });
