import fs from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { edits, fuzzing, mangle, tear, torn } from '../../../test-support/fuzz.ts';
import { agentRequests } from '../../shared/recovery.ts';
import { CheckpointRefusal } from './refusal.ts';
import { identifyWriter } from './session/writer.ts';
import { newBed, refusalOf } from './testing/setup.ts';
import { Bed, filesIn, SESSION } from './testing/bed.ts';

const { options, timeoutMs } = fuzzing(100);

/** Whether it was done. An answer must be one that a console can read, and a refusal must leave the files alone. */
function attempt(bed, request, work) {
  const before = bed.files();
  try {
    const answer = work();
    if (request) agentRequests[request].result.parse(JSON.parse(JSON.stringify(answer)));
    return true;
  } catch (error) {
    if (!(error instanceof CheckpointRefusal)) throw error;
    expect(bed.files()).toEqual(before);
    return false;
  }
}

test(
  'a damaged session is served or refused, and nothing outside its workspace is touched',
  async () => {
    const rewound = new Set();
    await fc.assert(
      fc.property(fc.nat(3), edits, tear, (which, changes, how) => {
        const bed = new Bed();
        try {
          fs.writeFileSync(`${bed.outside}/a`, 'kept');
          bed.write({ a: 'old', 'dir/b': 'old' });
          bed.edit({ a: 'new', c: 'made' });
          const writer = { ...identifyWriter(process.pid), startTime: 1 };
          bed.append('session_checkpoint', { tool: 'edit', files: [], folders: ['dir'], omitted: ['dir/b'], writer });
          bed.appendAsZero({ path: 'dir/b', text: 'older', bytes: 5, mode: 0o644 }, { path: 'd', absent: true });
          const damaged = (sound) => torn(`${mangle(sound, changes)}\n`, how);
          const lines = bed.events().map((event, at) => (at === which ? damaged(event) : `${JSON.stringify(event)}\n`));
          fs.writeFileSync(bed.sessionPath('events.jsonl'), Buffer.concat(lines.map((line) => Buffer.from(line))));
          if (which === 3) fs.writeFileSync(bed.sessionPath('metadata.json'), damaged(bed.metadata()));

          attempt(bed, 'listSessions', () => bed.store.sessions({ offset: 0, limit: 50 }));
          attempt(bed, 'listCheckpoints', () => bed.store.timeline(SESSION, undefined, 50));
          attempt(bed, 'previewRewind', () => bed.preview(0));
          attempt(bed, 'forkSession', () => bed.store.fork(SESSION, 'copy'));
          attempt(bed, null, () => bed.capture(['a']));
          attempt(bed, 'listCheckpoints', () => bed.store.timeline(SESSION, undefined, 50));
          rewound.add(attempt(bed, 'rewind', () => bed.rewind(0)));
          expect(filesIn(bed.outside)).toEqual({ a: 'kept' });
        } finally {
          bed.dispose();
        }
      }),
      options,
    );
    expect(rewound).toEqual(new Set([true, false]));
  },
  timeoutMs,
);

test.each(['{"toString":1,"valueOf":1}', '1e-320', '9007199254740991'])(
  'a session that counts its events as %s is still listed, and added to',
  (count) => {
    const bed = newBed({ a: 'old' });
    bed.edit({ a: 'new' });
    const path = bed.sessionPath('metadata.json');
    fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replace(/(?<="eventCount": )1/, count));
    expect(bed.store.sessions({ offset: 0, limit: 5 }).sessions).toMatchObject([{ events: 0 }]);
    expect(bed.append('provider_usage', {})).toBe(2);
  },
);

test.each([3000, 12_000])('an event nested %i deep is listed, and refused where it would be copied', (depth) => {
  const bed = newBed({ a: 'old' });
  bed.append('session_checkpoint', { files: [], writer: 'deep' });
  fs.writeFileSync(bed.sessionPath('events.jsonl'), bed.log().replace('"deep"', '['.repeat(depth) + ']'.repeat(depth)));
  expect(bed.store.timeline(SESSION, undefined, 5).writer.state).toBe('unknown');
  expect(refusalOf(() => bed.store.fork(SESSION, 'copy'))).toMatch(/^too-large/);
});
