// The element's shadow DOM: the place of the canvas, the poster, the messages and the playback bar.

import css from "./face.css";
import type { Clip, Progress } from "./types.js";

function make<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, properties: object = {}, ...children: Node[]) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

export class Face {
  /** It takes the input, and holds the canvas of the model that is shown. */
  readonly area = make("div", { className: "area", tabIndex: 0, role: "img", ariaLabel: "3D model" });
  readonly button = make("button");
  readonly clips = make("select", { ariaLabel: "Clip" });
  readonly timeline = make("input", { type: "range", step: "any", ariaLabel: "Time" });
  readonly #clock = make("span");
  readonly #bar = make("div", { className: "bar", hidden: true }, this.button, this.clips, this.timeline, this.#clock);
  readonly #message = make("p");
  readonly #progress = make("progress");
  readonly #notice = make("div", { className: "notice", hidden: true }, this.#message, this.#progress);
  readonly #remark = make("div", { className: "remark", role: "status", hidden: true });
  readonly #remarks = {};
  readonly #poster = make("img", { alt: "", loading: "lazy" });

  constructor(host: HTMLElement) {
    const [root, sheet] = [host.attachShadow({ mode: "open", delegatesFocus: true }), new CSSStyleSheet()];
    sheet.replaceSync(css);
    root.adoptedStyleSheets = [sheet];
    this.#bar.part.add("controls");
    this.#notice.part.add("notice");
    this.#remark.part.add("notice");
    this.#poster.part.add("poster");
    root.append(this.area, this.#notice, this.#remark, this.#bar);
  }

  /** The height in CSS pixels of the part of the canvas that the playback bar covers, or 0 if the bar is hidden. */
  get barHeight(): number {
    return this.#bar.offsetHeight && this.area.clientHeight - this.#bar.offsetTop;
  }

  /** The poster shows while there is no canvas. */
  setPoster(address: string | null): void {
    if (address) this.area.prepend(Object.assign(this.#poster, { src: address }));
    else this.#poster.remove();
  }

  /** Sets what is said about `subject` over the top of the picture. */
  remark(subject: "scene" | "environment", text = ""): void {
    const textContent = Object.values(Object.assign(this.#remarks, { [subject]: text })).join(" ").trim();
    Object.assign(this.#remark, { textContent, hidden: !textContent });
  }

  showProgress({ step, done, total }: Progress): void {
    const size = done ? ` ${(done / 1e6).toFixed(1)} MB` : "";
    this.#show("status", { download: `Loading…${size}`, read: "Reading…", images: "Decoding images…" }[step]);
    if (total && done <= total) this.#progress.value = done / total;
    else this.#progress.removeAttribute("value");
  }

  showError(message: string): void {
    this.#show("alert", message);
  }

  #show(role: "status" | "alert", message: string): void {
    this.#notice.role = role;
    this.#notice.hidden = false;
    this.#message.textContent = message;
    this.#progress.hidden = role === "alert";
  }

  hideNotice(): void {
    this.#notice.hidden = true;
  }

  listClips(clips: readonly Clip[]): void {
    this.#bar.hidden = clips.length === 0;
    this.clips.replaceChildren(new Option("Rest pose"));
    clips.forEach(({ name }, index) => this.clips.add(new Option(name || `Clip ${index}`)));
  }

  /** A `clip` of -1 is the rest pose. */
  showPlayback(clip: number, isPaused: boolean, time: number, duration: number): void {
    // Set the selection only when it changes, because setting it disturbs an open drop-down list.
    if (this.clips.selectedIndex !== clip + 1) this.clips.selectedIndex = clip + 1;
    this.button.ariaLabel = isPaused ? "Play" : "Pause";
    Object.assign(this.timeline, { max: duration, value: time, disabled: clip < 0 });
    this.#clock.textContent = `${time.toFixed(1)} / ${duration.toFixed(1)} s`;
  }
}
