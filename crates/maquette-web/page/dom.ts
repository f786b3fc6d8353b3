// The page's elements. Text from a model only ever becomes `textContent`.

export const viewer = document.querySelector("maquette-viewer")!;

export const byId = <T = HTMLElement>(id: string) => document.getElementById(id) as T;

export const withText = (tag: string, textContent: string, className = "") => Object.assign(document.createElement(tag), { textContent, className });
