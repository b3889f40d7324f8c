import { expect, test } from 'vitest';
import { holdsStatus } from './holds-status.ts';

test('a held peer at work is named first, however many others are in doubt', () => {
  const ids = ['arm-1', 'arm-2', 'arm-3', 'arm-4', 'arm-5', 'rover-1'];
  const stateOf = (id) => (id === 'rover-1' ? 'active' : 'unconfirmed');
  const peers = new Map(ids.map((id) => [id, { isLive: true, hold: { state: stateOf(id) } }]));
  expect(holdsStatus([{ peers: ids }], peers, [])).toMatchObject({
    outcome: 'unsafe',
    headline: 'Held, but not seen at rest: rover-1, arm-1, arm-2, arm-3, arm-4 and 1 more',
  });
});
