/**
 * Where a model comes from: an address, one file, or several files of which one is the model.
 * A `Map` gives each file's path, as in a folder. A zip archive stands for the files in it.
 */
export type ModelSource = string | URL | Blob | Iterable<File> | Map<string, Blob>;

export interface LoadOptions {
  /** The path of the model to show, where there are several. By default it is the first of {@link Model.entries}. */
  entry?: string;
  /**
   * The address of a folder that holds the model, anywhere in which the model may name files.
   * By default it is the `root` attribute, and without that the model may name files only in its own folder and below.
   */
  root?: string | URL;
}

export interface PlayOptions {
  /** The length in seconds of the crossfade from the last clip: 0.25 by default. */
  fade?: number;
  /** Whether it starts again at its end, as it does by default. */
  loop?: boolean;
}

export type Vector = [x: number, y: number, z: number];

export interface Camera {
  eye: Vector;
  /** The point that it looks at and orbits. */
  target: Vector;
}

export interface Clip {
  readonly name: string | null;
  /** In seconds. */
  readonly duration: number;
}

/** What is shown. Every name in it comes from the file: treat it as text, never as markup. */
export interface Model {
  /** The path of its file. */
  readonly name: string;
  /** The paths of all the models that the source holds. */
  readonly entries: readonly string[];
  readonly clips: readonly Clip[];
  /** The names of its material variants. */
  readonly variants: readonly string[];
  /** The flaws that did not stop it from being shown. */
  readonly warnings: readonly string[];
}

/** A point on the model. */
export interface Hit {
  /** The node's index in the glTF. */
  node: number;
  nodeName: string | null;
  meshName: string | null;
  materialName: string | null;
  position: Vector;
  normal: Vector;
}

export interface Progress {
  step: "download" | "read" | "images";
  /** Bytes while downloading, and otherwise images. */
  done: number;
  /** Zero if it is not known. */
  total: number;
}

/** The events of a viewer. None of them bubbles. */
export interface ViewerEvents {
  progress: CustomEvent<Progress>;
  /** A model has been drawn for the first time. */
  load: CustomEvent<Model>;
  /** A model cannot be loaded or drawn. The message is the one that the viewer shows. */
  error: ErrorEvent;
  /** A click or a tap that was not a drag, with what is there. */
  pick: CustomEvent<Hit | null>;
  /** A clip that does not loop has reached its end. */
  ended: CustomEvent<Clip>;
}
