import { parse } from 'csv-parse/sync';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { rosterEntrySchema, SERVICE_STATES } from '../../shared/roster.ts';
import { rosterFromCsv, rosterToCsv } from './roster-csv.ts';

const read = (text: string) => rosterFromCsv(Buffer.from(text));

test('export then import loses nothing, and no cell is a formula', async () => {
  const text = fc.string({ unit: fc.constantFrom(...`=+-@'",; aé＝`, '🦾'), maxLength: 6 });
  const entry = fc
    .record({
      id: fc.stringMatching(/^[\w.-]{1,6}$/),
      label: text,
      location: text,
      groups: fc.array(
        text.map((name) => name.replace(/[,;]/g, '').trim() || 'g'),
        { maxLength: 3 },
      ),
      service: fc.constantFrom(...SERVICE_STATES),
    })
    .map((fields) => rosterEntrySchema.parse(fields));
  await fc.assert(
    fc.property(fc.uniqueArray(entry, { selector: ({ id }) => id }), (entries) => {
      const csv = rosterToCsv(entries);
      expect(read(csv).changes).toEqual(entries);
      expect(
        parse(csv, { bom: true })
          .flat()
          .filter((cell) => /^[=+\-@＝]/.test(cell)),
      ).toEqual([]);
    }),
    { seed: 8, numRuns: 300 },
  );
});

test.each([
  ['semicolons', 'id;label;groups\r\narm-1;Left, big;"a; b"\r\n'],
  ['tabs', 'Peer ID\tLabel\tGroup\narm-1\tLeft, big\ta,b'],
  ['a title and empty rows', 'Robots,,\n,,\nID,Label,Groups\n,,\n arm-1 , "Left, big" ,"a, b"\n\n'],
  ["Excel's separator line", '\ufeffsep=;\nid;label;groups;;\narm-1;Left, big;a,b;;\n'],
])('reads %s', (_, text) => {
  expect(read(text).changes).toEqual([{ id: 'arm-1', label: 'Left, big', groups: ['a', 'b'] }]);
});

test.each([
  ['id,label\narm-1,a\n\narm 2,b', 'Line 4: "arm 2": A peer id'],
  ['id,label\narm-1,a\narm-1,b', 'Line 3: arm-1 is also on line 2'],
  ['id,groups\narm-1,a,b', 'Line 2: It has more cells'],
  ['Robots\nid,service\narm-1,broken', 'Line 3: "broken" is not'],
  ['id,label\narm-1,a\narm-2,"open\narm-3,c', 'Line 3: A quotation mark'],
  ['name,label\narm-1,a', 'No column is headed "id"'],
])('names the line in %j', (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test('refuses text that is not UTF-8, and names the columns that it skips', () => {
  expect(() => rosterFromCsv(Buffer.from('id,label\narm-1,Café', 'latin1'))).toThrow('Line 2: This is not UTF-8');
  expect(read('id,Serial\narm-1,7').ignoredColumns).toEqual(['Serial']);
});
