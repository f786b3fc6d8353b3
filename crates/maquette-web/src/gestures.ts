// Turns mouse, touch and keyboard input into what the user means by it.

/** A press counts as a click if the pointer moves no more than this many pixels. */
const CLICK_SLACK = 5;
const KEY_STEP = 0.08;
const ARROWS: Record<string, [number, number]> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOM_KEYS: Record<string, number> = { "+": 1 / 0.85, "=": 1 / 0.85, "-": 0.85 };

/** A call to the library's orbit camera. Places are measured from the centre, in half heights, with +Y up. */
export type Move = [name: "turn" | "pan", right: number, up: number] | [name: "zoom", right: number, up: number, factor: number];

export interface Reactions {
  move(...move: Move): void;
  clicked(x: number, y: number): void;
  reset(): void;
  toggle(): void;
  dismiss(): void;
}

export function followPointers(area: HTMLElement, on: Reactions): void {
  const pointers = new Map<number, [number, number]>();
  let strayed = 0;
  const place = ({ offsetX, offsetY }: MouseEvent): [number, number] => [
    (2 * offsetX - area.clientWidth) / area.clientHeight,
    1 - (2 * offsetY) / area.clientHeight,
  ];
  /** The midpoint of the first two pointers, and the distance between them. */
  const grip = () => {
    const [a, b = a] = pointers.values();
    return [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2, Math.hypot(a[0] - b[0], a[1] - b[1])];
  };

  area.onpointerdown = (event) => {
    area.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, place(event));
    strayed = pointers.size > 1 || event.button ? Infinity : 0;
  };
  area.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return;
    const [lastX, lastY, lastGap] = grip();
    pointers.set(event.pointerId, place(event));
    const [x, y, gap] = grip();
    strayed += (Math.hypot(x - lastX, y - lastY) * area.clientHeight) / 2;
    if (strayed <= CLICK_SLACK) return;
    on.move(pointers.size > 1 || event.buttons > 1 || event.shiftKey ? "pan" : "turn", x - lastX, y - lastY);
    if (gap && lastGap) on.move("zoom", x, y, gap / lastGap);
  };
  area.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && strayed <= CLICK_SLACK) on.clicked(event.offsetX, event.offsetY);
  };
  area.onpointercancel = (event) => pointers.delete(event.pointerId);
  area.oncontextmenu = (event) => event.preventDefault();
  area.ondblclick = on.reset;
  area.onwheel = (event) => {
    // Over a poster or a message, the page scrolls.
    if (!area.querySelector("canvas")) return;
    event.preventDefault();
    // A pinch on a touch pad arrives as small wheel steps with the control key held.
    const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 6 : 1);
    on.move("zoom", ...place(event), Math.exp(Math.min(Math.max(pixels, -300), 300) * -0.0015));
  };
}

/** Follows the keys that reach `host`, except those that a control of the playback bar has a use for. */
export function followKeys(host: HTMLElement, on: Reactions): void {
  host.addEventListener("keydown", (event) => {
    const { key } = event;
    const [arrow, factor, control] = [ARROWS[key], ZOOM_KEYS[key], (event.composedPath()[0] as Element).localName];
    const action = ({ f: on.reset, F: on.reset, Home: on.reset, " ": on.toggle, Escape: on.dismiss } as Record<string, () => void>)[key];
    const isTaken = control === "select" || (control === "input" && (arrow || key === "Home")) || (control === "button" && key === " ");
    if (event.ctrlKey || event.metaKey || event.altKey || isTaken || !(arrow || factor || action)) return;
    // Escape may also be meant to close a dialog that holds the viewer.
    if (key !== "Escape") event.preventDefault();
    if (arrow) on.move(event.shiftKey ? "pan" : "turn", arrow[0] * KEY_STEP, arrow[1] * KEY_STEP);
    else if (factor) on.move("zoom", 0, 0, factor);
    else action();
  });
}
