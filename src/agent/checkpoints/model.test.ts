import fs from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { previewSchema, sessionListSchema, timelineSchema } from '../../shared/checkpoints.ts';
import { Bed, filesIn, SESSION } from './testing/bed.ts';
import { refusalOf } from './testing/setup.ts';

const numRuns = Number(process.env.ALLSTOP_TEST_RUNS ?? 40);
const seed = Number(process.env.ALLSTOP_TEST_SEED ?? 6);

type Files = Record<string, string | undefined>;
/** A checkpoint names some files. One of the whole workspace also shows that no other existed. */
type Event = { named?: Files; whole?: boolean };
type Save = { logBefore: Event[]; lengthAfter: number; overwritten: Files };

/** Sessions as lists, and files as strings in the form of `filesIn`. */
class Model {
  files: Files = {};
  sessions = new Map<string, { log: Event[]; lastSave?: Save }>([[SESSION, { log: [{}] }]]);

  stateBefore(events: Event[]): Files {
    const paths = events.flatMap(({ named = {} }) => Object.keys(named));
    const earliest = (path) => events.find(({ named = {}, whole }) => whole || path in named).named[path];
    return Object.fromEntries(paths.map((path) => [path, earliest(path)]));
  }

  move(session, wanted: Files, log: Event[]) {
    const changed = Object.keys(wanted).filter((path) => wanted[path] !== this.files[path]);
    const overwritten = Object.fromEntries(changed.map((path) => [path, this.files[path]]));
    session.lastSave = { logBefore: session.log, lengthAfter: log.length, overwritten };
    session.log = [...log];
    Object.assign(this.files, wanted);
  }
}

const content = fc.option(fc.constantFrom('', 'one', 'two', 'three\n'), { freq: 4 });
const edits = (paths: string[]) => fc.dictionary(fc.constantFrom(...paths), content, { minKeys: 1, maxKeys: 3 });
const change = { edits: edits(['a', '.gitignore', 'dir/b', 'dir/deep/ü ö']), mode: fc.constantFrom(0o644, 0o755) };
const step = (kind: string, more = {}) => fc.record({ kind: fc.constant(kind), session: fc.nat(), ...more });
const steps = fc.array(
  fc.oneof(
    { weight: 4, arbitrary: step('tool', change) },
    step('shell', change),
    step('hand', change),
    step('fork', { point: fc.nat() }),
    { weight: 2, arbitrary: step('rewind', { point: fc.nat() }) },
    { weight: 2, arbitrary: step('undo') },
  ),
  { minLength: 8, maxLength: 30 },
);

function inNewBed(work: (bed: Bed) => void) {
  const bed = new Bed();
  try {
    work(bed);
  } finally {
    bed.dispose();
  }
}

test('random edits, captures, forks, rewinds and undos agree with a simple model', { timeout: 600_000 }, async () => {
  const property = fc.property(steps, (script) =>
    inNewBed((bed) => {
      const model = new Model();
      bed.append('message', {});
      for (const { kind, session: choice, edits, mode, point } of script) {
        const [id, session] = [...model.sessions][choice % model.sessions.size];
        const sequence = point % (session.log.length + 1);
        if (kind === 'tool') {
          bed.capture(Object.keys(edits), { session: id });
          session.log.push({ named: Object.fromEntries(Object.keys(edits).map((path) => [path, model.files[path]])) });
        } else if (kind === 'shell') {
          bed.capture(['.'], { session: id });
          session.log.push({ named: JSON.parse(JSON.stringify(model.files)), whole: true });
        } else if (kind === 'fork') {
          const copy = `fork-${model.sessions.size}`;
          bed.store.fork(id, copy, sequence);
          model.sessions.set(copy, { log: [...session.log.slice(0, sequence), {}] });
        } else if (kind === 'rewind') {
          expect(bed.rewind(sequence, id).outcome).toBe('complete');
          model.move(session, model.stateBefore(session.log.slice(sequence)), [...session.log.slice(0, sequence), {}]);
        } else if (kind === 'undo' && session.lastSave) {
          const { logBefore, lengthAfter, overwritten } = session.lastSave;
          const [last] = bed.store.timeline(id, undefined, 1).rewinds;
          expect(bed.rewind({ undo: last.id }, id).outcome).toBe('complete');
          model.move(session, { ...model.stateBefore(session.log.slice(lengthAfter)), ...overwritten }, logBefore);
        } else if (kind === 'undo') {
          expect(refusalOf(() => bed.rewind({ undo: 1 }, id))).toMatch(/^unknown-point/);
        }
        for (const [path, text] of Object.entries<string | null>(edits ?? {})) {
          if (text !== null || model.files[path] !== undefined) bed.write({ [path]: text }, mode);
          model.files[path] = text === null ? undefined : `${mode === 0o755 ? '755 ' : ''}${text}`;
        }

        expect(bed.files()).toEqual(model.files);
        for (const [name, { log }] of model.sessions) {
          const events = bed.events(name);
          expect(events.map(({ id, type }) => [id, type === 'session_checkpoint'])).toEqual(
            log.map(({ named }, index) => [`${name}:${index + 1}`, named !== undefined]),
          );
          const named = events.flatMap(({ payload }) => payload.files?.flatMap(({ blob }) => blob ?? []) ?? []);
          expect(bed.blobs(name)).toEqual([...new Set(named)].sort());
          expect(bed.metadata(name).eventCount).toBe(log.length);
        }
      }
    }),
  );
  await fc.assert(property, { numRuns, seed });
});

