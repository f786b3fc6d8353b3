// The element's scenes, cameras, light, poster, rotation, highlight, checking and worker, and how its camera behaves.

/* global document, window */

import assert from "node:assert/strict";
import { join } from "node:path";
import { colourAt, difference, outcomeOf, picture, shown, withViewer } from "./browser.mjs";
import * as fixtures from "./fixtures.mjs";
import {
  FLAG, HEIGHT, WIDTH, assertAlike, assertShows, cameraOf, drop, lookFromFront, models, modulesIn, native, nativePicture, onPage, pixelOf,
  quartersAt, save, server, setAttributes, setSource, visit, visitOnWebGl,
} from "./visitor.mjs";

const MIDDLE = [WIDTH / 2, HEIGHT / 2];
const colourOfMiddle = async (page) => colourAt(await picture(page), MIDDLE);
const option = async (page, label) => {
  if (await page.locator("#options").isHidden()) await page.getByRole("button", { name: "Options" }).click();
  return page.locator("#options").getByLabel(label);
};

/** The rows from `top` to `bottom` that hold a pixel which is not white, or `null` if there is none. */
function rowsFilled({ data, width }) {
  const [first, last] = [data.findIndex((value) => value < 235), data.findLastIndex((value) => value < 235)];
  return first < 0 ? null : [first, last].map((at) => Math.floor(at / 4 / width));
}

visitOnWebGl("the file's scenes and cameras are offered, and an empty one says so", async (page) => {
  const { scenes, cameras, defaultScene } = await drop(page, save("scenes.glb", fixtures.twoScenes().glb()));
  assert.deepEqual([scenes, cameras, defaultScene, await colourOfMiddle(page)], [["Lawn", "Lake", "Void"], ["Aside"], 0, "green"]);
  await (await option(page, "Camera")).selectOption("Aside");
  await page.keyboard.press("Escape");
  assert.deepEqual([await colourOfMiddle(page), colourAt(await picture(page), pixelOf(3, 0))], ["none", "green"]);
  assert.equal((await withViewer(page, (viewer, at) => viewer.pick(...at), pixelOf(3, 0))).node, 0);
  await page.keyboard.press("Shift+ArrowUp");
  assert.equal(colourAt(await picture(page), pixelOf(3, 1.2)), "green", "the free camera takes over where the file's was");
  assert.equal(await page.locator("#viewpoint").inputValue(), "");

  await (await option(page, "Scene")).selectOption("Lake");
  assert.equal(await colourOfMiddle(page), "blue");
  await setAttributes(page, { scene: "Void" });
  assert.equal(await page.locator(".remark").textContent(), "This scene has no mesh to show.");
});

visitOnWebGl("an environment lights the model as it does natively, and a bad one is told", async (page, fetched) => {
  save("jumper.glb", fixtures.jumper().glb());
  save("red.hdr", fixtures.panorama([250, 20, 20]));
  await setAttributes(page, { controls: null, environment: "red.hdr" });
  await drop(page, join(models, "jumper.glb"));
  assertAlike("With an environment", await picture(page), nativePicture("jumper.glb", "--environment", "red.hdr"));
  assert.deepEqual(modulesIn(fetched), ["environment", "extras", "glsl", "viewer"]);

  const { error } = await outcomeOf(page, () => setAttributes(page, { environment: "flag.glb" }));
  assert.match(error, /^Cannot use the environment flag\.glb: .*Radiance/);
  assert.deepEqual([await page.locator(".remark").textContent(), await colourOfMiddle(page)], [error, "red"]);

  await page.locator("#files").setInputFiles(save("green.hdr", fixtures.panorama([20, 250, 20])));
  await page.locator(".remark").waitFor({ state: "hidden" });
  await (await option(page, "Show the environment")).check();
  assert.deepEqual([await colourOfMiddle(page), colourAt(await picture(page), [5, 400])], ["green", "green"]);
  await page.getByRole("button", { name: "Back to the studio light" }).click();
  await page.keyboard.press("Escape");
  assert.equal(await colourOfMiddle(page), "none");
});

visitOnWebGl("a lazy viewer shows its poster and fetches nothing until it is scrolled to", async (page, fetched) => {
  await page.locator("img").evaluate((poster) => poster.isConnected);
  await page.evaluate(() => new Promise((resolve) => window.requestAnimationFrame(() => window.setTimeout(resolve, 100))));
  assert.deepEqual(fetched.filter((path) => /\.(wasm|glb)$|reader/.test(path)), []);

  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route("**/draco.glb", async (route) => (await held, route.continue()));
  await page.locator("maquette-viewer").scrollIntoViewIfNeeded();
  await page.locator("img").evaluate((poster) => poster.decode());
  assert.equal(colourAt(await picture(page), pixelOf(-3, 3)), "red", "the poster shows while the model loads");
  release();
  await shown(page);
  assert.deepEqual([await page.locator("img").isHidden(), await colourOfMiddle(page)], [true, "green"]);
}, {
  get query() {
    save("draco.glb", fixtures.draco().glb());
    save("poster.png", fixtures.quarters());
    save("lazy.html", `<!doctype html><script type="module" src="maquette-viewer.js"></script><div style="height: 3000px"></div>
      <maquette-viewer src="draco.glb" poster="poster.png" loading="lazy"></maquette-viewer>`);
    return "lazy.html";
  },
});

