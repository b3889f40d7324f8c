import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { allstop } from '../../../../test-support/console.ts';
import { historyActions } from '../../../shared/history.ts';
import { note, open, scratchDir, START, summaries, write } from '../testing/fixtures.ts';

const renamed = (from, peer, at) => note('renamed', { kind: 'peer.renamed', peer, at, detail: { from } });

test(
  "a peer's id finds what it did under each former id, and nothing of that id's other owners",
  { timeout: 90_000 },
  async () => {
    const history = open(scratchDir());
    let [at, round] = [START, 0];
    const steps = fc.array(fc.tuple(fc.nat(1), fc.nat(1)), { maxLength: 6 });
    await fc.assert(
      fc.asyncProperty(steps, async (moves) => {
        // Two machines and four ids, so that ids are handed on and taken back.
        const ids = ['a', 'b', 'c', 'd'].map((id) => `${id}${round}`);
        round++;
        const held = ids.slice(0, 2);
        const said = [];
        const speak = () =>
          held.forEach((peer, machine) => {
            said.push({ machine, peer, summary: `spoke ${said.length}` });
            history.record(note(said.at(-1).summary, { peer, at: (at += 10) }));
          });
        speak();
        for (const [machine, choice] of moves) {
          const to = ids.filter((id) => !held.includes(id))[choice];
          history.record(renamed(held[machine], to, (at += 10)));
          held[machine] = to;
          speak();
        }
        await history.tasks.seal();
        for (const [machine, peer] of held.entries()) {
          // Whatever bears the id that was asked for is always shown, whoever had it then.
          const expected = said
            .filter((one) => one.machine === machine || one.peer === peer)
            .map(({ summary }) => summary);
          expect((await summaries(history, { peer, text: 'spoke' })).reverse()).toEqual(expected);
        }
      }),
      { seed: 21, numRuns: 60 },
    );
  },
);

test('the histogram and the command line follow a rename too', { timeout: 60_000 }, async () => {
  const dir = scratchDir();
  await write(dir, [
    note('under the old id', { peer: 'arm-1', at: START }),
    renamed('arm-1', 'welder', START + 10),
    note('the next arm-1', { peer: 'arm-1', at: START + 20 }),
  ]);
  const { stdout } = await allstop(dir, {}, ['audit', 'search', '--peer', 'welder', '--json']);
  expect(JSON.parse(stdout).map(({ summary }) => summary)).toEqual(['renamed', 'under the old id']);
  const { buckets } = await open(dir).actions.historyHistogram(
    historyActions.historyHistogram.parse({ peer: 'welder' }),
  );
  expect(buckets.reduce((sum, { info }) => sum + info, 0)).toBe(2);
});
