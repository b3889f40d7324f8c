import { expect, test, vi } from 'vitest';
import { Peer } from '../fleet/peer.ts';
import { Enforcer } from './enforcer.ts';

test.each([
  ['status-probe', { ok: true }],
  ['stop', null],
])('a %s that waits its turn outlasts the end of the stop that it was for', (kind, result) => {
  const peer = Object.assign(new Peer('arm-1'), { liveness: 'live' });
  const waiting = new Map();
  const send = vi.fn(() => ({ sentAt: performance.now() }));
  const context = {
    peers: new Map([[peer.id, peer]]),
    scheduler: { request: (_lane, queued, go) => waiting.set(queued, go), cancel() {}, isWaiting: () => true },
    commander: { send, isAnswering: () => false },
    wake() {},
  };
  const enforcer = new Enforcer(context, { recheckSoon() {} });
  const attempt = enforcer.begin(peer, 'peer', 0, 0, false);
  if (result) attempt.takeReply({ type: 'response', result }, 1, 2);
  enforcer.step(false, false, 0, 5000);

  peer.stop = null;
  expect(waiting.get(kind)).not.toThrow();
  expect(send).not.toHaveBeenCalledWith('stop', 'arm-1');
});
