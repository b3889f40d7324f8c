import { expect, test } from 'vitest';
import { Peer } from '../fleet/peer.ts';
import { StopAttempt } from '../safety/stop-attempt.ts';
import { Guard } from './guard.ts';

/** A held peer that publishes nothing but presence, and acknowledged its stop at 10 ms. */
function acknowledged() {
  const peer = Object.assign(new Peer('arm-1'), { liveness: 'live', presentSince: 0, wireId: 'a1' });
  const guard = new Guard(peer, 0);
  const look = (now: number) => ({
    breach: guard.assess(false, 0, 500, now),
    ...guard.verdict(now),
    due: guard.due(now),
  });
  expect(look(0)).toMatchObject({ state: 'stopping', due: 'stop' });
  guard.noteSent('stop', 0);
  guard.attempt.takeReply({ type: 'response', result: { ok: true } }, 0, 10);
  return { peer, guard, look };
}

test('a peer that cannot be seen to start is never "held", and is stopped again and again', () => {
  expect(acknowledged().look(3000)).toMatchObject({ state: 'unverified', due: 'stop' });
});

test('an answer of "idle" counts only while it is fresh', () => {
  const { peer, look } = acknowledged();
  peer.answered = { activity: 'idle', heardAt: 500, claimedAt: null };
  expect(look(600)).toMatchObject({ state: 'held', due: 'status' });
  expect(look(6000)).toMatchObject({ state: 'unverified', due: 'stop' });
});

test('under a fleet stop it sends nothing, and afterwards it stops the peer afresh', () => {
  const { peer, look } = acknowledged();
  peer.stop = new StopAttempt('fleet', 3000, 3000, null);
  expect(look(3000).due).toBeNull();
  peer.stop = null;
  expect(look(4000)).toMatchObject({ state: 'stopping', due: 'stop' });
});

test('a restart is a breach even if the peer comes back idle', () => {
  const { peer, look } = acknowledged();
  Object.assign(peer, { presentSince: 3000, wireId: 'b2' });
  expect(look(3000)).toMatchObject({ breach: 'restarted', state: 'active', due: 'stop' });
});

test('under a disputed stop, which sends nothing, it stops a peer that starts', () => {
  const { peer, guard, look } = acknowledged();
  peer.stop = new StopAttempt('fleet', 3000, 3000, null);
  guard.noteDispute(true, 3000);
  expect(look(3000).due).toBeNull();
  peer.published = { activity: 'running', heardAt: 4000, claimedAt: null };
  guard.noteDispute(true, 4000);
  expect(look(4000).due).toBe('stop');
});
