// Fetches and runs the WebAssembly modules. The Rust side of this interface is the crate `host`.

// Each URL is a literal, because bundlers find assets by matching `new URL("...", import.meta.url)`.
const ADDRESSES = {
  viewer: new URL("./viewer.wasm", import.meta.url),
  basis: new URL("./basis.wasm", import.meta.url),
  draco: new URL("./draco.wasm", import.meta.url),
  extras: new URL("./extras.wasm", import.meta.url),
  fbx: new URL("./fbx.wasm", import.meta.url),
  meshopt: new URL("./meshopt.wasm", import.meta.url),
};

export type ModuleName = keyof typeof ADDRESSES;
export type Bytes = Uint8Array<ArrayBuffer>;

const compiled: Partial<Record<ModuleName, Promise<WebAssembly.Module>>> = {};
const decoder = new TextDecoder();

export function compile(name: ModuleName): Promise<WebAssembly.Module> {
  const download = async () => {
    const response = await fetch(ADDRESSES[name]);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const isLabelled = response.headers.get("content-type") === "application/wasm";
    return isLabelled ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
  };
  return (compiled[name] ??= download().catch((error: Error) => {
    delete compiled[name];
    throw new Error(`the viewer's own ${name}.wasm cannot be loaded: ${error.message}`);
  }));
}

/** Thrown when `viewer.wasm` calls a function that the build moved to `extras.wasm`, and that is not loaded yet. */
export class NeedsExtras extends Error {}

const placeholders = new Proxy({}, {
  get: () => () => {
    throw new NeedsExtras();
  },
});

/** A WebAssembly instance with its own memory. After a call has thrown, the instance must not be called again. */
export class Instance {
  /** The decoder instances that this instance may call, by module name. */
  readonly decoders = new Map<string, Instance>();
  /** The bytes that the last call returned. */
  answer: Bytes = new Uint8Array();
  #exports!: WebAssembly.Exports;

  static async of(name: ModuleName, gpu?: (instance: Instance) => WebAssembly.ModuleImports): Promise<Instance> {
    const instance = new Instance();
    const known: WebAssembly.Imports = { host: instance.#imports(), gpu: gpu?.(instance) ?? {} };
    // Binaryen replaces each function that it moves to `extras.wasm` with a placeholder import. The name of that import
    // module depends on Binaryen's version, so every unknown module resolves to the placeholders.
    const imports = new Proxy(known, { get: (_, module: string) => known[module] ?? placeholders });
    instance.#exports = (await WebAssembly.instantiate(await compile(name), imports)).exports;
    return instance;
  }

  /**
   * Instantiates `extras.wasm`, which replaces the placeholders in this instance's function table with its functions.
   */
  async addExtras(): Promise<void> {
    await WebAssembly.instantiate(await compile("extras"), { viewer: this.#exports });
  }

  #imports() {
    return {
      answer: (at: number, size: number) => void (this.answer = this.bytes(at, size).slice()),
      throw: (at: number, size: number) => {
        throw new Error(this.text(at, size));
      },
      number: (at: number, size: number) => Number(this.text(at, size)),
      sine: Math.sin,
      cosine: Math.cos,
      tangent: Math.tan,
      angle: Math.atan2,
      power: Math.pow,
      logarithm: Math.log2,
      remainder_of: (dividend: number, divisor: number) => dividend % divisor,
      ask: (nameAt: number, nameSize: number, at: number, size: number) => {
        const name = this.text(nameAt, nameSize);
        const module = this.decoders.get(name);
        if (!module) throw new Error(`the ${name} module was not loaded`);
        module.call("serve", module.give(this.bytes(at, size)));
        return (this.answer = module.answer).length;
      },
      take_answer: (at: number) => this.bytes(at, this.answer.length).set(this.answer),
    };
  }

  /** Returns a view of the instance's memory. It is valid only until the next call, which may grow the memory. */
  bytes(at: number, size: number): Bytes {
    return new Uint8Array((this.#exports.memory as WebAssembly.Memory).buffer, at >>> 0, size >>> 0);
  }

  text(at: number, size: number): string {
    return decoder.decode(this.bytes(at, size));
  }

  /** Copies `content` into the module's memory, and returns the handle to pass to a function. */
  give(content: Bytes | string): number {
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    return this.fill(bytes.length, (room) => room.set(bytes));
  }

  /** Like {@link give}, but `write` fills the allocation in place, which saves a copy. */
  fill(size: number, write: (room: Bytes) => void): number {
    const given = this.call("allocate", size);
    write(this.bytes(this.call("address", given), size));
    return given;
  }

  call(name: string, ...values: (number | boolean)[]): number {
    try {
      return (this.#exports[name] as (...values: unknown[]) => number)(...values);
    } catch (error) {
      const isTrap = error instanceof WebAssembly.RuntimeError;
      throw isTrap ? new Error("it needs more memory than a page has, or is damaged", { cause: error }) : error;
    }
  }

  /** Parses the bytes that the last call returned as JSON. */
  json<T>(): T {
    return JSON.parse(decoder.decode(this.answer));
  }
}
