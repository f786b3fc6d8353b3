// Schedules frames: only when something has changed, and only while the element is in or near the view.

/** The largest time step of one frame, so that a clip does not jump ahead after a stall or a hidden tab. */
const MAX_STEP_SECONDS = 0.25;
/** How near the view an element must be. A lazy one then has a head start. */
const MARGIN = "200px";

export class RenderLoop {
  isInView = false;
  #isScheduled = false;
  #lastFrame?: number;
  readonly #step: (seconds: number) => boolean;

  /** `step` advances by some seconds and draws, and returns whether another frame must follow. */
  constructor(element: Element, step: (seconds: number) => boolean, cameIntoView: () => void) {
    this.#step = step;
    const observe = (changes: IntersectionObserverEntry[]) => {
      this.isInView = changes.at(-1)!.isIntersecting;
      if (this.isInView) cameIntoView();
      this.request();
    };
    new IntersectionObserver(observe, { rootMargin: MARGIN }).observe(element);
  }

  request(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    requestAnimationFrame((now) => {
      const seconds = Math.min((now - (this.#lastFrame ?? now)) / 1000, MAX_STEP_SECONDS);
      this.#isScheduled = false;
      this.#lastFrame = this.isInView && this.#step(seconds) ? now : undefined;
      if (this.#lastFrame) this.request();
    });
  }
}
