/**
 * Where a model comes from: a URL, one file, or several files of which one is the model.
 * A `Map` is keyed by each file's path within a folder. A zip archive is treated as the files that it contains.
 */
export type ModelSource = string | URL | Blob | Iterable<File> | Map<string, Blob>;

export interface LoadOptions {
  /** The path of the model to show, where there are several. By default it is the first of {@link Model.entries}. */
  entry?: string;
  /**
   * The URL of a folder that contains the model. The model may refer to files anywhere in that folder.
   * It defaults to the `root` attribute. Without either, the model may refer only to files in its own folder and its
   * subfolders.
   */
  root?: string | URL;
  /** Further files, which stand in by their names for any that the model refers to and that its source lacks. */
  extraFiles?: Iterable<File> | Map<string, Blob>;
}

export interface PlayOptions {
  /** The duration in seconds of the crossfade from the previous clip. The default is 0.25. */
  fade?: number;
  /** Whether the clip loops. The default is `true`. */
  loop?: boolean;
}

export type Vector = [x: number, y: number, z: number];

export interface Camera {
  eye: Vector;
  /** The point that the camera looks at and orbits. */
  target: Vector;
}

export interface Clip {
  readonly name: string | null;
  /** In seconds. */
  readonly duration: number;
}

/** The loaded model. Every name in it comes from the file: treat it as text, never as markup. */
export interface Model {
  /** The path of its file. */
  readonly name: string;
  /** The paths of all the models that the source holds. */
  readonly entries: readonly string[];
  readonly clips: readonly Clip[];
  /** The names of its material variants. */
  readonly variants: readonly string[];
  /** The names of its scenes. */
  readonly scenes: readonly (string | null)[];
  /** The index of the scene that is shown unless another is chosen: the file's default, or the first that is not empty. */
  readonly defaultScene: number;
  /** The names of its cameras. */
  readonly cameras: readonly (string | null)[];
  /** Messages about problems that did not prevent the model from being shown. */
  readonly warnings: readonly string[];
}

/** The result of picking: a point on the model's surface. */
export interface Hit {
  /** The node's index in the glTF. */
  node: number;
  nodeName: string | null;
  meshName: string | null;
  materialName: string | null;
  position: Vector;
  normal: Vector;
}

/** A problem that checking found, as `maquette check` reports it. */
export interface Finding {
  /** A stable identifier. A violation of the glTF specification has the Khronos validator's code. */
  code: string;
  severity: "error" | "warning" | "info";
  /** Where it was first seen, such as `accessors[3]`. It is empty for the file as a whole. */
  place: string;
  message: string;
  /** The number of occurrences that this finding stands for. */
  count: number;
  /** What to do about it. */
  advice: string | null;
}

/** The graphics API that draws. */
export type Backend = "webgpu" | "webgl2";

export interface Progress {
  step: "download" | "read" | "images";
  /** The bytes received in the `download` step, or the images decoded in the `images` step. */
  done: number;
  /** The expected total, in the same unit as `done`, or 0 if it is unknown. */
  total: number;
}

/** The events of a viewer. None of them bubbles. */
export interface ViewerEvents {
  progress: CustomEvent<Progress>;
  /** A model has been drawn for the first time. */
  load: CustomEvent<Model>;
  /** A model or the environment cannot be loaded, or the GPU failed. The message is the one that the viewer shows. */
  error: ErrorEvent;
  /** The user clicked or tapped without dragging. `detail` is the surface at that point, or `null`. */
  pick: CustomEvent<Hit | null>;
  /** A clip that does not loop has reached its end. */
  ended: CustomEvent<Clip>;
}