test(
  'with the folder captured between commands, any point comes back exactly, even as files and folders swap',
  { timeout: 600_000 },
  async () => {
    const commands = fc.array(edits(['a', 'a/b', 'a/b/c', 'a/d', 'e']), { minLength: 2, maxLength: 8 });
    const property = fc.property(commands, fc.nat(), (script, point) =>
      inNewBed((bed) => {
        const states = [];
        for (const command of [...script, {}]) {
          states.push(bed.files());
          bed.capture(['.']);
          for (const [path, text] of Object.entries<string | null>(command)) {
            const inTheWay = Object.keys(bed.files()).filter((file) => `${path}/`.startsWith(`${file}/`));
            bed.write(Object.fromEntries(inTheWay.map((file) => [file, null])));
            bed.write({ [`${path}/probe`]: '' });
            bed.write({ [path]: null });
            if (text !== null) bed.write({ [path]: text });
          }
        }
        const { id, outcome } = bed.rewind(point % states.length);
        expect([outcome, bed.files()]).toEqual(['complete', states[point % states.length]]);
        expect([bed.rewind({ undo: id }).outcome, bed.files()]).toEqual(['complete', states.at(-1)]);
      }),
    );
    await fc.assert(property, { numRuns: numRuns * 2, seed });
  },
);

test('a session spoilt in any way is either refused with nothing changed, or rewound and undone exactly', async () => {
  const field = fc.constantFrom(
    'path',
    'blob',
    'absent',
    'skipped',
    'mode',
    'files',
    'folders',
    'omitted',
    'writer',
    'sequence',
    'type',
    'payload',
    'createdAt',
    'cwd',
    'eventCount',
  );
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom('..', '/', 'dir/', './/a', ['..'], ['/'], ['a/..'], ['./']),
  );
  const spoiling = fc.oneof(
    fc.tuple(field, value).map(
      ([name, json]) =>
        (text: string) =>
          text.replace(`"${name}":`, () => `"${name}":${JSON.stringify(json)},"was":`),
    ),
    fc.tuple(fc.nat(), fc.nat(9), fc.string({ maxLength: 3 })).map(
      ([at, length, put]) =>
        (text: string) =>
          text.slice(0, at % text.length) + put + text.slice((at % text.length) + length),
    ),
  );
  const property = fc.property(
    fc.constantFrom('events.jsonl', 'events.jsonl', 'metadata.json'),
    spoiling,
    (name, spoil) =>
      inNewBed((bed) => {
        bed.write({ a: 'old', 'dir/b': 'old' });
        bed.capture(['.', 'new', '../up'], { pid: process.pid });
        bed.edit({ a: 'new', 'dir/b': null, new: 'new' });
        // The writer is of an earlier boot, so that the rewind may go ahead.
        fs.writeFileSync(bed.sessionPath('events.jsonl'), bed.log().replace('"boot":"', '"boot":"x'));
        fs.writeFileSync(bed.sessionPath(name), spoil(fs.readFileSync(bed.sessionPath(name), 'utf8')));
        const [everything, files] = [filesIn(bed.root), bed.files()];

        sessionListSchema.parse(bed.store.sessions({ offset: 0, limit: 9 }));
        refusalOf(() => timelineSchema.parse(bed.store.timeline(SESSION, undefined, 9)));
        refusalOf(() => previewSchema.parse(bed.preview(0)));
        if (refusalOf(() => bed.rewind(0)) !== 'not refused') return expect(filesIn(bed.root)).toEqual(everything);
        expect([bed.rewind({ undo: 1 }).outcome, bed.files()]).toEqual(['complete', files]);
        expect(Object.keys(filesIn(bed.root)).filter((path) => !/^(home|sessions|saves)\//.test(path))).toEqual([]);
      }),
  );
  await fc.assert(property, { numRuns: numRuns * 3, seed });
}, 600_000);
