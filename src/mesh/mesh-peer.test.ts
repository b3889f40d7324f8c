import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { resumeEnvelope, stopEnvelope } from './envelopes.ts';
import { newHexId } from './ids.ts';
import { BROADCAST_KEY, ESTOP_KEY, RESUME_KEY } from './keys.ts';
import { MeshPeer } from './mesh-peer.ts';
import { signAssertion } from './resume-proof.ts';
import { DEFAULT_LIMITS } from './settings.ts';
import { parsePublicKey } from './signing.ts';
import { newSigner, sampleOf } from './test-support.ts';

const signer = newSigner();
const CONSOLE = { id: 'console-1', wireId: 'c1', signer };
const EPOCH = newHexId();
const ASSERTIONS = { authority: () => ({ scheme: 'signed-assertion', keys: [parsePublicKey(signer.publicKey)] }) };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function start(options = {}) {
  const seen = { performed: [], replies: [], events: [], faults: [], lockouts: [] };
  const peer = new MeshPeer({
    id: 'arm-1',
    limits: DEFAULT_LIMITS,
    authority: () => ({ scheme: 'override-code', code: 'code' }),
    publish: (key, body) => key.includes('/response/') && seen.replies.push({ key, ...body }),
    perform: (action) => ({ result: { ok: seen.performed.push(action) > 0 } }),
    onEvent: (type) => seen.events.push(type),
    onLockout: (lockout) => seen.lockouts.push(lockout),
    onFault: (error) => seen.faults.push(error),
    ...options,
  });
  const hear = ([key, body]) => peer.receive(sampleOf(key, body, 'c1'));
  const ask = (command, fields = {}) => {
    const before = seen.replies.length;
    hear([BROADCAST_KEY, { sender_id: 'op', turn_id: newHexId(), command, ...fields }]);
    return seen.replies[before];
  };
  return { ...seen, peer, hear, ask };
}

/** Each message is made a moment after the last, on a clock that is `skewMs` ahead of the peer's. */
function made(key, make, skewMs = 0) {
  vi.advanceTimersByTime(10);
  vi.setSystemTime(Date.now() + skewMs);
  const { text } = make();
  vi.setSystemTime(Date.now() - skewMs);
  return [key, text];
}
const stop = (terms = {}, skewMs = 0) =>
  made(
    ESTOP_KEY,
    () => stopEnvelope(CONSOLE, { stopId: newHexId(), epoch: EPOCH, repeat: false, acknowledged: 0, ...terms }),
    skewMs,
  );
const resume = (proof = { code: 'code' }, skewMs = 0) =>
  made(RESUME_KEY, () => resumeEnvelope(CONSOLE, proof, [], 1), skewMs);
function assertion(epoch = EPOCH, targets = ['arm-1']) {
  vi.advanceTimersByTime(10);
  return { assertion: signAssertion(signer.privateKey, epoch, targets) };
}

