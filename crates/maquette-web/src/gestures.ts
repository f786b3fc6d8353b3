// Turns mouse, touch and keyboard input into camera movements.

import { type Orbit, clamp } from "./orbit.js";

/** A press counts as a click if the pointer moves no more than this many pixels. */
const CLICK_SLACK = 5;
const KEY_STEP = 0.04;
const ARROWS: Record<string, [number, number]> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS: Record<string, number> = { "+": 0.85, "=": 0.85, "-": 1 / 0.85 };

export interface Reactions {
  moved(): void;
  clicked(x: number, y: number): void;
  reset(): void;
}

export function followGestures(canvas: HTMLCanvasElement, orbit: Orbit, on: Reactions): void {
  const pointers = new Map<number, [number, number]>();
  let strayed = 0;
  const place = ({ offsetX, offsetY }: MouseEvent): [number, number] => [
    (offsetX - canvas.clientWidth / 2) / canvas.clientHeight,
    offsetY / canvas.clientHeight - 0.5,
  ];
  /** The midpoint of the first two pointers, and the distance between them. */
  const grip = () => {
    const [a, b = a] = pointers.values();
    return [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2, Math.hypot(a[0] - b[0], a[1] - b[1])];
  };

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, place(event));
    strayed = pointers.size > 1 || event.button ? Infinity : 0;
  };
  canvas.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return;
    const [lastX, lastY, lastGap] = grip();
    pointers.set(event.pointerId, place(event));
    const [x, y, gap] = grip();
    strayed += Math.hypot(x - lastX, y - lastY) * canvas.clientHeight;
    if (strayed <= CLICK_SLACK) return;
    const pans = pointers.size > 1 || event.buttons > 1 || event.shiftKey;
    orbit[pans ? "pan" : "turn"](x - lastX, y - lastY);
    if (gap && lastGap) orbit.zoom(lastGap / gap, x, y);
    on.moved();
  };
  canvas.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && strayed <= CLICK_SLACK) on.clicked(event.offsetX, event.offsetY);
  };
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.ondblclick = on.reset;
  canvas.onwheel = (event) => {
    event.preventDefault();
    // A pinch on a touch pad arrives as small wheel steps with the control key held.
    const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 6 : 1);
    orbit.zoom(Math.exp(clamp(pixels, -300, 300) * 0.0015), ...place(event));
    on.moved();
  };
  canvas.onkeydown = (event) => {
    const [arrow, factor] = [ARROWS[event.key], ZOOM_KEYS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || factor)) return;
    event.preventDefault();
    if (arrow) orbit[event.shiftKey ? "pan" : "turn"](arrow[0] * KEY_STEP, arrow[1] * KEY_STEP);
    else orbit.zoom(factor, 0, 0);
    on.moved();
  };
}
