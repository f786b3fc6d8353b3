// The static page: a viewer to drop files on. `?src=ADDRESS` opens a model at once.

import type { Model, ModelSource } from "../src/index.js";
import { isCompanion, rank } from "../src/kinds.js";
import { byId, viewer } from "./dom.js";
import { droppedFiles } from "./dropped.js";
import { followOptions, forgetChoices, listChoices, setEnvironment } from "./options.js";
import { fill, showFindings, showHit, showWarnings } from "./panels.js";

const [entries, chooser] = [byId<HTMLSelectElement>("entries"), byId<HTMLInputElement>("files")];

/** What was opened last. `extraFiles` are those that were added to complete it. */
let opened: { source: ModelSource; entry?: string; extraFiles?: Map<string, Blob> } | undefined;

async function open(wanted: NonNullable<typeof opened>): Promise<void> {
  const { source, ...options } = (opened = wanted);
  const address = new URL(location.href);
  for (const [name, value] of Object.entries({ src: source, entry: options.entry })) {
    if (typeof source === "string" && value) address.searchParams.set(name, `${value}`);
    else address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
  byId("welcome").hidden = true;
  document.body.classList.add("opened");
  describe(null);
  // The viewer shows its own errors.
  const model = await viewer.load(source, options).catch(() => null);
  if (opened !== wanted) return;
  describe(model);
  // If this one is damaged, the others can still be chosen.
  entries.hidden = viewer.entries.length < 2;
  entries.replaceChildren(...viewer.entries.map((path) => new Option(path, path, false, path === (model?.name ?? options.entry))));
}

function describe(model: Model | null): void {
  byId("name").textContent = model?.name ?? "";
  document.title = model ? `${model.name} · maquette` : "maquette";
  document.body.classList.toggle("shown", model !== null);
  if (model) listChoices(model);
  showWarnings(model?.warnings ?? []);
  showHit(null);
  fill("findings", "");
}

/** Opens the model among `files`. Without one, they light or complete the model that is open. */
function take(files: Map<string, Blob>): void {
  const paths = [...files.keys()];
  const [panorama, hasModel] = [paths.find((path) => /\.(hdr|exr)$/i.test(path)), paths.some((path) => rank(path) >= 0)];
  // A panorama deep in a model's folder was not chosen, and is no reason to change the light.
  if (panorama && (!hasModel || /^[^/]*\.hdr$/i.test(panorama))) setEnvironment(files.get(panorama));
  if (!hasModel && opened && paths.some(isCompanion)) {
    open({ ...opened, extraFiles: new Map([...(opened.extraFiles ?? []), ...files]) });
  } else if (hasModel || !panorama) {
    entries.hidden = true;
    forgetChoices();
    open({ source: files });
  }
}

async function check(): Promise<void> {
  const checked = opened;
  fill("findings", "Checking…");
  const outcome = await viewer.check().catch((error: Error) => error);
  if (opened !== checked) return;
  if (outcome instanceof Error) fill("findings", `It cannot be checked: ${outcome.message}`);
  else showFindings(outcome);
}

followOptions();
viewer.addEventListener("pick", ({ detail }) => showHit(detail));
entries.onchange = () => (forgetChoices(), open({ ...opened!, entry: entries.value }));
byId("frame").onclick = () => viewer.frame();
byId("check").onclick = check;
for (const id of ["open", "welcome", "panorama"]) {
  byId(id).onclick = () => {
    chooser.accept = id === "panorama" ? ".hdr" : "";
    chooser.click();
  };
}
chooser.onchange = () => {
  if (chooser.files?.length) take(new Map(Array.from(chooser.files, (file) => [file.name, file])));
  // Or choosing the same file again would be no change, and Space would open the chooser again.
  chooser.value = "";
  byId("open").blur();
};

// The viewer gets every key that the focused control has no use for.
document.onkeydown = (event) => {
  const target = event.target as HTMLElement;
  const isTaken = target.matches("maquette-viewer, select") || (event.key === " " && target !== document.body);
  if (!isTaken && !viewer.dispatchEvent(new KeyboardEvent("keydown", { ...pressOf(event), cancelable: true }))) event.preventDefault();
};
const pressOf = ({ key, shiftKey, ctrlKey, altKey, metaKey }: KeyboardEvent) => ({ key, shiftKey, ctrlKey, altKey, metaKey });

const markDragging = (isDragging: boolean) => document.body.classList.toggle("dragging", isDragging);
document.ondragover = (event) => {
  event.preventDefault();
  markDragging(true);
};
document.ondragleave = () => markDragging(false);
document.ondrop = async (event) => {
  event.preventDefault();
  markDragging(false);
  if (event.dataTransfer!.types.includes("Files")) take(await droppedFiles(event.dataTransfer!));
};

const query = new URLSearchParams(location.search);
if (query.get("src")) open({ source: query.get("src")!, entry: query.get("entry") ?? undefined });
