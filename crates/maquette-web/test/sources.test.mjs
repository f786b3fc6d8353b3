// Choosing files on the page: several at once, too few, damaged and empty ones, and on a phone.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { outcomeOf, picture, shown } from "./browser.mjs";
import * as fixtures from "./fixtures.mjs";
import { FLAG, assertShows, choose, drop, lookFromFront, models, quartersAt, redirects, save, setSource, visitOnWebGl } from "./visitor.mjs";

const GREEN = ["green", "green", "green", "green"];
const list = (page) => page.getByLabel("Model", { exact: true });
const select = (page, entry) => outcomeOf(page, () => list(page).selectOption(entry));

visitOnWebGl("every model among files and zips can be chosen, also when the first is damaged", async (page) => {
  const flag = fixtures.flag({ image: "maps/cloth.png" });
  const files = [
    save("a-cut.glb", flag.glb().subarray(0, 500)),
    join(models, "flag.glb"),
    save("box.zip", fixtures.zip({ "box.glb": fixtures.draco().glb() })),
    save("kit.zip", fixtures.zip({ "kit/box.glb": flag.glb(), "kit/maps/cloth.png": fixtures.quarters() })),
    save("torn.zip", fixtures.zip({ "a.glb": flag.glb() }).subarray(0, 100)),
  ];
  assert.match((await choose(page, "#welcome", ...files)).error, /^Cannot show a-cut\.glb: .*cut short/);
  await list(page).waitFor();
  const entries = ["a-cut.glb", "flag.glb", "torn.zip", "box.zip/box.glb", "kit.zip/kit/box.glb"];
  assert.deepEqual(await list(page).locator("option").allTextContents(), entries);
  await assertShows(page, await select(page, "box.zip/box.glb"), GREEN);
  await assertShows(page, await select(page, "kit.zip/kit/box.glb"), FLAG);
  assert.match((await select(page, "torn.zip")).error, /^Cannot show torn\.zip: .*damaged/);
  await assertShows(page, await select(page, "flag.glb"), FLAG);
});

visitOnWebGl("files that are chosen later complete the model", async (page) => {
  const flag = fixtures.flag({ image: "maps/cloth.png" });
  const [model, buffer, image] = [save("late/flag.gltf", flag.text("flag.bin")), save("late/flag.bin", flag.binary), save("cloth.png", fixtures.quarters())];
  assert.match((await choose(page, "#open", model)).error, /"flag\.bin".*choose a model together with its other files/);
  assert.match((await choose(page, "#open", buffer)).warnings.join(), /cloth\.png/);
  assert.match(await page.locator("#warnings summary").textContent(), /Open the missing files/);
  await assertShows(page, await choose(page, "#open", image), FLAG);

  save("late/banner.fbx", fixtures.fbx("..\\elsewhere\\cloth.png"));
  await page.goto(`${page.url()}?src=late/banner.fbx`);
  await shown(page);
  const warnings = await page.locator("#warnings li").allTextContents();
  assert(/cloth\.png/.test(`${warnings}`) && !/--/.test(`${warnings}`), `${warnings}`);
  const completed = await drop(page, image);
  assert.equal(completed.name, "banner.fbx");
  assert.doesNotMatch(completed.warnings.join(), /cannot read/);
  await lookFromFront(page);
  assert.deepEqual(await quartersAt(page), FLAG);
});

visitOnWebGl("on a server, an absolute texture path is tried by its name, and a failure is not called missing", async (page) => {
  save("spider/model.fbx", `${fixtures.fbx("D:\\projects\\models\\skin.png")}`.replace("C:\\art\\", ""));
  save("spider/skin.png", fixtures.quarters());
  await assertShows(page, await setSource(page, "spider/model.fbx"), FLAG);

  redirects.set("/spider/skin.png", 500).set("/spider/flag.bin", 500);
  save("spider/image.glb", fixtures.flag({ image: "skin.png" }).glb());
  save("spider/buffer.gltf", fixtures.flag().text("flag.bin"));
  save("spider/near.fbx", fixtures.fbx("skin.png"));
  for (const name of ["image.glb", "buffer.gltf", "near.fbx"]) {
    const { error, warnings } = await setSource(page, `spider/${name}`);
    assert.match(`${error ?? warnings}`, /the server answered 500/);
    assert.doesNotMatch(`${error ?? warnings}`, /not found|--/);
  }
});

visitOnWebGl("a file or a folder with nothing to show says so", async (page) => {
  const remark = () => page.locator(".remark").textContent();
  assert.equal((await drop(page, save("motion.fbx", fixtures.motionFbx()))).clips.length, 1);
  assert.equal(await remark(), "This file has no mesh, so its skeleton is shown.");
  const { data } = await picture(page);
  assert(data.filter((blue, at) => at % 4 === 2 && blue > data[at - 2] + 60).length > 200, "the bone is drawn");

  const scenes = fixtures.twoScenes();
  scenes.json.scene = 2;
  await assertShows(page, await drop(page, save("void.glb", scenes.glb())), GREEN);
  assert.equal(await remark(), "The file's default scene is empty, so another is shown.");
  await drop(page, save("bare.gltf", `{ "asset": { "version": "2.0" } }`));
  assert.equal(await remark(), "This file has no mesh to show.");

  mkdirSync(join(models, "empty"));
  assert.match((await drop(page, join(models, "empty"))).error, /the folder or archive is empty/);
  assert(await page.getByRole("alert").isVisible());
});

visitOnWebGl("on a phone, the welcome speaks of taps, and the timeline and the clip's name have room", async (page) => {
  const welcome = await page.locator("#welcome").innerText();
  assert(/Tap to choose/.test(welcome) && !/drop|drag|click/i.test(welcome), welcome);
  await choose(page, "#welcome", save("long.glb", fixtures.flag({ clip: "Armature|Sneak forward" }).glb()));
  const [timeline, clips] = await Promise.all(["Time", "Clip"].map((label) => page.getByLabel(label, { exact: true }).boundingBox()));
  assert(timeline.width > 300 && clips.width > 180, `${timeline.width} ${clips.width}`);
  assert((await page.locator("header").boundingBox()).height < 90, "the buttons share one row");
  assert.equal(await page.locator("html").evaluate((root) => root.scrollWidth), 375);
}, { viewport: { width: 375, height: 667 }, isMobile: true, hasTouch: true, style: "", plays: true });
