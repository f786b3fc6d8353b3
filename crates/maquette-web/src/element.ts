// The <maquette-viewer> custom element: its attributes, its methods and its render loop.

import { Face } from "./face.js";
import { followGestures } from "./gestures.js";
import { cannotShow, load } from "./load.js";
import { Orbit, clamp } from "./orbit.js";
import type { Stage } from "./stage.js";
import type { Camera, Hit, LoadOptions, Model, ModelSource, PlayOptions, Progress, ViewerEvents } from "./types.js";

const FADE_SECONDS = 0.25;
/** The largest time step of one frame, so that a clip does not jump ahead after a stall or a hidden tab. */
const MAX_STEP_SECONDS = 0.25;
const MAX_PIXEL_RATIO = 2;

/** `HTMLElement` does not exist during server-side rendering, where this module must still be importable. */
const Base = globalThis.HTMLElement ?? Object;

/** Shows a model. Its attributes are `src`, `root`, `autoplay`, `clip`, `controls`, `ground`, `exposure`, `variant` and `alt`. */
export class MaquetteViewer extends Base {
  static readonly observedAttributes = ["src", "clip", "ground", "exposure", "variant", "alt"];

  /** How fast clips play. A negative speed plays them backwards. */
  speed = 1;

  readonly #face = new Face(this);
  readonly #orbit = new Orbit();
  #stage?: Stage;
  #loading?: AbortController;
  /** The arguments of the latest load, which runs again whenever the element is connected to a document. */
  #wanted?: [ModelSource, LoadOptions];
  #clip = -1;
  #loops = true;
  #time = 0;
  #isPaused = true;
  /** Whether the camera still has its automatic framing. If so, resizing the element frames the model again. */
  #isFramed = true;
  #isInView = true;
  #isScheduled = false;
  #lastFrame?: number;

