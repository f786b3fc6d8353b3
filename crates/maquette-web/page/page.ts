// The static page: a viewer to drop files on. `?src=ADDRESS` opens a model at once.

import type { Hit, Model, ModelSource } from "../src/index.js";
import { droppedFiles } from "./dropped.js";

const viewer = document.querySelector("maquette-viewer")!;
const byId = <T = HTMLElement>(id: string) => document.getElementById(id) as T;
const [entries, variants] = ["entries", "variants"].map(byId<HTMLSelectElement>);
const [ground, files] = ["ground", "files"].map(byId<HTMLInputElement>);
const withText = (tag: string, textContent: string) => Object.assign(document.createElement(tag), { textContent });

let source: ModelSource;

function open(chosen: ModelSource, entry?: string): void {
  source = chosen;
  byId("welcome").hidden = true;
  // Should this one be damaged, the others can still be chosen.
  entries.hidden = entry === undefined;
  viewer.removeAttribute("variant");
  describe(null);
  // The viewer shows its own errors.
  viewer.load(source, { entry }).then(describe, () => {});
}

function describe(model: Model | null): void {
  byId("name").textContent = model?.name ?? "";
  document.title = model ? `${model.name} · maquette` : "maquette";
  byId("frame").hidden = byId("shadow").hidden = !model;
  if (model) {
    entries.hidden = model.entries.length < 2;
    entries.replaceChildren(...model.entries.map((path) => new Option(path, path, false, path === model.name)));
  }
  variants.hidden = !model?.variants.length;
  variants.replaceChildren(new Option("Default materials", ""), ...(model?.variants ?? []).map((name) => new Option(name, name)));

  const [panel, warnings] = [byId("warnings"), model?.warnings ?? []];
  panel.hidden = warnings.length === 0;
  panel.firstElementChild!.textContent = warnings.length === 1 ? "1 warning" : `${warnings.length} warnings`;
  panel.lastElementChild!.replaceChildren(...warnings.slice(0, 200).map((warning) => withText("li", warning)));
  showHit(null);
}

function showHit(hit: Hit | null): void {
  byId("picked").hidden = !hit;
  if (!hit) return;
  const rows = {
    Node: hit.nodeName ?? `${hit.node}`,
    Mesh: hit.meshName,
    Material: hit.materialName,
    At: hit.position.map((value) => Number(value.toPrecision(3))).join(", "),
  };
  const cells = Object.entries(rows).flatMap(([label, value]) => (value ? [withText("dt", label), withText("dd", value)] : []));
  byId("picked").replaceChildren(...cells);
}

viewer.addEventListener("pick", ({ detail }) => showHit(detail));
entries.onchange = () => open(source, entries.value);
variants.onchange = () => viewer.setAttribute("variant", variants.value);
ground.onchange = () => viewer.toggleAttribute("ground", ground.checked);
byId("frame").onclick = () => viewer.frame();
byId("open").onclick = () => files.click();
files.onchange = () => {
  if (files.files?.length) open([...files.files]);
  // Or choosing the same file again would be no change.
  files.value = "";
};

const markDragging = (isDragging: boolean) => document.body.classList.toggle("dragging", isDragging);
document.ondragover = (event) => {
  event.preventDefault();
  markDragging(true);
};
document.ondragleave = () => markDragging(false);
document.ondrop = async (event) => {
  event.preventDefault();
  markDragging(false);
  const dropped = await droppedFiles(event.dataTransfer!);
  if (dropped.size) open(dropped);
};

const address = new URLSearchParams(location.search).get("src");
if (address) open(address);
