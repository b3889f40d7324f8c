import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { toEntry } from '../entry.ts';
import { WriteQueue } from './queue.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const entry = (summary) => toEntry({ kind: 'stop.peer', severity: 'info', summary: String(summary) });

function queueWithSlowDisk() {
  const batches = [];
  const queue = new WriteQueue(
    async (entries) => {
      batches.push(entries.map(({ summary }) => summary));
      await new Promise((resolve) => setTimeout(resolve, 2));
      return { lastSeq: batches.flat().length, judgedAt: Date.now() };
    },
    () => {},
  );
  return { queue, batches };
}

test('a stream of records shares few commits, and all are written in order with nobody asking', async () => {
  const { queue, batches } = queueWithSlowDisk();
  const sent = Array.from({ length: 2000 }, (_, index) => String(index));
  for (const [index, summary] of sent.entries()) {
    queue.add(entry(summary));
    if (index % 10 === 9) await vi.advanceTimersByTimeAsync(1);
  }
  await vi.advanceTimersByTimeAsync(60);
  expect(batches.flat()).toEqual(sent);
  expect(batches.length).toBeLessThan(8);
  expect(queue.status.pending).toBe(0);
});

test.each([
  ['a durable record', (queue) => queue.addDurably(entry('last'))],
  ['a flush', (queue) => (queue.add(entry('last')), queue.flush())],
])('%s does not wait for records to gather, during a commit or after it', async (_, ask) => {
  for (const afterMs of [1, 5]) {
    const { queue, batches } = queueWithSlowDisk();
    for (let index = 0; index < 100; index++) queue.add(entry(index));
    await vi.advanceTimersByTimeAsync(afterMs);
    queue.add(entry('gathering'));
    const done = vi.fn();
    void ask(queue).then(done);
    await vi.advanceTimersByTimeAsync(4);
    expect(done).toHaveBeenCalled();
    expect(batches.at(-1)).toEqual(['gathering', 'last']);
  }
});