describe('the lockout', () => {
  test('refuses work, admits stop, status and ping, and is lifted by a resume that starts nothing', () => {
    const { hear, ask, performed, lockouts } = start();
    hear(stop());
    expect(['start', 'features', 'stop', 'status', 'ping'].map((action) => ask({ action }).error)).toEqual([
      'command rejected',
      'command rejected',
      undefined,
      undefined,
      undefined,
    ]);
    hear(resume());
    expect(performed).toEqual(['stop', 'status']);
    expect(lockouts).toMatchObject([{ epoch: EPOCH }, null]);
    expect(ask({ action: 'start' }).type).toBe('response');
  });

  test.each([0, 4000, -4000])(
    'is not lifted by a proof from before the latest stop, from a clock %d ms ahead',
    (skewMs) => {
      const { peer, hear } = start();
      hear(stop({}, skewMs));
      const early = resume(undefined, skewMs);
      hear(stop({}, skewMs));
      hear(early);
      expect(peer.lockout).not.toBeNull();
      hear(resume(undefined, skewMs));
      expect(peer.lockout).toBeNull();
    },
  );

  test('from a clock far ahead does not keep a right resume out', () => {
    const { peer, hear, events } = start();
    hear(stop({}, 50_000));
    hear(resume());
    expect(events).toEqual(['remote_estop_engaged', 'estop_clock_skew', 'remote_resume_applied']);
    expect(peer.lockout).toBeNull();
  });

  test.each([
    ['a stop that it has seen does not outdate', true],
    ['a stop that it missed outdates', false],
  ])('a repeat of %s a resume', (_name, seen) => {
    const { peer, hear } = start();
    const stopId = newHexId();
    hear(stop({ stopId }));
    const crossing = resume();
    hear(stop({ stopId: seen ? stopId : newHexId(), repeat: true }));
    hear(crossing);
    expect(peer.lockout === null).toBe(seen);
  });

  test('is kept across a restart, and needs an assertion for its epoch that names this peer', () => {
    const { peer, hear } = start({ ...ASSERTIONS, lockout: { epoch: EPOCH, stoppedAt: Date.now() } });
    const second = newHexId();
    hear(stop({ epoch: second }));
    for (const proof of [assertion(second), assertion(EPOCH, ['arm-2']), { code: 'code' }]) hear(resume(proof));
    expect(peer.lockout).toMatchObject({ epoch: EPOCH });
    hear(resume(assertion()));
    expect(peer.lockout).toBeNull();
  });

  test('is lifted by a command once for each assertion, and never by a code in a command', () => {
    const { hear, ask } = start(ASSERTIONS);
    hear(stop());
    const command = { action: 'resume', ...assertion() };
    expect(ask(command).result.status).toBe('ok');
    hear(stop());
    expect(ask(command).result.status).toBe('error');
    const byCode = start();
    byCode.hear(stop());
    expect(byCode.ask({ action: 'resume', override_code: 'code' }).result.status).toBe('error');
  });

  test('five bad proofs keep out every resume for 30 s, and no stop', () => {
    const { peer, hear } = start();
    for (let guess = 0; guess < 5; guess++) hear(resume({ code: 'wrong' }));
    hear(stop());
    vi.advanceTimersByTime(29_000);
    hear(resume());
    expect(peer.lockout).not.toBeNull();
    vi.advanceTimersByTime(1000);
    hear(resume());
    expect(peer.lockout).toBeNull();
  });
});

describe('commands', () => {
  test.each(['stop', ['stop'], 7, null, undefined, { action: 7 }].map((command) => [command]))(
    '%j is refused with an error reply, and recorded',
    (command) => {
      const { ask, events, performed } = start();
      expect(ask(command, { turn_id: 't1' })).toMatchObject({
        key: 'strands/op/response/arm-1/t1',
        type: 'error',
        error: expect.stringMatching(/^validation/),
      });
      expect([events, performed]).toEqual([['command_rejected'], []]);
    },
  );

  test.each([{ sender_id: '**' }, { turn_id: 'a/b' }, { sender_id: 7 }, { sender_id: 'arm-1' }])(
    'with %j nothing runs and nothing is sent',
    (fields) => {
      const { ask, performed } = start();
      expect([ask({ action: 'start' }, fields), performed]).toEqual([undefined, []]);
    },
  );

  test.each([{ turn_id: undefined }, { turn_id: null }, { turn_id: '' }, { sender_id: undefined }])(
    'a stop with %o runs every time',
    (fields) => {
      const { ask, performed } = start();
      for (let count = 0; count < 2; count++) ask({ action: 'stop' }, fields);
      expect(performed).toEqual(['stop', 'stop']);
    },
  );

  test('a turn runs once, unless it only reads', () => {
    const { ask, performed } = start();
    for (const action of ['start', 'start', 'status', 'status']) ask({ action }, { turn_id: 't1' });
    expect(performed).toEqual(['start', 'status', 'status']);
  });

  test('a flood is told when to retry, draws a bounded number of replies, and never delays a stop', () => {
    const { ask, replies, performed } = start();
    for (let count = 0; count < 5000; count++)
      ask({ action: 'start' }, { sender_id: count < 100 ? 'op' : `s${count}` });
    expect(replies[60].error).toBe('rate limited; retry in 1 s');
    expect(replies.length).toBeLessThan(500);
    for (let count = 0; count < 2000; count++) ask({ action: 'stop' });
    expect(performed.filter((action) => action === 'stop')).toHaveLength(2000);
  });

  test('a handler that throws or rejects is a fault, and its text stays off the wire', async () => {
    const bug = new Error('private');
    const perform = (action) => {
      if (action === 'start') throw bug;
      return Promise.reject(bug);
    };
    const { ask, replies, faults } = start({ perform });
    for (const action of ['start', 'stop']) ask({ action });
    await vi.advanceTimersByTimeAsync(0);
    expect(replies.map(({ error }) => error)).toEqual(['dispatch error', 'dispatch error']);
    expect(faults).toEqual([bug, bug]);
  });
});
