import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { newHexId } from '../../mesh/ids.ts';
import { Latch, MAX_HELD } from './latch.ts';

function pressed(times: number) {
  const parent = mkdtempSync(join(tmpdir(), 'allstop-test-'));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  const dir = join(parent, 'stops');
  const latch = new Latch(dir, []);
  for (let at = 0; at < times; at++) {
    const id = newHexId();
    latch.holdPressed({ id, epoch: id, issuer: 'console', operator: 'day-shift', local: true, at, delivered: false });
  }
  return { latch, onDisk: () => new Latch(dir, []).readNews().stops };
}

test('a press outlives a process that is killed before it has saved anything', () => {
  const { latch, onDisk } = pressed(1);
  expect(onDisk()).toMatchObject([latch.latest]);
});

test('a press that a flood pushes out leaves no file to come back as a stop', async () => {
  const { latch, onDisk } = pressed(MAX_HELD + 3);
  await latch.saver.flush();
  expect(onDisk()).toMatchObject(latch.stops);
});
