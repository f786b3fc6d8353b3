// Loads, plays and moves models on WebGPU.

/* global document, window, GPUAdapter, GPUDevice */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { site } from "../scripts/serve.mjs";
import { outcomeOf, shown, withViewer } from "./browser.mjs";
import * as fixtures from "./fixtures.mjs";
import {
  FLAG, HEIGHT, NOTHING, assertShows, drag, drop, lookFromFront, models, modulesIn, native, onPage, pixelOf, quartersAt, redirects, save, served,
  server, setSource, visit,
} from "./visitor.mjs";

/** What three.js needs to do the same on WebGPU. */
const MAX_GZIPPED_BYTES = 263_000;

visit("a plain animated GLB takes one module, and less than three.js does", async (page, fetched) => {
  await shown(page);
  await lookFromFront(page);
  assert.deepEqual(await quartersAt(page), FLAG);
  assert.deepEqual(modulesIn(fetched), ["viewer"]);
  // The server also sees what a worker fetches.
  const own = served.map((path) => path.slice(1).split("?")[0] || "index.html").filter((path) => path !== "flag.glb");
  assert(own.includes("reader.js") && own.includes("viewer.wasm"));
  const bytes = own.reduce((sum, path) => sum + gzipSync(readFileSync(join(site, path)), { level: 9 }).length, 0);
  console.log(`The page fetched ${bytes} bytes gzipped: ${own.join(", ")}`);
  assert(bytes < MAX_GZIPPED_BYTES, `${bytes} bytes`);
}, { query: "?src=flag.glb" });

visit("the mouse orbits, pans, zooms and picks", async (page) => {
  await assertShows(page, await drop(page, join(models, "flag.glb")), FLAG);
  await page.mouse.click(...(await onPage(page, 0.5, -0.5)));
  assert.deepEqual((await page.locator("#picked dd").allTextContents()).slice(0, 3), ["Flag", "Flag", "Flag"]);
  const hit = await withViewer(page, (viewer, [x, y]) => viewer.pick(x, y), pixelOf(0.5, -0.25));
  assert(Math.hypot(hit.position[0] - 0.5, hit.position[1] + 0.25, hit.position[2]) < 1e-3, `${hit.position}`);
  await page.mouse.click(...(await onPage(page, 3, 0)));
  assert(await page.locator("#picked").isHidden());

  await drag(page, await onPage(page, -4, 0), [HEIGHT, 0]);
  assert.deepEqual(await quartersAt(page), ["green", "red", "yellow", "blue"], "half a turn shows the back");
  await lookFromFront(page);
  await drag(page, await onPage(page, 0, 0), [180, -60], "right");
  assert.deepEqual([await quartersAt(page), await quartersAt(page, 3, 1)], [NOTHING, FLAG]);
  assert(await page.locator("#picked").isHidden(), "a drag is not a click");

  assert.deepEqual(await quartersAt(page, 3, 1, 2.6), NOTHING);
  await page.mouse.move(...(await onPage(page, 3, 1)));
  await page.mouse.wheel(0, -300);
  assert.deepEqual(await quartersAt(page, 3, 1, 2.6), FLAG, "it grows about the cursor");
});

