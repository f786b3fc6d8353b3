// Runs a WebAssembly module, in the page or in a worker. The Rust side of this interface is the crate `host`.

export type Bytes = Uint8Array<ArrayBuffer>;

/** Receives each call of `viewer/src/webgpu`. Bytes among its values are valid only until it returns. */
export type GpuSink = (name: string, values: unknown[]) => void;

/** The message of the error that is thrown when `viewer.wasm` calls into `extras.wasm`, and that is not loaded. */
export const NEEDS_EXTRAS = "extras.wasm is not loaded";

const decoder = new TextDecoder();

/** An import module that has a function of every name. */
const importsOf = (get: (name: string) => unknown) => new Proxy({}, { get: (_, name: string) => get(name) });

/** The shortest text that reads back as the 32-bit float `value`. */
function shortest(value: number, digits = 1): string {
  const rounded = Number(value.toPrecision(digits));
  return Math.fround(rounded) === value ? `${rounded}` : shortest(value, digits + 1);
}

/** A WebAssembly instance with its own memory. After a call has thrown, the instance must not be called again. */
export class Instance {
  /** The bytes that the last call returned. */
  answer: Bytes = new Uint8Array();
  #exports!: WebAssembly.Exports;

  /** `decoders` has the instances that this one may call, by module name. */
  static async of(module: WebAssembly.Module, gpu?: GpuSink, decoders?: Map<string, Instance>): Promise<Instance> {
    const instance = new Instance();
    const forward = (name: string) => (...values: number[]) => {
      const [object, made, textAt, textSize, at, size] = values;
      gpu!(name, name === "call" ? [object, made, instance.text(textAt, textSize), instance.bytes(at, size)] : values);
    };
    const known: WebAssembly.Imports = { host: instance.#imports(decoders), gpu: importsOf(forward) };
    // Binaryen replaces each function that it moves to `extras.wasm` with a placeholder import. The name of that import
    // module depends on Binaryen's version, so every unknown module resolves to the placeholders.
    const placeholders = importsOf(() => () => {
      throw new Error(NEEDS_EXTRAS);
    });
    instance.#exports = (await WebAssembly.instantiate(module, importsOf((name) => known[name] ?? placeholders))).exports;
    return instance;
  }

  /** Instantiates `extras.wasm`, which fills in this instance's missing functions and constants. */
  async addExtras(extras: WebAssembly.Module): Promise<void> {
    await WebAssembly.instantiate(extras, { viewer: this.#exports });
  }

  #imports(decoders?: Map<string, Instance>) {
    return {
      answer: (at: number, size: number) => void (this.answer = this.bytes(at, size).slice()),
      throw: (at: number, size: number) => {
        throw new Error(this.text(at, size));
      },
      number: (at: number, size: number) => Number(this.text(at, size)),
      digits: (value: number, at: number) => new TextEncoder().encodeInto(shortest(value), this.bytes(at, 32)).written,
      sine: Math.sin,
      cosine: Math.cos,
      tangent: Math.tan,
      angle: Math.atan2,
      power: Math.pow,
      logarithm: Math.log2,
      remainder_of: (dividend: number, divisor: number) => dividend % divisor,
      ask: (nameAt: number, nameSize: number, at: number, size: number) => {
        const module = decoders!.get(this.text(nameAt, nameSize))!;
        module.call("serve", module.give(this.bytes(at, size)));
        return (this.answer = module.answer).length;
      },
      take_answer: (at: number) => this.bytes(at, this.answer.length).set(this.answer),
    };
  }

  get memory(): WebAssembly.Memory {
    return this.#exports.memory as WebAssembly.Memory;
  }

  /** Returns a view of the instance's memory. It is valid only until the next call, which may grow the memory. */
  bytes(at: number, size: number): Bytes {
    return new Uint8Array(this.memory.buffer, at >>> 0, size >>> 0);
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
