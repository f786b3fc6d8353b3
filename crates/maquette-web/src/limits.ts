// The limits on what a model may make the page read.

export const MAX_BYTES = 2 ** 30;
const MAX_CONCURRENT = 6;

export function allow(bytes: number): void {
  if (bytes > MAX_BYTES) throw new Error("a file is larger than 1 GiB, which is the most that the viewer takes");
}

/** Runs `work` on at most `MAX_CONCURRENT` items at a time, which limits concurrent requests and memory use. */
export function forEachLimited<T>(items: T[], work: (item: T, index: number) => Promise<unknown>): Promise<unknown> {
  const waiting = items.entries();
  const take = async () => {
    for (const [index, item] of waiting) await work(item, index);
  };
  return Promise.all(Array.from({ length: MAX_CONCURRENT }, take));
}
