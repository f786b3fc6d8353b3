// The options menu. Each control sets the viewer's attribute of its own id.

import type { Model } from "../src/index.js";
import { byId, viewer } from "./dom.js";

const CHOICES = ["scene", "viewpoint", "variant"];

/** Lists what `model` offers. A list with nothing to choose is hidden. */
export function listChoices({ scenes, defaultScene, cameras, variants }: Model): void {
  const numbered = (names: readonly (string | null)[], kind: string) => names.map((name, index) => {
    // The attribute is a name before it is an index, so an index must not be mistaken for another item's name.
    const value = name && names.includes(`${index}`) ? name : `${index}`;
    return new Option(name || `${kind} ${index}`, value, false, kind === "Scene" && index === defaultScene);
  });
  const lists = [
    numbered(scenes, "Scene"),
    [new Option("Free", ""), ...numbered(cameras, "Camera")],
    [new Option("Default", ""), ...variants.map((name) => new Option(name, name))],
  ];
  CHOICES.forEach((id, index) => {
    const list = byId<HTMLSelectElement>(id);
    list.replaceChildren(...lists[index]);
    list.parentElement!.hidden = list.length < 2;
    list.value = viewer.getAttribute(id) ?? list.value;
  });
}

export const forgetChoices = () => CHOICES.forEach((id) => viewer.removeAttribute(id));

/** Lights models with a panorama, or with the studio. */
export function setEnvironment(panorama?: Blob): void {
  URL.revokeObjectURL(viewer.getAttribute("environment") ?? "");
  viewer.setAttribute("environment", panorama ? URL.createObjectURL(panorama) : "");
  byId("studio").hidden = !panorama;
}

export function followOptions(): void {
  byId("options").onchange = ({ target }) => {
    const { id, type, value, checked } = target as HTMLInputElement;
    if (type === "checkbox" ? checked : value) viewer.setAttribute(id, type === "checkbox" ? "" : value);
    else viewer.removeAttribute(id);
  };
  byId("studio").onclick = () => setEnvironment();
  // The viewer leaves the file's camera when the user moves the view.
  const showCamera = () => (byId<HTMLSelectElement>("viewpoint").value = viewer.getAttribute("viewpoint") ?? "");
  new MutationObserver(showCamera).observe(viewer, { attributeFilter: ["viewpoint"] });
}
