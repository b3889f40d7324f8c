import fs from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { SESSION, type Bed } from './testing/bed.ts';
import { newBed, runOther } from './testing/setup.ts';

const kills = Number(process.env.ALLSTOP_TEST_KILLS ?? 16);
const seed = Number(process.env.ALLSTOP_TEST_SEED ?? 6);

/** Enough files to sync them together, with edits, deletions, new files, a hand edit and a file that became a folder. */
function busyBed(): Bed {
  const many = (text) =>
    Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`part-${n % 3}/${n}`, `${text} ${n}`]));
  const bed = newBed({ ...many('first'), gone: 'gone', turned: 'file', bystander: 'b' });
  const at = { now: new Date(0) };
  bed.edit({ 'part-0/0': 'second' }, at);
  bed.edit({ ...many('third'), gone: null, turned: null, 'new/made': 'made' }, at);
  bed.edit({ 'turned/inner': 'inner' }, at);
  bed.write({ 'part-1/1': 'by hand' }, 0o600);
  return bed;
}

/** Blobs that no checkpoint names may be left over; those that one names must be whole. */
function stateOf(bed: Bed, session = SESSION) {
  const log = bed.log(session).replace(/[^\n]+$/, '');
  const blobs = [...log.matchAll(/"blob":"(\w+)"/g)].map(([, name]) =>
    fs.readFileSync(bed.sessionPath(`checkpoints/blobs/${name}`, session), 'utf8'),
  );
  return { files: bed.files(), log, blobs };
}

const JOBS = { rewind: 1, undo: 1, capture: '.', fork: 'copy' };

function prepare(job: string): Bed {
  const bed = busyBed();
  if (job === 'undo') expect(runOther(bed, 'rewind', 1).status).toBe(0);
  return bed;
}

function rehearse(job: string) {
  const bed = prepare(job);
  const before = stateOf(bed);
  const { status, stdout } = runOther(bed, job, JOBS[job]);
  expect(status).toBe(0);
  return { before, after: stateOf(bed), calls: Number(stdout) };
}

test(
  `${kills} kills at random points are each finished or undone, and lose nothing`,
  { timeout: 60_000 + kills * 10_000 },
  async () => {
    const rehearsed = Object.fromEntries(Object.keys(JOBS).map((job) => [job, rehearse(job)]));
    const fraction = fc.noBias(fc.integer({ min: 0, max: 9999 })).map((value) => value / 10_000);
    const job = fc.noBias(fc.constantFrom('rewind', 'rewind', 'rewind', 'undo', 'undo', 'undo', 'capture', 'fork'));
    const outcomes = new Set();

    for (const [name, point, again] of await fc.sample(fc.tuple(job, fraction, fraction), { numRuns: kills, seed })) {
      const { before, after, calls } = rehearsed[name];
      const bed = prepare(name);
      const fatal = 1 + Math.floor(point * calls);
      const where = `${name}, killed at call ${fatal} of ${calls}`;
      expect(runOther(bed, name, JOBS[name], fatal).signal, where).toBe('SIGKILL');
      // The recovery may be killed as well.
      if (again < 0.5) expect(runOther(bed, 'recover', '', 1 + Math.floor(again * 80)).stderr, where).toBe('');
      expect(bed.store.recover(), where).toEqual([]);

      const state = stateOf(bed);
      const applied = state.log !== before.log;
      expect(state, where).toEqual(applied ? after : before);
      if (name === 'rewind' || name === 'undo') {
        outcomes.add(applied);
        expect(bed.metadata().eventCount, where).toBe(bed.events().length);
        const [last] = bed.store.timeline(SESSION, undefined, 1).rewinds;
        if (name === 'rewind') expect(bed.store.rewoundBy('asked')?.id, where).toBe(applied ? 1 : undefined);
        if (applied) expect(bed.rewind({ undo: last.id }).outcome, where).toBe('complete');
        expect(stateOf(bed), where).toEqual(before);
      } else if (fs.existsSync(bed.sessionPath('', 'copy'))) {
        expect(stateOf(bed, 'copy').blobs, where).toEqual(before.blobs);
      }
      bed.capture(['bystander']);
      expect(bed.rewind(0).outcome, where).toBe('complete');
      bed.dispose();
    }
    expect(outcomes).toEqual(new Set([true, false]));
  },
);

test('a file edited between a kill and the restart keeps the edit, and what it held before can be had back', () => {
  const { before, after, calls } = rehearse('rewind');
  for (let fatal = Math.floor(calls / 2); ; fatal += 4) {
    const bed = busyBed();
    expect(runOther(bed, 'rewind', 1, fatal).signal).toBe('SIGKILL');
    if (bed.files()['part-1/1'] !== after.files['part-1/1']) continue;
    bed.write({ 'part-1/1': 'after the crash' });
    bed.capture(['bystander']);

    expect(bed.store.recover()).toEqual([]);
    expect(bed.files()).toEqual({ ...before.files, 'part-1/1': 'after the crash' });
    expect(bed.events()).toHaveLength(4);
    expect(bed.store.timeline(SESSION, undefined, 1).rewinds).toMatchObject([{ id: 1, kind: 'interrupted', files: 1 }]);
    bed.rewind({ undo: 1 });
    expect(bed.files()).toEqual(before.files);
    return;
  }
});
