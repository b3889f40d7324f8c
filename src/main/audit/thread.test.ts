import { expect, onTestFinished, test } from 'vitest';
import { note, scratchDir, write } from './testing/fixtures.ts';
import { Thread } from './thread.ts';

test('an idle worker is ended, never during a call, and starts again for the next', async () => {
  const dir = scratchDir();
  await write(dir, [note('kept')]);
  // Far shorter than the worker takes to start.
  const thread = new Thread('history-reader', dir, {}, { idleMs: 1 });
  onTestFinished(() => thread.stop());
  for (let round = 0; round < 2; round++) {
    expect(await thread.call((reader) => reader.record({ seq: 1 }))).toMatchObject({ summary: 'kept' });
    await expect.poll(() => thread.started).toBe(false);
  }
});