visitOnWebGl("a viewer from another origin starts its worker, as on a CDN", async (page) => {
  const cdn = server.address.replace("localhost", "127.0.0.1");
  await page.route(`${cdn}**`, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, headers: { ...response.headers(), "access-control-allow-origin": "*" } });
  });
  save("cdn.html", `<!doctype html><script type="module" src="${cdn}maquette-viewer.js"></script><maquette-viewer src="flag.glb"></maquette-viewer>`);
  await page.goto(`${server.address}cdn.html`);
  await shown(page);
  assert.equal(await withViewer(page, (viewer) => viewer.model.clips.length), 2);
});

visitOnWebGl("it rotates by itself, and waits while the user moves it", async (page) => {
  await assertShows(page, await drop(page, join(models, "flag.glb")), FLAG);
  await (await option(page, "Rotate")).check();
  await page.waitForFunction(() => document.querySelector("maquette-viewer").camera.eye[0] < -1);
  const { eye, target } = await cameraOf(page);
  assert(Math.abs(Math.hypot(...eye) - 4 / Math.tan(Math.PI / 12)) < 1e-3 && Math.hypot(eye[1], ...target) < 1e-4, `${eye} ${target}`);
  const [moved, later] = await withViewer(page, async (viewer) => {
    viewer.dispatchEvent(new window.KeyboardEvent("keydown", { key: "ArrowUp" }));
    const moved = viewer.camera;
    await new Promise((resolve) => window.requestAnimationFrame(() => window.requestAnimationFrame(resolve)));
    return [moved, viewer.camera];
  });
  assert.deepEqual(later, moved);
});

visitOnWebGl("a picked part glows until the pick is cleared", async (page) => {
  await drop(page, save("scenes.glb", fixtures.twoScenes().glb()));
  await lookFromFront(page);
  const plain = await picture(page);
  await page.mouse.click(...(await onPage(page, 0, 0)));
  const [red, , blue] = (await picture(page)).data.subarray(4 * (MIDDLE[1] * WIDTH + MIDDLE[0]));
  assert(red > 150 && blue > 120, `${red} ${blue}`);
  await page.keyboard.press("Escape");
  // The key has also brought up the focus ring.
  await withViewer(page, (viewer) => viewer.blur());
  assert.equal(difference(await picture(page), plain).far, 0);
  await setAttributes(page, { highlight: null });
  await page.mouse.click(...(await onPage(page, 0, 0)));
  assert.deepEqual([await colourOfMiddle(page), await page.locator("#picked").isVisible()], ["green", true]);
});

visitOnWebGl("checking is fetched on demand, and finds what the native program does", async (page, fetched) => {
  const flag = fixtures.flag({ image: "gone.png", clip: fixtures.MARKUP });
  flag.json.accessors[0].max = [9, 9, 9];
  save("faulty/flag.bin", flag.binary);
  save("faulty/flag.gltf", flag.text("flag.bin"));
  await setSource(page, "faulty/flag.gltf");
  assert(!modulesIn(fetched).includes("check"));
  const reportOf = (path) => {
    try {
      return JSON.parse(native("check", path, "--json")).findings;
    } catch ({ stdout }) {
      return JSON.parse(stdout).findings;
    }
  };
  const brief = (findings) => findings.map(({ severity, code }) => `${severity}: ${code}`);
  const expected = brief(reportOf("faulty/flag.gltf"));
  assert(expected.includes("error: ACCESSOR_MAX_MISMATCH") && expected.includes("error: IO_ERROR"), `${expected}`);
  assert.deepEqual(brief(await withViewer(page, (viewer) => viewer.check())), expected);

  await drop(page, save("cut.glb", fixtures.flag().glb().subarray(0, 900)));
  await page.getByRole("button", { name: "Check" }).click();
  await page.locator("#findings li").first().waitFor();
  assert.deepEqual(await page.locator("#findings code").allTextContents(), brief(reportOf("cut.glb")), "a file that cannot be shown is checked too");
  await drop(page, save("banner.fbx", fixtures.fbx("cloth.png")), save("cloth.png", fixtures.quarters()));
  assert.deepEqual(brief(await withViewer(page, (viewer) => viewer.check())), brief(reportOf("banner.fbx")));
});

