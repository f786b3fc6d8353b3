// The <maquette-viewer> custom element: its attributes and its methods.

import { Face } from "./face.js";
import { type Move, followKeys, followPointers } from "./gestures.js";
import { cannotShow, load } from "./load.js";
import { RenderLoop } from "./loop.js";
import type { Stage } from "./stage.js";
import type { Backend, Camera, Finding, Hit, LoadOptions, Model, ModelSource, PlayOptions, Progress, ViewerEvents } from "./types.js";

const FADE_SECONDS = 0.25;
const SPIN_DEGREES_PER_SECOND = 20;
/** Auto-rotation waits this long after the user has moved the camera. */
const SPIN_DELAY_MILLISECONDS = 3000;
/** The greatest share of the height that framing leaves to the playback bar. */
const MAX_COVERED = 0.3;

/** `HTMLElement` does not exist during server-side rendering, where this module must still be importable. */
const Base = globalThis.HTMLElement ?? Object;

/** Finds an item by its name, or else by its index. Returns the index, or -1 if there is no such item. */
function find(names: readonly (string | null)[], wanted: string | number | null): number {
  const named = wanted === null ? -1 : names.indexOf(wanted as string);
  return named >= 0 ? named : names.findIndex((_, index) => `${index}` === `${wanted}`);
}

/**
 * Shows a model. Its attributes are `src`, `root`, `loading`, `poster`, `alt`, `autoplay`, `clip`, `controls`, `scene`,
 * `variant`, `viewpoint`, `auto-rotate`, `highlight`, `environment`, `skybox`, `exposure` and `ground`.
 */
export class MaquetteViewer extends Base {
  static readonly observedAttributes =
    "src loading poster alt clip controls scene variant viewpoint auto-rotate highlight environment skybox exposure ground".split(" ");

  /** How fast clips play. A negative speed plays them backwards. */
  speed = 1;

  readonly #face = new Face(this);
  readonly #loop = new RenderLoop(this, (seconds) => this.#step(seconds), () => this.#isWaiting && this.connectedCallback());
  #stage?: Stage;
  #loading?: AbortController;
  /** The arguments of the latest load, which runs again whenever the element is connected to a document. */
  #wanted?: [ModelSource, LoadOptions];
  /** Whether that load waits for the element to come into view. */
  #isWaiting = false;
  #entries: string[] = [];
  #clip = -1;
  #loops = true;
  #time = 0;
  #lastMove = -Infinity;

