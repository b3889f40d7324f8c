import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { BROADCAST_KEY, ESTOP_KEY, RESUME_KEY } from './keys.ts';
import { MeshPeer } from './mesh-peer.ts';
import { clipped, decode } from './messages.ts';
import { DEFAULT_LIMITS } from './settings.ts';
import { newSigner, sampleOf } from './test-support.ts';

const STATE = 'strands/arm-1/state';
const REPLY = 'strands/me/response/arm-1/turn';

test.each([
  ['oversized', STATE, null],
  ['malformed', STATE, ''],
  ['malformed', STATE, '{"a":'],
  ['malformed', STATE, Buffer.from('{"a":"\xff"}', 'latin1')],
  ['not an object', BROADCAST_KEY, '"stop"'],
  ['not an object', ESTOP_KEY, '[{}]'],
  ['not an object', ESTOP_KEY, 'null'],
  ['not an object', ESTOP_KEY, 'NaN'],
  ['bad peer id', 'strands/*/state', '{}'],
  ['bad peer id', 'strands/broadcast/presence', '{"robot_id":"broadcast"}'],
  ['bad peer id', `strands/${'a'.repeat(129)}/state`, '{}'],
  ['bad peer id', 'strands/arm-1/presence', '{}'],
  ['bad peer id', STATE, '{"peer_id":7}'],
  ['misaddressed', STATE, '{"peer_id":"arm-2"}'],
  ['misaddressed', REPLY, '{"responder_id":"arm-2","turn_id":"turn"}'],
  ['misaddressed', REPLY, '{"responder_id":"arm-1","turn_id":"other"}'],
  ['misaddressed', 'strands/me/response/turn', '{}'],
  ['misaddressed', 'strands/arm-1/imu', '{}'],
  ['misaddressed', 'other/arm-1/state', '{}'],
])('drops as %s: %s %s', (cause, key, payload) => {
  expect(decode({ key, payload: payload === null ? null : Buffer.from(payload), wireId: null })).toBe(cause);
});

test.each([
  [STATE, '{"joints":{"a":NaN,"b":1}}', { kind: 'telemetry', peer: 'arm-1', body: { joints: { b: 1 } } }],
  [REPLY, '{"responder_id":"arm-1","turn_id":"turn"}', { kind: 'reply', peer: 'arm-1', turn: 'turn' }],
  ['strands/arm-1/presence', '{"robot_id":"arm-1"}', { kind: 'presence' }],
  ['strands/arm-1/safety/event', '{}', { kind: 'event', peer: 'arm-1' }],
  ['strands/arm-1/cmd', '{}', { kind: 'command' }],
  [ESTOP_KEY, '{"kind":"resume"}', { kind: 'estop' }],
  ['allstop/consoles/witness', '{}', { kind: 'console', topic: 'witness' }],
])('routes %s', (key, text, message) => {
  expect(decode(sampleOf(key, text, 'ab'))).toMatchObject({ ...message, text, wireId: 'ab' });
});

test('decoding never throws, whatever the key and the bytes', async () => {
  const parts = fc.constantFrom(
    'strands',
    'allstop',
    'consoles',
    'arm-1',
    'safety',
    'estop',
    'response',
    'state',
    '*',
    '',
  );
  const keys = fc.oneof(
    fc.constantFrom(STATE, REPLY, ESTOP_KEY),
    fc.array(parts).map((all) => all.join('/')),
  );
  const texts = fc
    .tuple(fc.json(), fc.nat(60), fc.constantFrom('', 'NaN', '"', '\\'))
    .map(([json, at, extra]) => json.slice(0, at) + extra + json.slice(at));
  const payloads = fc.oneof(
    fc.uint8Array(),
    texts,
    fc.constantFrom('['.repeat(250_000), `"NaN${'\\"'.repeat(120_000)}`),
  );
  await fc.assert(
    fc.property(keys, payloads, (key, payload) => {
      expect(decode({ key, payload: Buffer.from(payload), wireId: null })).toBeTruthy();
    }),
    { seed: 5, numRuns: 1500 },
  );
});

test('no values in the fields of a stop, resume or command make a peer throw, or lift its lockout', async () => {
  const plausible = fc.constantFrom('a'.repeat(32), 'arm-1', 'resume', 1, ['arm-1'], Date.now() / 1000, {
    toString: 1,
  });
  const anything = fc.oneof(plausible, fc.jsonValue({ maxDepth: 2 }));
  const holding = (names, more = {}) =>
    fc.record({ ...Object.fromEntries(names.map((name) => [name, anything])), ...more }, { requiredKeys: [] });
  const assertion = holding(['v', 'epoch', 'targets', 't', 'nonce', 'sig']);
  const bodies = holding(['estop_id', 'proof_nonce', 'override_proof', 'lockout_elapsed_s', 'sender_id', 'turn_id'], {
    assertion,
    allstop: holding(['key', 'sig', 'stop_id']),
    command: holding(['action'], { assertion }),
  });
  const authorities = [
    { scheme: 'override-code', code: 'code' },
    { scheme: 'signed-assertion', keys: [newSigner().privateKey] },
  ];
  await fc.assert(
    fc.property(
      fc.constantFrom(ESTOP_KEY, RESUME_KEY, BROADCAST_KEY),
      bodies,
      fc.constantFrom(...authorities),
      (key, body, authority) => {
        const faults = [];
        const peer = new MeshPeer({
          ...{ id: 'arm-1', limits: DEFAULT_LIMITS, lockout: { epoch: 'a'.repeat(32), stoppedAt: 0 } },
          ...{
            authority: () => authority,
            publish() {},
            perform: () => ({ result: {} }),
            onFault: (error) => faults.push(error),
          },
        });
        peer.receive(sampleOf(key, { peer_id: 'a', t: Date.now() / 1000, ...body }, null));
        expect(faults).toEqual([]);
        expect(peer.lockout).not.toBeNull();
      },
    ),
    { seed: 5, numRuns: 1000 },
  );
});

test('clipping never leaves half a character', () => {
  expect(clipped('a🛑🛑', 3)).toBe('a\uFFFD…');
});