  constructor() {
    super();
    const { canvas, button, clips, timeline } = this.#face;
    followGestures(canvas, this.#orbit, {
      moved: () => ((this.#isFramed = false), this.#redraw()),
      clicked: (x, y) => this.#stage && this.#emit("pick", this.pick(x, y)),
      reset: () => this.frame(),
    });
    button.onclick = () => (this.#isPaused ? this.play() : this.pause());
    clips.onchange = () => (clips.selectedIndex ? this.play(clips.selectedIndex - 1) : this.stop());
    timeline.oninput = () => (this.pause(), (this.currentTime = timeline.valueAsNumber));
    new ResizeObserver(() => (this.#isFramed ? this.frame() : this.#redraw())).observe(canvas);
    new IntersectionObserver((changes) => ((this.#isInView = changes.at(-1)!.isIntersecting), this.#redraw())).observe(canvas);
  }

  /** The model's URL. Setting it loads that model. */
  get src(): string {
    return this.getAttribute("src") ?? "";
  }

  set src(address: string) {
    this.setAttribute("src", address);
  }

  /** The loaded model, or `null` if there is none yet. */
  get model(): Model | null {
    return this.#stage?.model ?? null;
  }

  /** The index of the clip that poses the model, or -1 in the rest pose. */
  get currentClip(): number {
    return this.#clip;
  }

  get paused(): boolean {
    return this.#isPaused;
  }

  /** The playback time, in seconds from the start of the clip. */
  get currentTime(): number {
    return this.#time;
  }

  set currentTime(seconds: number) {
    this.#stage?.seek(seconds);
    this.#advance(0);
    this.#redraw();
  }

  get camera(): Camera {
    return this.#orbit.camera;
  }

  set camera(camera: Camera) {
    this.#orbit.camera = camera;
    this.#isFramed = false;
    this.#redraw();
  }

  /**
   * Replaces the model that is shown, and resolves once it is drawn.
   * It rejects with the message that the viewer shows, or with an `AbortError` if another load replaces it.
   */
  async load(source: ModelSource, options: LoadOptions = {}): Promise<Model> {
    this.#unload();
    this.#wanted = [source, options];
    const { signal } = (this.#loading = new AbortController());
    const tell = (progress: Progress) => {
      if (signal.aborted) return;
      this.#face.showProgress(progress);
      this.#emit("progress", progress);
    };
    try {
      tell({ step: "download", done: 0, total: 0 });
      // Wait one microtask, so that a `root` attribute that is set right after `src` applies to this load.
      await null;
      const root = options.root ?? this.getAttribute("root") ?? undefined;
      const stage = await load(source, { ...options, root }, this.#face.canvas, { signal, tell });
      signal.throwIfAborted();
      await this.#show(stage);
      signal.throwIfAborted();
      this.#face.hideNotice();
      this.#emit("load", stage.model);
      return stage.model;
    } catch (error) {
      signal.throwIfAborted();
      this.#fail(error as Error);
      throw error;
    }
  }

  /**
   * Crossfades to the start of a clip, given by name or index. Without a clip, it resumes the current one or starts the
   * default one.
   */
  play(clip?: string | number, { fade = FADE_SECONDS, loop }: PlayOptions = {}): void {
    const stage = this.#stage;
    if (!stage) throw new Error("there is no model yet; wait for the load event");
    const resumes = clip === undefined && this.#clip >= 0;
    const index = clip === undefined ? (resumes ? this.#clip : stage.defaultClip) : this.#findClip(clip);
    if (index < 0) throw new RangeError(clip === undefined ? "the model has no clips" : `the model has no clip ${JSON.stringify(clip)}`);
    if (!resumes || stage.hasEnded || loop !== undefined) this.#start(index, fade, loop ?? (!resumes || this.#loops));
    this.#isPaused = false;
    this.#redraw();
  }

  pause(): void {
    this.#isPaused = true;
    this.#redraw();
  }

  /** Stops playback and returns to the rest pose. */
  stop(): void {
    this.#start(-1, 0, true);
    this.pause();
  }

  /** Moves the camera to fit the whole model in view, allowing for its motion in the current clip. */
  frame(): void {
    const { clientWidth, clientHeight } = this.#face.canvas;
    const covered = Math.min(this.#face.barHeight / clientHeight || 0, 0.3);
    const camera = this.#stage?.frame(clientWidth / clientHeight / (1 - covered) || 1, this.hasAttribute("ground"));
    // If the model is too distant or too small for 32-bit floats, the eye equals the target, which is not a valid
    // camera.
    if (camera && `${camera.eye}` !== `${camera.target}`) {
      this.#orbit.camera = camera;
      this.#orbit.zoom(1 / (1 - covered), 0, -0.5);
    }
    this.#isFramed = true;
    this.#redraw();
  }

  /** Returns the surface at a point, given in CSS pixels from the element's top left corner, or `null`. */
  pick(x: number, y: number): Hit | null {
    const { clientWidth, clientHeight } = this.#face.canvas;
    return this.#stage?.pick(this.camera, x, y, clientWidth, clientHeight) ?? null;
  }

  /** @internal */
  attributeChangedCallback(name: string, _: string | null, value: string | null): void {
    if (name === "src") {
      this.#unload();
      this.#wanted = value ? [value, {}] : undefined;
      if (this.isConnected) this.connectedCallback();
    } else if (name === "alt") {
      this.#face.canvas.ariaLabel = value ?? "3D model";
    } else if (name === "clip" && this.#stage) {
      this.#start(this.#findClip(value), this.#isPaused ? 0 : FADE_SECONDS, true);
    }
    this.#redraw();
  }

  /** @internal */
  connectedCallback(): void {
    // The rejection is ignored, because `load` has already shown the error and dispatched an `error` event.
    if (this.#wanted && !this.#loading) this.load(...this.#wanted).catch(() => {});
  }

  /** @internal */
  disconnectedCallback(): void {
    // Wait one microtask, so that an element that is only moved within the document keeps its model.
    queueMicrotask(() => this.isConnected || this.#unload());
  }

  #emit<Name extends keyof ViewerEvents>(name: Name, detail: (ViewerEvents[Name] & CustomEvent)["detail"]): void {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }

  /** Finds a clip by name, or else by index. Returns its index, or -1 if there is no such clip. */
  #findClip(clip: string | number | null): number {
    const clips = this.model?.clips ?? [];
    const named = clip === null ? -1 : clips.findIndex(({ name }) => name === clip);
    return named >= 0 ? named : clips.findIndex((_, index) => `${index}` === `${clip}`);
  }

  #start(clip: number, fade: number, loops: boolean): void {
    this.#stage?.play(clip, fade, loops, this.speed < 0);
    [this.#clip, this.#loops] = [clip, loops];
    this.#isPaused ||= clip < 0;
    this.#advance(0);
  }

  #advance(seconds: number): void {
    this.#time = this.#stage?.advance(seconds, this.speed) ?? 0;
  }

  async #show(stage: Stage): Promise<void> {
    this.#stage = stage;
    const shown = new WeakRef(this);
    stage.device.lost.then(MaquetteViewer.#onLost.bind(null, shown, this.#loading!.signal));
    const asked = this.#findClip(this.getAttribute("clip"));
    this.#isPaused = !this.hasAttribute("autoplay");
    this.#start(asked < 0 && !this.#isPaused ? stage.defaultClip : asked, 0, true);
    this.#face.listClips(stage.model.clips);
    this.frame();
    await this.#draw(stage);
  }

  /**
   * Handles a lost device. The device outlives every model, so this is static and holds the element weakly, to let the
   * element and its stage be garbage-collected.
   */
  static #onLost(shown: WeakRef<MaquetteViewer>, signal: AbortSignal): void {
    const viewer = shown.deref();
    if (viewer && !signal.aborted) viewer.#fail(new Error("The connection to the GPU was lost. Load the model again."));
  }

  #unload(): void {
    this.#loading?.abort();
    this.#stage?.destroy();
    this.#loading = this.#stage = undefined;
    this.#start(-1, 0, true);
    this.#face.canvas.style.visibility = "hidden";
    this.#face.listClips([]);
    this.#face.hideNotice();
  }

  #fail(error: Error): void {
    this.#unload();
    this.#face.showError(error.message);
    this.dispatchEvent(new ErrorEvent("error", { message: error.message, error }));
  }

  #redraw(): void {
    if (this.#isScheduled || !this.#stage) return;
    this.#isScheduled = true;
    requestAnimationFrame((now) => this.#step(now));
  }

  async #step(now: number): Promise<void> {
    const stage = this.#stage;
    const elapsed = Math.min((now - (this.#lastFrame ?? now)) / 1000, MAX_STEP_SECONDS);
    this.#isScheduled = false;
    this.#lastFrame = undefined;
    if (!stage || !this.#isInView) return;
    try {
      if (!this.#isPaused) this.#advance(elapsed);
      const ends = !this.#isPaused && stage.hasEnded;
      this.#isPaused ||= ends;
      if (!this.#isPaused) {
        this.#lastFrame = now;
        this.#redraw();
      }
      const drawing = this.#draw(stage);
      if (ends) this.#emit("ended", stage.model.clips[this.#clip]);
      await drawing;
    } catch (error) {
      if (stage === this.#stage) this.#fail(error as Error);
    }
  }

  async #draw(stage: Stage): Promise<void> {
    const { canvas } = this.#face;
    const sides = [canvas.clientWidth, canvas.clientHeight];
    const largest = stage.device.limits.maxTextureDimension2D;
    const scale = Math.min(devicePixelRatio, MAX_PIXEL_RATIO, largest / Math.max(...sides));
    const [width, height] = sides.map((side) => clamp(Math.round(side * scale), 1, largest));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.style.visibility = "";
    this.#face.showPlayback(this.#clip, this.#isPaused, this.#time, stage.model.clips[this.#clip]?.duration ?? 0);

    const exposure = Number(this.getAttribute("exposure"));
    const look = {
      exposure: exposure > 0 && exposure < Infinity ? exposure : 0,
      ground: this.hasAttribute("ground"),
      variant: stage.model.variants.findIndex((name) => name === this.getAttribute("variant")),
    };
    await stage.draw(this.camera, width, height, look).catch((error: Error) => {
      throw cannotShow(stage.model.name, error);
    });
  }
}