  constructor() {
    super();
    const { area, button, clips, timeline } = this.#face;
    const reactions = {
      move: (...move: Move) => this.#move(move),
      clicked: (x: number, y: number) => this.#stage && this.#emit("pick", this.#pick(x, y, this.hasAttribute("highlight"))),
      reset: () => this.frame(),
      toggle: () => (this.paused ? this.model?.clips.length && this.play(this.#clip < 0 ? Math.max(this.#stage!.defaultClip, 0) : undefined) : this.pause()),
      dismiss: () => this.#stage && (this.#stage.call("clear_highlight"), this.#loop.request(), this.#emit("pick", null)),
    };
    followPointers(area, reactions);
    followKeys(this, reactions);
    button.onclick = reactions.toggle;
    clips.onchange = () => (clips.selectedIndex ? this.play(clips.selectedIndex - 1) : this.stop());
    timeline.oninput = () => (this.pause(), (this.currentTime = timeline.valueAsNumber));
    new ResizeObserver(() => this.#fit()).observe(area);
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

  /** The paths of all the models in the latest source. They are known even if the chosen one cannot be shown. */
  get entries(): readonly string[] {
    return this.#entries;
  }

  /** The graphics API that draws the model, or `null` if there is no model. */
  get backend(): Backend | null {
    return this.#stage?.gpu.backend ?? null;
  }

  /** The index of the clip that poses the model, or -1 in the rest pose. */
  get currentClip(): number {
    return this.#clip;
  }

  get paused(): boolean {
    return !this.#stage?.call("is_playing");
  }

  /** The playback time, in seconds from the start of the clip. */
  get currentTime(): number {
    return this.#time;
  }

  set currentTime(seconds: number) {
    this.#stage?.call("seek", seconds);
    this.#advance(0);
    this.#loop.request();
  }

  get camera(): Camera {
    return this.#stage?.camera ?? { eye: [0, 0, 1], target: [0, 0, 0] };
  }

  set camera({ eye, target }: Camera) {
    const distance = Math.hypot(...eye.map((at, axis) => at - target[axis]));
    if (!(distance > 0 && distance < Infinity)) throw new RangeError("a camera's eye and target must be two finite points");
    this.removeAttribute("viewpoint");
    this.#stage?.call("look", ...eye, ...target);
    this.#loop.request();
  }

  /**
   * Replaces the model that is shown, and resolves once it is drawn.
   * It rejects with the message that the viewer shows, or with an `AbortError` if another load replaces it.
   */
  async load(source: ModelSource, options: LoadOptions = {}): Promise<Model> {
    this.#unload();
    [this.#wanted, this.#entries] = [[source, options], []];
    const { signal } = (this.#loading = new AbortController());
    const tell = (progress: Progress) => {
      if (signal.aborted) return;
      this.#face.showProgress(progress);
      this.#emit("progress", progress);
    };
    const list = (entries: string[]) => signal.aborted || (this.#entries = entries);
    try {
      tell({ step: "download", done: 0, total: 0 });
      // Wait one microtask, so that a `root` attribute that is set right after `src` applies to this load.
      await null;
      const stage = await load(source, this.#withRoot(options), { signal, tell, list });
      if (signal.aborted) stage.destroy();
      else await this.#show(stage, signal);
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
   * Checks the latest source as `maquette check` does, even if it cannot be shown, and resolves to the findings, errors
   * first. The checker is fetched on the first call, and reads the model's files again.
   */
  async check(): Promise<Finding[]> {
    if (!this.#wanted) throw new Error("there is no model to check");
    const [source, options] = this.#wanted;
    return (await import("./offer.js")).check(source, this.#withRoot(options));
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
    if (!resumes || loop !== undefined) this.#choose(index, fade);
    stage.call("play", this.speed, (this.#loops = loop ?? (!resumes || this.#loops)));
    this.#advance(0);
    this.#loop.request();
  }

  pause(): void {
    this.#stage?.call("pause");
    this.#loop.request();
  }

  /** Stops playback and returns to the rest pose. */
  stop(): void {
    this.#choose(-1, 0);
  }

  /** Moves the camera to fit the whole model in view, allowing for its motion in the current clip. */
  frame(): void {
    this.removeAttribute("viewpoint");
    this.#fit(true);
  }

  /** Returns the surface at a point, given in CSS pixels from the element's top left corner, or `null`. */
  pick(x: number, y: number): Hit | null {
    return this.#pick(x, y, false);
  }

  /** @internal */
  attributeChangedCallback(name: string, _: string | null, value: string | null): void {
    const stage = this.#stage;
    if (name === "src") {
      this.#unload();
      this.#wanted = value ? [value, {}] : undefined;
    }
    if (name === "src" ? this.isConnected : name === "loading" && this.#isWaiting) this.connectedCallback();
    if (name === "alt") this.#face.area.ariaLabel = value ?? "3D model";
    if (name === "poster") this.#face.setPoster(value);
    if (!stage) return;
    if (name === "clip") {
      this.#choose(this.#findClip(value), this.paused ? 0 : FADE_SECONDS);
      this.#loops = true;
      if (!this.paused) this.play();
    }
    if (name === "scene") this.#showScene(stage);
    if (name === "viewpoint") stage.call("set_camera", find(stage.model.cameras, value));
    if (name === "highlight") stage.call("clear_highlight");
    if (name === "environment") this.#light(stage);
    this.#fit();
  }

  /** @internal */
  connectedCallback(): void {
    if (!this.#wanted || this.#loading) return;
    this.#isWaiting = this.getAttribute("loading") === "lazy" && !this.#loop.isInView;
    // The rejection is ignored, because `load` has already shown the error and dispatched an `error` event.
    if (!this.#isWaiting) this.load(...this.#wanted).catch(() => {});
  }

  /** @internal */
  disconnectedCallback(): void {
    // Wait one microtask, so that an element that is only moved within the document keeps its model.
    queueMicrotask(() => this.isConnected || this.#unload());
  }

  #emit<Name extends keyof ViewerEvents>(name: Name, detail: (ViewerEvents[Name] & CustomEvent)["detail"]): void {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }

  #emitError(error: Error): void {
    this.dispatchEvent(new ErrorEvent("error", { message: error.message, error }));
  }

  #withRoot(options: LoadOptions): LoadOptions {
    return { ...options, root: options.root ?? this.getAttribute("root") ?? undefined };
  }

  #findClip(clip: string | number | null): number {
    return find(this.#stage!.model.clips.map(({ name }) => name), clip);
  }

  #choose(clip: number, fade: number): void {
    this.#stage?.call("choose", (this.#clip = clip), fade, this.speed);
    this.#advance(0);
    this.#fit();
  }

  #advance(seconds: number): void {
    this.#time = this.#stage?.call("advance", seconds, this.speed) ?? 0;
  }

  /** Fits the model in view again, unless the user has moved the camera. With `resets`, it does so in any case. */
  #fit(resets = false): void {
    const { area, barHeight } = this.#face;
    const [aspect, covered] = [area.clientWidth / area.clientHeight, Math.min(barHeight / area.clientHeight || 0, MAX_COVERED)];
    this.#stage?.call("frame", resets, aspect > 0 && aspect < Infinity ? aspect : 1, covered, this.hasAttribute("ground"), this.hasAttribute("auto-rotate"));
    this.#loop.request();
  }

  #move([name, ...values]: Move): void {
    if (!this.#stage) return;
    this.#stage.call(name, ...values);
    // The free camera has taken over from the file's, at the same place.
    this.removeAttribute("viewpoint");
    this.#lastMove = performance.now();
    this.#loop.request();
  }

  #pick(x: number, y: number, highlights: boolean): Hit | null {
    const { clientWidth, clientHeight } = this.#face.area;
    if (highlights) this.#loop.request();
    return this.#stage?.pick(x, y, clientWidth, clientHeight, highlights) ?? null;
  }

  #showScene(stage: Stage): void {
    const { scenes, defaultScene } = stage.model;
    const asked = find(scenes, this.getAttribute("scene"));
    const isFilled = stage.call("set_scene", asked < 0 ? defaultScene : asked);
    this.#face.remark("scene", !isFilled ? `This ${scenes.length > 1 ? "scene" : "file"} has no mesh to show.` : asked < 0 ? stage.remark : "");
    this.#fit(true);
  }

  /** Lights the model as the `environment` attribute says. If that fails, the light stays as it is. */
  async #light(stage: Stage): Promise<void> {
    const address = this.getAttribute("environment");
    const outcome = await stage.prepareEnvironment(address).catch((error: Error) => error);
    if (stage !== this.#stage || address !== this.getAttribute("environment")) return;
    const hasFailed = outcome instanceof Error;
    this.#face.remark("environment", hasFailed ? outcome.message : "");
    if (hasFailed) return this.#emitError(outcome);
    outcome();
    this.#loop.request();
  }

  async #show(stage: Stage, signal: AbortSignal): Promise<void> {
    this.#stage = stage;
    stage.gpu.device.lost.then(MaquetteViewer.#onLost.bind(null, new WeakRef(this), signal));
    const [asked, plays] = [this.#findClip(this.getAttribute("clip")), this.hasAttribute("autoplay")];
    this.#choose(asked < 0 && plays ? stage.defaultClip : asked, 0);
    if (plays) stage.call("play", this.speed, true);
    this.#face.listClips(stage.model.clips);
    this.#showScene(stage);
    stage.call("set_camera", find(stage.model.cameras, this.getAttribute("viewpoint")));
    if (this.getAttribute("environment")) await this.#light(stage);
    signal.throwIfAborted();
    this.#face.area.append(stage.canvas);
    this.#loop.request();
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
    [this.#clip, this.#time, this.#loops, this.#isWaiting] = [-1, 0, true, false];
    this.#face.listClips([]);
    this.#face.hideNotice();
    this.#face.remark("scene");
    this.#face.remark("environment");
  }

  #fail(error: Error): void {
    this.#unload();
    this.#face.showError(error.message);
    this.#emitError(error);
  }

  /** Advances by `seconds` and draws. Returns whether the picture will go on changing. */
  #step(seconds: number): boolean {
    const [stage, wasPlaying, spin] = [this.#stage, !this.paused, this.getAttribute("auto-rotate")];
    if (!stage?.canvas.isConnected) return false;
    this.#advance(seconds);
    if (spin !== null && performance.now() - this.#lastMove > SPIN_DELAY_MILLISECONDS) {
      stage.call("spin", (seconds * (parseFloat(spin) % 3600 || SPIN_DEGREES_PER_SECOND) * Math.PI) / 180);
    }
    const goesOn = spin !== null || stage.call("is_moving") > 0;
    this.#draw(stage).catch((error: Error) => stage === this.#stage && this.#fail(error));
    if (wasPlaying && this.paused && !this.#loops) this.#emit("ended", stage.model.clips[this.#clip]);
    return goesOn;
  }

  async #draw(stage: Stage): Promise<void> {
    const [{ area }, { clips, variants, name }] = [this.#face, stage.model];
    this.#face.showPlayback(this.#clip, this.paused, this.#time, clips[this.#clip]?.duration ?? 0);
    const exposure = Number(this.getAttribute("exposure"));
    const [ground, skybox, variant] = [this.hasAttribute("ground"), this.hasAttribute("skybox"), variants.indexOf(this.getAttribute("variant")!)];
    await stage.draw([area.clientWidth, area.clientHeight], exposure < Infinity ? exposure : 0, ground, skybox, variant).catch((error: Error) => {
      throw cannotShow(name, error);
    });
  }
}
