import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { TwinWatch } from './twins.ts';

const seeded = { seed: 20_270_105, numRuns: 300 };
const verdictsOf = (beats) => {
  const watch = new TwinWatch();
  return beats.map((beat) => watch.take(beat));
};
const seconds = (most: number) => fc.nat(most * 1000).map((ms) => ms / 1000);

test('one process is never taken for two, however late its beats or often they arrive', async () => {
  const ticks = fc.array(fc.record({ lateS: seconds(0.499), copies: fc.nat(2) }), { minLength: 20, maxLength: 60 });
  await fc.assert(
    fc.property(ticks, (plan) => {
      const beats = plan.flatMap(({ lateS, copies }, tick) => Array(copies).fill({ timestamp: tick / 2 + lateS }));
      expect(verdictsOf(beats)).not.toContain('twins');
    }),
    seeded,
  );
});

test('namesakes are doubted from the first beat that one repeats, and then found, whatever their clocks', async () => {
  const process = fc.record({ phaseS: seconds(0.499), clockS: fc.oneof(seconds(0.01), seconds(1000)) });
  await fc.assert(
    fc.property(fc.array(process, { minLength: 2, maxLength: 6 }), (processes) => {
      const inTurn = processes.toSorted((a, b) => a.phaseS - b.phaseS);
      const beats = [0, 1, 2, 3, 4].flatMap((tick) =>
        inTurn.map(({ phaseS, clockS }, index) => ({ timestamp: tick / 2 + phaseS + clockS + index * 1e-6 })),
      );
      const verdicts = verdictsOf(beats);
      expect(verdicts.slice(processes.length)).not.toContain('alone');
      expect(new Set(verdicts.slice(processes.length + 2))).toEqual(new Set(['twins']));
    }),
    seeded,
  );
});

test('an agent may speak at any rate and restart, but a name that comes back is a second agent', () => {
  const spoken = (names: string) => [...names].map((name, beat) => ({ timestamp: beat / 5, allstop_process: name }));
  expect(new Set(verdictsOf(spoken('aaaaaaaabbbbbbbbc')))).toEqual(new Set(['alone']));
  expect(verdictsOf(spoken('abab'))).toEqual(['alone', 'alone', 'twins', 'twins']);
  expect(verdictsOf([{ timestamp: 0 }, ...spoken('a'), { timestamp: 0.5 }]).at(-1)).toBe('twins');
});
