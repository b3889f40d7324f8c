import { expect, test, vi } from 'vitest';
import { confirmedStop, simulatedFleet } from '../../../test-support/simulated-fleet.ts';

test('a stop pressed while the clock was an hour fast can be resumed once it is put right', async () => {
  const world = await simulatedFleet();
  const operator = await world.open();
  await confirmedStop(operator);
  // The press is taken before `do` first waits, so nothing else sees the false clock.
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_000);
  const pressed = operator.do('stop');
  clock.mockRestore();
  expect((await pressed).held.at(-1)!.at).toBeGreaterThan(Date.now());
  await expect.poll(() => operator.summary.stop).toMatchObject({ outcome: 'confirmed', held: { length: 2 } });
  await operator.do('resume', { reason: 'aisle cleared' });
  await expect.poll(world.truth).toEqual(world.all('idle'));
});
