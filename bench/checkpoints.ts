import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { hash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { Bed, filesIn, SESSION } from '../src/agent/checkpoints/testing/bed.ts';
import { timed } from './audit-workload.ts';
import type { Row } from './row.ts';

const SIZES = { quick: { counts: [1000], runs: 3 }, full: { counts: [1000, 10_000], runs: 5 } };

export async function checkpointRows(scale: 'quick' | 'full'): Promise<Row[]> {
  const rows = [];
  for (const count of SIZES[scale].counts) rows.push(...(await rowsFor(count, SIZES[scale].runs)));
  return rows;
}

function sync(path: string): void {
  const fd = fs.openSync(path, 'r');
  fs.fsyncSync(fd);
  fs.closeSync(fd);
}

function replaceDurably(path: string, content: Buffer): void {
  fs.writeFileSync(`${path}.tmp`, content, { flush: true });
  fs.renameSync(`${path}.tmp`, path);
  sync(dirname(path));
}

/** Gives each file new content and puts it on the disk, so that neither side pays for the other's set-up. */
function fill(bed: Bed, names: string[]): void {
  bed.write(Object.fromEntries(names.map((name) => [name, randomBytes(2048).toString('hex')])));
  execFileSync('sync', ['--file-system', bed.root]);
}

/** Both sides end with the files as they were and the blobs gone. Ours also saves what it overwrites. */
const SIDES = {
  ours: {
    capture: (bed: Bed) => bed.capture(['.']),
    prepareRewind(bed: Bed) {
      const { token } = bed.preview(0);
      return () => bed.store.rewind(SESSION, { sequence: 0 }, { token, writerStopped: true });
    },
  },
  loop: {
    capture(bed: Bed, names: string[]) {
      fs.mkdirSync(bed.sessionPath(), { recursive: true });
      const entries = names.map((name) => {
        const content = fs.readFileSync(bed.path(name));
        const blob = hash('sha256', content);
        replaceDurably(bed.sessionPath(blob), content);
        return [name, blob];
      });
      replaceDurably(bed.sessionPath('log'), Buffer.from(JSON.stringify(entries)));
    },
    prepareRewind: (bed: Bed) => () => {
      const entries = JSON.parse(fs.readFileSync(bed.sessionPath('log'), 'utf8')) as [string, string][];
      for (const [name, blob] of entries) {
        const content = fs.readFileSync(bed.sessionPath(blob));
        if (hash('sha256', content) === blob) replaceDurably(bed.path(name), content);
      }
      replaceDurably(bed.sessionPath('log'), Buffer.from('[]'));
      for (const [, blob] of entries) fs.unlinkSync(bed.sessionPath(blob));
    },
  },
};

async function rowsFor(count: number, runs: number): Promise<Row[]> {
  const names = Array.from({ length: count }, (_, index) => join(`part-${Math.floor(index / 100)}`, `file-${index}`));
  const times = { ours: { Capture: [], Rewind: [] }, loop: { Capture: [], Rewind: [] } } as Record<
    keyof typeof SIDES,
    Record<'Capture' | 'Rewind', number[]>
  >;
  const beds: Bed[] = [];
  try {
    for (let run = 0; run < runs; run++) {
      for (const side of ['ours', 'loop'] as const) {
        const bed = new Bed();
        beds.push(bed);
        fill(bed, names);
        const original = filesIn(bed.workspace);
        times[side].Capture.push(...(await timed(1, () => SIDES[side].capture(bed, names))));
        fill(bed, names);
        times[side].Rewind.push(...(await timed(1, SIDES[side].prepareRewind(bed))));
        deepStrictEqual(filesIn(bed.workspace), original);
      }
    }
  } finally {
    // Only now, because ext4 is slower to make files just after many were deleted.
    for (const bed of beds) bed.dispose();
  }
  return (['Capture', 'Rewind'] as const).map((work) => ({
    work: `${work} of ${count.toLocaleString('en-US')} files of 4 KB`,
    baseline: 'a loop that writes, syncs and renames each file and syncs its folder',
    target: '2× faster',
    oursMs: times.ours[work],
    baselineMs: times.loop[work],
    met: (ours, loop) => ours.median * 2 <= loop.median,
  }));
}
