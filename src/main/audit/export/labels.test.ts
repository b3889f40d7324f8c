import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { historyActions } from '../../../shared/history.ts';
import { note, open, scratchDir, START } from '../testing/fixtures.ts';

async function exported(history, format, filter = {}) {
  const path = join(scratchDir(), 'out');
  const { fileName } = await history.tasks.export(historyActions.exportHistory.parse({ format, filter }), path);
  return { fileName, text: readFileSync(path, 'utf8') };
}

test(
  'a drill is labelled in every format, and one that a real stop joined is never just a drill',
  { timeout: 90_000 },
  async () => {
    const history = open(scratchDir());
    let at = START;
    const add = (incident, kind, detail = {}) =>
      history.record(
        note(`${kind} of ${incident}`, { kind, incident, at: at++, detail: { stopId: incident, ...detail } }),
      );
    add('real', 'stop.pressed');
    for (const incident of ['own', 'joined', 'broken']) add(incident, 'stop.pressed', { drill: true });
    add('own', 'stop.heard', { repeat: true });
    add('joined', 'stop.heard', { stopId: 'another' });
    add('broken', 'drill.interrupted');
    add('heard', 'stop.heard');
    add('heard', 'drill.started');
    const listed = await history.actions.listIncidents({ limit: 9 });
    expect(Object.fromEntries(listed.map(({ id, kind }) => [id, kind]))).toEqual({
      real: 'stop',
      own: 'drill',
      heard: 'drill',
      joined: 'drill-turned-real',
      broken: 'drill-turned-real',
    });

    const lines = (await exported(history, 'jsonl')).text.trim().split('\n');
    expect(lines.slice(0, 3).map((line) => JSON.parse(line).drill)).toEqual([null, 'Drill', 'Drill, then a real stop']);
    const marks = {
      csv: /,drill\r\n.*,"Drill"\r\n/,
      mcap: /\[Drill] stop.pressed of own/,
      html: /<h1>Drill: [^]*\[Drill] stop.pressed of own/,
      bundle: /"drill":"Drill"/,
    };
    for (const [format, mark] of Object.entries(marks)) {
      expect(await exported(history, format, { incident: 'own' })).toEqual({
        fileName: expect.stringMatching(/^allstop-drill-/),
        text: expect.stringMatching(mark),
      });
    }
  },
);

test(
  'characters that drive a terminal are spelled out, and JSON still reads back exactly',
  { timeout: 60_000 },
  async () => {
    const history = open(scratchDir());
    const said = '=a\u001b[2J\u009b\u202eb';
    history.record(note(said, { detail: { said } }));
    for (const format of ['jsonl', 'csv', 'bundle']) {
      const { text } = await exported(history, format, { kinds: ['peer'] });
      for (const character of '\u001b\u009b\u202e') expect(text).not.toContain(character);
      if (format === 'jsonl') expect(JSON.parse(text)).toMatchObject({ summary: said, detail: { said } });
      if (format === 'csv') expect(text).toContain(`"'=a\\u001b`);
    }
  },
);
