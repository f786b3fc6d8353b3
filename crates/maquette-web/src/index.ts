// The package's entry point. Importing it registers the <maquette-viewer> custom element.

import { MaquetteViewer } from "./element.js";
import type { ViewerEvents } from "./types.js";

export { MaquetteViewer };
export type * from "./types.js";

declare module "./element.js" {
  interface MaquetteViewer {
    addEventListener<Name extends keyof ViewerEvents>(
      name: Name,
      listener: (event: ViewerEvents[Name]) => void,
      options?: boolean | AddEventListenerOptions,
    ): void;
    addEventListener(...values: Parameters<HTMLElement["addEventListener"]>): void;
    removeEventListener<Name extends keyof ViewerEvents>(
      name: Name,
      listener: (event: ViewerEvents[Name]) => void,
      options?: boolean | EventListenerOptions,
    ): void;
    removeEventListener(...values: Parameters<HTMLElement["removeEventListener"]>): void;
  }
}

declare global {
  interface HTMLElementTagNameMap {
    "maquette-viewer": MaquetteViewer;
  }
}

if (globalThis.customElements && !customElements.get("maquette-viewer")) {
  customElements.define("maquette-viewer", MaquetteViewer);
}
