// Starts workers, and calls their methods. `worker/serve.ts` is the other side.

import { type ModuleName, compile } from "./modules.js";
import type { GpuSink } from "./wasm.js";
import type { ReaderMethods } from "./worker/reader.js";
import type { Reply } from "./worker/serve.js";

/** The query keeps Vite from turning a small file into a `data:` URL. */
const READER = new URL("./reader.js?no-inline", import.meta.url);

type Methods = Record<string, (...values: never[]) => unknown>;

/** Calls a worker's method by its name. */
export type Remote<All extends Methods> = <Name extends keyof All>(
  method: Name,
  ...values: Parameters<All[Name]>
) => Promise<Awaited<ReturnType<All[Name]>>>;

export type Reader = Remote<ReaderMethods>;

/** Starts the worker at `address`, which runs until `signal` aborts. */
export function startWorker<All extends Methods>(address: URL, signal: AbortSignal, gpu?: GpuSink): Remote<All> {
  signal.throwIfAborted();
  // A worker must come from the page's own origin, but it may import a script from a CDN.
  const relay = () => URL.createObjectURL(new Blob([`importScripts(${JSON.stringify(address)})`], { type: "text/javascript" }));
  const script = address.origin === origin ? address.href : relay();
  const [worker, waiting] = [new Worker(script), new Map<number, [resolve: (result: never) => void, reject: (error: unknown) => void]>()];
  let calls = 0;
  let failure: unknown;
  const fail = (error: unknown) => {
    failure ??= error;
    worker.terminate();
    URL.revokeObjectURL(script);
    waiting.forEach(([, reject]) => reject(failure));
  };
  signal.addEventListener("abort", () => fail(signal.reason));
  worker.onerror = () => fail(new Error("the viewer's worker cannot be loaded, or the page's Content Security Policy forbids it"));
  worker.onmessage = ({ data: [id, result, error] }: MessageEvent<Reply>) => {
    try {
      if (failure) return;
      if (!id) return gpu!(...(result as Parameters<GpuSink>));
      const [resolve, reject] = waiting.get(id)!;
      waiting.delete(id);
      if (error === undefined) resolve(result as never);
      else reject(new Error(error));
    } catch (error) {
      fail(error);
    }
  };
  return (method, ...values) =>
    new Promise((resolve, reject) => {
      if (failure) throw failure;
      waiting.set(++calls, [resolve, reject]);
      worker.postMessage([calls, method, values]);
    });
}

/** Runs `work` with a signal that aborts when `signal` does, or else when the work ends. */
export async function whileRunning<T>(signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  signal?.throwIfAborted();
  const running = new AbortController();
  signal?.addEventListener("abort", () => running.abort(), { signal: running.signal });
  try {
    return await work(running.signal);
  } finally {
    running.abort();
  }
}

/** Starts the module `name` in a worker of its own. */
export async function startReader(name: ModuleName, signal: AbortSignal, gpu?: GpuSink): Promise<Reader> {
  const reader = startWorker<ReaderMethods>(READER, signal, gpu);
  await reader("open", await compile(name));
  return reader;
}