visit("the page stays responsive while 100 MB load", async (page) => {
  await setSource(page, "flag.glb");
  await withViewer(page, (viewer) => (viewer.pause(), viewer.removeAttribute("autoplay")));
  const glb = fixtures.heavy().glb();
  assert(glb.length > 100e6);
  save("heavy.glb", glb);
  // The time that the page's thread works is measured, and not the time that passes, which a busy machine stretches.
  const tasks = await page.context().newCDPSession(page);
  const events = [];
  tasks.on("Tracing.dataCollected", ({ value }) => events.push(...value));
  await tasks.send("Tracing.start", { traceConfig: { includedCategories: ["disabled-by-default-devtools.timeline", "__metadata"] } });
  const outcome = await setSource(page, "heavy.glb");
  await Promise.all([new Promise((resolve) => tasks.once("Tracing.tracingComplete", resolve)), tasks.send("Tracing.end")]);
  const workOf = (name) => {
    const threads = events.filter(({ name: kind, args }) => kind === "thread_name" && args.name.startsWith(name));
    return events.filter(({ name: kind, pid, tid }) => kind === "RunTask" && threads.some((one) => one.pid === pid && one.tid === tid)).map(({ tdur = 0 }) => tdur / 1000);
  };
  const [longest, inWorker] = ["CrRendererMain", "DedicatedWorker"].map((name) => workOf(name).reduce((a, b) => Math.max(a, b), 0));
  console.log(`While ${glb.length} bytes loaded, the page's longest task took ${longest.toFixed(0)} ms, and the worker's ${inWorker.toFixed(0)} ms`);
  assert(longest > 0 && longest < 100 && longest < inWorker / 2);
  await assertShows(page, outcome, FLAG);
});

visitOnWebGl("a new clip is framed until the user moves the camera", async (page) => {
  await setAttributes(page, { controls: null });
  await drop(page, save("jumper.glb", fixtures.jumper().glb()));
  const showEndOf = async (clip) => {
    await withViewer(page, (viewer, clip) => (viewer.play(clip), viewer.pause(), (viewer.currentTime = 2)), clip);
    return rowsFilled(await picture(page));
  };
  const [idle, jump] = [await showEndOf("Idle"), await showEndOf("Jump")];
  assert(idle[1] - idle[0] > 0.8 * HEIGHT && jump[0] > 0 && jump[1] < HEIGHT / 4, `${idle} ${jump}`);
  await showEndOf("Idle");
  await page.keyboard.press("ArrowLeft");
  assert.equal(await showEndOf("Jump"), null);
  await page.keyboard.press("f");
  assert.deepEqual(rowsFilled(await picture(page)), jump);
});

visitOnWebGl("zooming stops in front of the model, wherever the cursor is", async (page) => {
  await setAttributes(page, { controls: null });
  await drop(page, save("dark.glb", fixtures.jumper([0.1, 0.1, 0.1, 1]).glb()));
  for (const [offsetX, offsetY] of [MIDDLE, [400, 200], [8, 8]]) {
    await withViewer(page, (viewer, at) => {
      viewer.frame();
      const [area, { x, y }] = [viewer.shadowRoot.querySelector(".area"), viewer.getBoundingClientRect()];
      for (let step = 0; step < 100; step++) area.dispatchEvent(new window.WheelEvent("wheel", { deltaY: -300, clientX: x + at[0], clientY: y + at[1] }));
    }, [offsetX, offsetY]);
    const distance = Math.hypot(...(await cameraOf(page)).eye);
    assert(distance > 0.99 && distance < 1.1, `${distance} from the ball's centre`);
    const { data } = await picture(page);
    assert(data.filter((value) => value < 200).length > 0.05 * data.length, "the ball is in view");
  }
});

visitOnWebGl("keys work before anything is clicked, and the page names them", async (page) => {
  await shown(page);
  await page.keyboard.press("Space");
  assert(await withViewer(page, (viewer) => viewer.paused));
  const first = await cameraOf(page);
  for (const [key, reset] of [["ArrowRight", "f"], ["Shift+ArrowUp", "Home"], ["+", "f"]]) {
    await page.keyboard.press(key);
    assert.notDeepEqual(await cameraOf(page), first, key);
    await page.keyboard.press(reset);
    assert.deepEqual(await cameraOf(page), first, reset);
  }
  await page.getByRole("button", { name: "Controls" }).click();
  assert.match(await page.locator("#help").innerText(), /arrows[^]*\+ and −[^]*F or Home[^]*Space/);

  assert.match(page.url(), /\?src=flag\.glb$/);
  await drop(page, join(models, "flag.glb"));
  assert.equal(page.url(), server.address, "the address no longer names the old model");
}, { query: "?src=flag.glb", plays: true });
