import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 1;

/** Works through the items a millisecond at a time, so that a press of stop never waits behind them. */
export async function inSlices<Item>(items: Iterable<Item>, work: (item: Item) => void): Promise<void> {
  let sliceEndsAt = performance.now() + SLICE_MS;
  for (const item of items) {
    work(item);
    if (performance.now() < sliceEndsAt) continue;
    await nextTurn();
    sliceEndsAt = performance.now() + SLICE_MS;
  }
}
