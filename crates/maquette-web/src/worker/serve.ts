// Answers the page's calls in a worker. `remote.ts` is the other side.

/** A call's number, and its result or the message of its error. Number 0 is a notice that answers no call. */
export type Reply = [id: number, result: unknown, error?: string];

export const reply = (message: Reply, ...transfer: ArrayBuffer[]) => postMessage(message, { transfer });

export function serve(methods: Record<string, (...values: never[]) => unknown>): void {
  onmessage = async ({ data: [id, method, values] }: MessageEvent<[number, string, never[]]>) => {
    try {
      const result = await methods[method](...values);
      reply([id, result], ...(result instanceof ArrayBuffer ? [result] : []));
    } catch (error) {
      reply([id, undefined, (error as Error).message]);
    }
  };
}