visit("one finger orbits, and two pinch", async (page) => {
  await assertShows(page, await setSource(page, "flag.glb"), FLAG);
  const session = await page.context().newCDPSession(page);
  const swipe = async (from, to) => {
    for (const [type, places] of [["touchStart", from], ["touchMove", to], ["touchEnd", []]]) {
      const points = await Promise.all(places.map((x) => onPage(page, x, 0)));
      await session.send("Input.dispatchTouchEvent", { type, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
    }
  };
  await swipe([-1, 1], [-2, 2]);
  assert.deepEqual(await quartersAt(page, 0, 0, 3.4), FLAG);
  await swipe([-4], [4]);
  assert.deepEqual(await quartersAt(page), ["green", "red", "yellow", "blue"]);
}, { hasTouch: true });

visit("clips play, and are chosen from the list", async (page) => {
  const { clips } = await setSource(page, "flag.glb");
  assert.deepEqual(clips, [{ name: "Slide", duration: 2 }, { name: "Rise", duration: 2 }]);
  await lookFromFront(page, 1.9);
  assert.deepEqual([await quartersAt(page), await quartersAt(page, 1.9, 0)], [NOTHING, FLAG]);

  await page.getByLabel("Clip").selectOption("Rise");
  await page.waitForFunction(() => document.querySelector("maquette-viewer").currentTime > 0.8);
  await page.getByLabel("Pause").click();
  const time = await withViewer(page, (viewer) => viewer.currentTime);
  assert.deepEqual(await quartersAt(page, 0, time), FLAG);
  assert.equal(await withViewer(page, (viewer) => viewer.currentTime), time);

  const playOnce = (speed) => withViewer(page, (viewer, speed) => new Promise((resolve) => {
    viewer.speed = speed;
    viewer.play("Slide", { loop: false });
    const from = viewer.currentTime;
    viewer.addEventListener("ended", ({ detail }) => resolve([detail.name, from, viewer.currentTime, viewer.paused]));
  }), speed);
  assert.deepEqual(await playOnce(-4), ["Slide", 2, 0, true]);
  assert.deepEqual([await playOnce(4), await quartersAt(page, 2, 0)], [["Slide", 0, 2, true], FLAG]);
  // The rest pose is chosen in the middle of a fade.
  await withViewer(page, (viewer) => viewer.play("Rise", { fade: 1000 }));
  await page.getByLabel("Clip").selectOption("Rest pose");
  assert.deepEqual(await quartersAt(page), FLAG);
  await assert.rejects(withViewer(page, (viewer) => viewer.play("Dance")), /no clip "Dance"/);
  await withViewer(page, (viewer) => viewer.setAttribute("variant", "Blue Flag"));
  assert.deepEqual(await quartersAt(page), ["blue", "blue", "blue", "blue"]);
});

for (const [module, make, colours] of [
  ["draco", () => save("draco.glb", fixtures.draco().glb()), ["green", "green", "green", "green"]],
  ["basis", () => save("basis.glb", fixtures.basis().glb()), ["yellow", "yellow", "yellow", "yellow"]],
  ["meshopt", () => (native("convert", "flag.glb", "meshopt.glb", "--meshopt"), join(models, "meshopt.glb")), FLAG],
]) {
  visit(`${module} is fetched for a file that needs it`, async (page, fetched) => {
    await assertShows(page, await drop(page, make()), colours);
    assert.deepEqual(modulesIn(fetched), [module, "viewer", ...(module === "draco" ? ["extras"] : [])].sort());
  });
}

visit("a Basis image becomes each of the formats that GPUs read", async (page) => {
  save("basis.glb", fixtures.basis().glb());
  for (const [feature, format] of [["bc", "bc7-rgba"], ["astc", "astc-4x4"], ["etc2", "etc2-rgba8"]]) {
    await page.evaluate((feature) => (window.feature = `texture-compression-${feature}`), feature);
    await assertShows(page, await setSource(page, "basis.glb"), ["yellow", "yellow", "yellow", "yellow"]);
    assert((await page.evaluate(() => window.formats)).some((made) => made.startsWith(format)), format);
    await outcomeOf(page, () => page.evaluate(() => window.device.destroy()));
  }
}, {
  // The software adapter, which has all three, passes for a GPU that has one.
  prepare: () => {
    Object.defineProperty(GPUAdapter.prototype, "info", { value: {} });
    Object.defineProperty(GPUAdapter.prototype, "features", { get: () => new Set([window.feature]) });
    const { createTexture } = GPUDevice.prototype;
    GPUDevice.prototype.createTexture = function (descriptor) {
      window.device = this;
      (window.formats ??= []).push(descriptor.format);
      return createTexture.call(this, descriptor);
    };
  },
});

visit("a model that turns out to need the extras is read again with them", async (page, fetched) => {
  const flag = fixtures.flag();
  save("embedded.gltf", flag.text(`data:application/octet-stream;base64,${flag.binary.toString("base64")}`));
  await assertShows(page, await setSource(page, "embedded.gltf"), FLAG);
  assert.deepEqual(modulesIn(fetched), ["extras", "viewer"]);
  assert.equal(fetched.filter((path) => path === "embedded.gltf").length, 1);
});

visit("an FBX finds its texture, and moves", async (page, fetched) => {
  const [model, image] = [save("fbx/banner.fbx", fixtures.fbx("maps\\cloth.png")), save("fbx/cloth.png", fixtures.quarters())];
  await assertShows(page, await setSource(page, "fbx/banner.fbx"), FLAG);
  await lookFromFront(page, 1.9);
  assert.deepEqual([await quartersAt(page), await quartersAt(page, 1.9, 0)], [NOTHING, FLAG]);
  assert.deepEqual(modulesIn(fetched), ["fbx", "viewer"]);

  assert.match((await drop(page, model)).warnings.join(), /cloth\.png/);
  await drop(page, model, image);
  await lookFromFront(page);
  assert.deepEqual(await quartersAt(page), FLAG);
  native("convert", "flag.glb", "flag.maq");
  await assertShows(page, await drop(page, join(models, "flag.maq")), FLAG);
});

visit("an OBJ finds its library and its texture on a server, in a folder, in a drop and in a zip", async (page, fetched) => {
  const files = { "obj/sign.obj": fixtures.obj("looks/sign.mtl"), "obj/looks/sign.mtl": fixtures.mtl("maps/my sign.png"), "obj/looks/maps/my sign.png": fixtures.quarters() };
  const paths = Object.entries(files).map(([path, bytes]) => save(path, bytes));
  await assertShows(page, await setSource(page, "obj/sign.obj"), FLAG);
  assert.deepEqual(modulesIn(fetched), ["fbx", "viewer"]);
  await assertShows(page, await drop(page, join(models, "obj")), FLAG);
  await assertShows(page, await drop(page, save("obj.zip", fixtures.zip(files))), FLAG);
  assert.match((await drop(page, paths[0])).warnings.join(), /sign\.mtl/);
  assert.match((await drop(page, ...paths)).warnings.join(), /used "sign\.mtl"/);
  await lookFromFront(page);
  assert.deepEqual(await quartersAt(page), FLAG);

  // The paths of the artist's machine give only the names.
  save("stale/sign.mtl", fixtures.mtl("C:\\Art\\sign.png"));
  save("stale/sign.png", fixtures.quarters());
  save("stale/model.obj", fixtures.obj("C:\\Art\\sign.mtl"));
  assert.match((await setSource(page, "stale/model.obj")).warnings.join(), /used "sign\.mtl"/);
  await lookFromFront(page);
  assert.deepEqual(await quartersAt(page), FLAG);
});

visit("STL and PLY are shown, in binary and as text", async (page, fetched) => {
  save("scan/sign.png", fixtures.quarters());
  save("scan/sign.ply", fixtures.ply("sign.png"));
  await assertShows(page, await setSource(page, "scan/sign.ply"), FLAG);
  native("convert", "flag.glb", "scan/binary.ply");
  await assertShows(page, await setSource(page, "scan/binary.ply"), FLAG);

  save("print/text.STL", fixtures.stl());
  native("convert", "print/text.STL", "print/binary.stl");
  assert.deepEqual((await drop(page, join(models, "print"))).entries, ["print/binary.stl", "print/text.STL"]);
  for (const name of ["text.STL", "binary.stl"]) {
    assert.deepEqual((await setSource(page, `print/${name}`)).warnings, []);
    await lookFromFront(page);
    const { position } = await withViewer(page, (viewer, [x, y]) => viewer.pick(x, y), pixelOf(0.5, 0.25));
    assert(Math.hypot(position[0] - 0.5, position[1] - 0.25, position[2]) < 1e-3, `${position}`);
  }
  assert.deepEqual(modulesIn(fetched), ["fbx", "viewer"]);
});

visit("a VRM is found in a folder, and seen from its front", async (page) => {
  for (const [extension, front] of [["VRM", -1], ["VRMC_vrm", 1]]) {
    save(`${extension}/readme.txt`, "An avatar.");
    save(`${extension}/avatar.vrm`, fixtures.avatar(extension).glb());
    const { name, warnings } = await drop(page, join(models, extension));
    assert.deepEqual([name, warnings.length], [`${extension}/avatar.vrm`, 1]);
    assert.equal(warnings[0], `extensionsUsed: the model is shown without what the extension ${extension} adds`);
    assert.equal(Math.sign(await withViewer(page, (viewer) => viewer.camera.eye[2])), front);
  }
});

visit("a glTF finds its files on a server, in a folder, in a drop and in a zip", async (page) => {
  const flag = fixtures.flag({ image: "maps/my%20flag.png" });
  // The material is opaque, so the colours must outlast an alpha of zero.
  const files = { "kit/flag.gltf": flag.text("flag.bin"), "kit/flag.bin": flag.binary, "kit/maps/my flag.png": fixtures.quarters(0) };
  const paths = Object.entries(files).map(([path, bytes]) => save(path, bytes));
  await assertShows(page, await setSource(page, "kit/flag.gltf"), FLAG);
  await assertShows(page, await drop(page, join(models, "kit")), FLAG);
  await assertShows(page, await outcomeOf(page, () => page.locator("#files").setInputFiles(paths)), FLAG);
  assert.match((await drop(page, paths[0])).error, /flag\.gltf.*"flag\.bin"/);
  assert.match((await drop(page, paths[0], paths[1])).warnings.join(), /my flag\.png": it was not found/);

  const archive = save("kit.zip", fixtures.zip({ ...files, "draco.glb": fixtures.draco().glb() }));
  await assertShows(page, await drop(page, archive), ["green", "green", "green", "green"]);
  await assertShows(page, await outcomeOf(page, () => page.getByLabel("Model", { exact: true }).selectOption("kit/flag.gltf")), FLAG);
});

visit("a model's files are fetched only from its folder, or from the root that the page names", async (page, fetched) => {
  const flag = fixtures.flag();
  const secrets = ["api/me", "site/shared/flag.bin", "site/kit/.env", "site/kit/.git/config", "site/.hidden/flag.bin"];
  secrets.forEach((path) => save(path, flag.binary));
  /** Loads a glTF in site/kit whose buffer is at `uri`, and lists what else was requested. */
  const attempt = async (uri) => {
    save("site/kit/model.gltf", flag.text(uri));
    fetched.length = 0;
    const outcome = await setSource(page, "site/kit/model.gltf");
    return { outcome, requests: fetched.filter((path) => !/\.(wasm|js|gltf)$/.test(path)) };
  };
  const assertRefused = async (uri, says) => {
    const { outcome, requests } = await attempt(uri);
    assert.deepEqual(requests, [], uri);
    assert.match(outcome.error ?? "it was shown", says, uri);
  };
  const alwaysRefused = [
    ["../../api/me", /outside/],
    ["../../../../../api/me", /outside/],
    ["%2e%2e/%2E%2E/api/me", /outside/],
    ["..%2f..%2fapi%2fme", /outside/],
    ["..\\..\\api\\me", /outside/],
    ["maps/../../../api/me", /outside/],
    ["%252e%252e/%252e%252e/api/me", /twice/],
    ["/api/me", /absolute/],
    ["%2fapi%2fme", /absolute/],
    [`${server.address}api/me`, /absolute|network/],
    [`${server.address.replace("http:", "")}api/me`, /absolute/],
    [".env", /hidden/],
    ["%2Egit/config", /hidden/],
    ["../.hidden/flag.bin", /hidden|outside/],
  ];
  for (const [uri, says] of [...alwaysRefused, ["../shared/flag.bin", /outside.*root/]]) await assertRefused(uri, says);

  // A root that does not hold the model widens nothing, even if its name is the start of the model's path.
  for (const root of ["site/shared", "si"]) {
    await withViewer(page, (viewer, root) => viewer.setAttribute("root", root), root);
    await assertRefused("../shared/flag.bin", /outside/);
  }
  await withViewer(page, (viewer) => viewer.setAttribute("root", "site"));
  for (const [uri, says] of alwaysRefused) await assertRefused(uri, says);
  const { outcome, requests } = await attempt("../shared/flag.bin");
  assert.deepEqual(requests, ["site/shared/flag.bin"]);
  await assertShows(page, outcome, FLAG);

  // Images and the textures of FBX and OBJ follow the same rule, with a warning in place of the error.
  await withViewer(page, (viewer) => viewer.removeAttribute("root"));
  save("site/secret.png", fixtures.quarters());
  save("site/kit/image.glb", fixtures.flag({ image: "../secret.png" }).glb());
  save("site/kit/image.fbx", fixtures.fbx("..\\secret.png"));
  save("site/kit/image.obj", fixtures.obj("image.mtl"));
  save("site/kit/image.mtl", fixtures.mtl("../secret.png"));
  for (const name of ["image.glb", "image.fbx", "image.obj"]) assert.match((await setSource(page, `site/kit/${name}`)).warnings.join(), /secret\.png/);
  assert(!fetched.includes("site/secret.png"));
});

visit("a redirect is followed for the model, and never for a file that it names", async (page) => {
  const flag = fixtures.flag();
  for (const [name, bytes] of [["flag.bin", flag.binary], ["sign.png", fixtures.quarters()], ["sign.mtl", fixtures.mtl("sign.png")]]) {
    save(`private/${name}`, bytes);
    redirects.set(`/upload/${name}`, `/private/${name}`);
  }
  save("upload/buffer.gltf", flag.text("flag.bin"));
  save("upload/image.glb", fixtures.flag({ image: "sign.png" }).glb());
  save("upload/sign.obj", fixtures.obj("sign.mtl"));
  save("upload/sign.ply", fixtures.ply("sign.png"));
  assert.match((await setSource(page, "upload/buffer.gltf")).error, /flag\.bin.*redirect/);
  assert.match((await setSource(page, "upload/image.glb")).warnings.join(), /sign\.png.*redirect/);
  assert.match((await setSource(page, "upload/sign.obj")).warnings.join(), /sign\.mtl.*redirect/);
  assert.match((await setSource(page, "upload/sign.ply")).warnings.join(), /sign\.png.*redirect/);
  assert.deepEqual(served.filter((path) => path.startsWith("/private/")), []);

  save("v2/flag.gltf", flag.text("flag.bin"));
  save("v2/flag.bin", flag.binary);
  redirects.set("/latest.gltf", "/v2/flag.gltf");
  await assertShows(page, await setSource(page, "latest.gltf"), FLAG);
});

visit("among dropped files, a model gets neither hidden files nor those of an unrelated folder", async (page) => {
  for (const [image, path, isFound] of [
    ["art/cloth.png", "kit/Textures/old/cloth.png", true],
    ["cloth.png", "textures/cloth.png", true],
    ["cloth.png", "kit/tax/cloth.png", false],
    [".private/cloth.png", "kit/.private/cloth.png", false],
  ]) {
    const archive = fixtures.zip({ "kit/flag.glb": fixtures.flag({ image }).glb(), [path]: fixtures.quarters() });
    const outcome = await drop(page, save("search.zip", archive));
    await lookFromFront(page);
    assert.equal(`${await quartersAt(page)}` === `${FLAG}`, isFound, `${path}: ${outcome.warnings}`);
  }
});

visit("a bad file gets a plain message, and the next is shown", async (page) => {
  const glb = fixtures.flag().glb();
  for (const [name, bytes, says] of [
    ["cut.glb", glb.subarray(0, glb.length - 300), /cut short/],
    ["empty.glb", "", /is empty/],
    ["page.glb", "<!doctype html><html>", /web page/],
    ["cut-draco.glb", fixtures.draco(20).glb(), /Draco data cannot be decoded/],
    ["cut.fbx", fixtures.fbx("a.png").subarray(0, 300), /FBX file/],
    ["index.obj", "v 0 0 0\nf 1 2 3\n", /line 2.*no vertex 2/],
    ["cut.ply", fixtures.ply("a.png").slice(0, -12), /cut short/],
    ["cut.zip", fixtures.zip({ "a.glb": glb }).subarray(0, 200), /zip archive is damaged/],
    ["checksum.zip", fixtures.zip({ "a.glb": glb }, 1), /checksum of a\.glb is wrong/],
  ]) {
    const { error } = await drop(page, save(name, bytes));
    assert.match(error, says);
    assert(error.startsWith(`Cannot show ${name}: `), error);
    assert.equal(await page.getByRole("alert").textContent(), error);
  }
  assert.match((await setSource(page, "absent.glb")).error, /absent\.glb.*404/);
  const broken = await drop(page, save("image.glb", fixtures.flag({ image: fixtures.quarters().subarray(0, 20) }).glb()));
  assert.match(broken.warnings.join(), /images\[0\]: cannot decode/);
  await assertShows(page, await drop(page, join(models, "flag.glb")), FLAG);
  assert.equal(await page.getByRole("alert").count(), 0);
});

visit("names are shown as text", async (page) => {
  const { MARKUP } = fixtures;
  await assertShows(page, await drop(page, save(`${MARKUP}.glb`, fixtures.flag({ name: MARKUP, clip: MARKUP }).glb())), FLAG);
  await page.mouse.click(...(await onPage(page, 0.5, -0.5)));
  assert.equal(await page.locator("#picked dd").first().textContent(), MARKUP);
  assert.equal(await page.locator("#name").textContent(), `${MARKUP}.glb`);
  assert.deepEqual(await page.getByLabel("Clip").locator("option").allTextContents(), ["Rest pose", MARKUP, "Rise"]);
  assert.equal(await page.locator("#variant option").last().textContent(), `Blue ${MARKUP}`);
  await drop(page, save("warns.glb", fixtures.flag({ image: MARKUP }).glb()));
  assert((await page.locator("#warnings li").textContent()).includes(MARKUP));
  await drop(page, save("fails.gltf", fixtures.flag().text(MARKUP)));
  assert((await page.getByRole("alert").textContent()).includes(MARKUP));
  assert.deepEqual([await page.locator("img").count(), await page.evaluate(() => window.injected)], [0, undefined]);
});

visit("a load tells its progress, gives way to a later one, and comes back with its element", async (page) => {
  const { outcomes, steps } = await withViewer(page, async (viewer) => {
    document.getElementById("welcome").hidden = true;
    const steps = [];
    viewer.addEventListener("progress", ({ detail }) => steps.push(detail));
    const [first, second] = await Promise.allSettled([viewer.load("absent.glb"), viewer.load("flag.glb")]);
    return { outcomes: [first.reason.name, second.value.name], steps };
  });
  const size = fixtures.flag().glb().length;
  assert.deepEqual(outcomes, ["AbortError", "flag.glb"]);
  assert.deepEqual(steps.findLast(({ step }) => step === "download"), { step: "download", done: size, total: size });
  assert.deepEqual(steps.at(-1), { step: "images", done: 1, total: 1 });

  const again = await outcomeOf(page, async () => {
    const whileAway = await withViewer(page, async (viewer) => {
      viewer.remove();
      await new Promise((resolve) => setTimeout(resolve));
      const { model } = viewer;
      document.querySelector("main").prepend(viewer);
      return model;
    });
    assert.equal(whileAway, null);
  });
  await assertShows(page, again, FLAG);
});

visit("a lost device is told, and the next load opens another", async (page) => {
  await setSource(page, "flag.glb");
  assert.match((await outcomeOf(page, () => page.evaluate(() => window.device.destroy()))).error, /GPU was lost/);
  await assertShows(page, await setSource(page, "flag.glb"), FLAG);
}, {
  prepare: () => {
    const { requestDevice } = GPUAdapter.prototype;
    GPUAdapter.prototype.requestDevice = async function (options) {
      return (window.device = await requestDevice.call(this, options));
    };
  },
});
