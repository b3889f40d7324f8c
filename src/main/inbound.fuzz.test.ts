import { setImmediate as breathe } from 'node:timers/promises';
import { serialize } from 'node:v8';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { edits, fuzzing, mangle, tear, torn } from '../../test-support/fuzz.ts';
import { Robot } from '../demo/robot.ts';
import { resumeEnvelope, stopEnvelope } from '../mesh/envelopes.ts';
import { makeHold, makeRelease } from '../mesh/holds/wire.ts';
import { newHexId } from '../mesh/ids.ts';
import { BROADCAST_KEY, consoleKey, ESTOP_KEY, peerKey, replyKey, RESUME_KEY } from '../mesh/keys.ts';
import { statusKey } from '../mesh/recovery/wire.ts';
import { signText } from '../mesh/signing.ts';
import { newSigner, settingsFrom, tempDir } from '../mesh/test-support.ts';
import { answerTrustQuestions } from './backup/trust.ts';
import { peerDetail } from './fleet/peer-view.ts';
import { makeResumeRecord } from './safety/resume-record.ts';
import { shiftView } from './shift/shift.ts';
import { Station } from './station.ts';
import { openWorkstation } from './workstation.ts';

const { options, timeoutMs } = fuzzing(250);
const stranger = newSigner();
const EVENTS = [
  'remote_estop_engaged',
  'remote_resume_applied',
  'resume_denied',
  'estop_replay_rejected',
  'emergency_stop',
];

/** One of everything that a console hears, each as its sender would write it. None has the right to release anything. */
function soundMessages(station, turn, pick) {
  const [t, at, id, key] = [Date.now() / 1000, Date.now(), 'arm-1', stranger.publicKey];
  const [arm, rover] = [new Robot('arm', 1), new Robot('rover', 1)];
  const stops = station.latch.stops.map((stop) => stop.id);
  const [hexId, sig] = [newHexId(), 'A'.repeat(86)];
  const issuer = { id: 'other', wireId: undefined, signer: pick % 2 ? stranger : null };
  const assertion = { v: 1, epoch: hexId, targets: [id], t, nonce: hexId, sig };
  const reply = (body) => [
    replyKey(station.consoleId, id, turn),
    { responder_id: id, turn_id: turn, timestamp: t, ...body },
  ];
  const sender = { from: 'other', role: pick % 2 ? 'console' : 'agent' };
  const terms = { id: hexId, purpose: 'resume', reason: 'Clear', stops, expiresAt: at + 9000 };
  const said = (topic, what) => [consoleKey(topic), { said: what, at, key, sig }];
  const checkpoint = { publicKey: key.slice(0, 43), seq: 1, mac: '0'.repeat(64), at, signature: sig };
  const advertised = [{ id: hexId, epoch: hexId, issuer: 'other', at }];
  const extras = { allstop_process: hexId, keeps_lockout: true, connected: true, hw: 'so101', tool_name: 'arm' };
  const payload = {
    issuer: 'other',
    issuer_t: t,
    lockout_epoch: hexId,
    reason_code: 'throttled',
    retry_after_s: 1,
    to: 'a',
  };
  return [
    [peerKey(id, 'presence'), { robot_id: id, timestamp: t, ...arm.presence(), ...extras }],
    [
      peerKey('other', 'presence'),
      {
        robot_id: 'other',
        robot_type: 'console',
        hostname: 'desk',
        allstop: { operator: 'night-shift', key, stops: advertised },
      },
    ],
    [peerKey(id, 'state'), { peer_id: id, t, ...arm.motion().body, degraded: { joints: 'unread' } }],
    [peerKey(id, pick % 2 ? 'pose' : 'odom'), { peer_id: id, t, ...rover.motion().body, twist: { vx: 0 } }],
    [peerKey(id, 'health'), { peer_id: id, t, ...arm.health(), battery_pct: 50 }],
    [peerKey(id, 'safety/event'), { peer_id: id, t, type: EVENTS[pick % EVENTS.length], severity: 'info', payload }],
    reply({
      type: 'response',
      result: { ok: true, status: 'idle', stopped: [id], not_stopped: [], content: [{ text: 'Stopped' }] },
    }),
    reply({ type: 'error', error: 'command rejected' }),
    [BROADCAST_KEY, { sender_id: 'other', turn_id: hexId, timestamp: t, command: { action: 'stop' } }],
    [ESTOP_KEY, JSON.parse(stopEnvelope(issuer, { stopId: hexId, epoch: hexId, repeat: false, acknowledged: 1 }).text)],
    [RESUME_KEY, JSON.parse(resumeEnvelope(issuer, pick % 3 ? { assertion } : { code: 'a guess' }, stops, 1).text)],
    [
      consoleKey('holds'),
      {
        type: 'hold',
        hold: makeHold({ kind: 'peer', name: id }, 'night-shift', 'Repair', issuer.signer),
        peers: [id],
        ...sender,
      },
    ],
    [consoleKey('holds'), { type: 'release', release: makeRelease(hexId, 'night-shift', 'Done', stranger), ...sender }],
    [consoleKey('ask-resumes'), { stops }],
    [consoleKey('resume-record'), makeResumeRecord({ stops, by: 'night-shift', reason: 'Clear' }, stranger)],
    [consoleKey('witness'), { type: 'checkpoint', checkpoint }],
    [consoleKey('witness'), { type: 'ask', question: hexId, publicKey: checkpoint.publicKey }],
    [consoleKey('trust'), { question: hexId, keys: [key] }],
    said('approval', pick % 2 ? { asks: terms, approvedBy: null } : { approves: terms }),
    said('drill', { id: hexId, by: 'night-shift', startsInMs: 0, stopId: stops[0] ?? null, state: 'on' }),
    [
      statusKey(id),
      {
        peer: id,
        session: { launch: hexId, clock: 1 },
        wallClock: at,
        echoes: [],
        status: {
          ...{
            run: null,
            locked: false,
            versioningOff: null,
            lastVersionAt: at,
            notCovered: [],
            enrolledKeys: 1,
            warnings: [],
          },
        },
      },
    ],
  ];
}

const signedStatus = (body) =>
  JSON.stringify({
    key: stranger.publicKey,
    body,
    sig: signText(`allstop/agent-status-1\n${body}`, stranger.privateKey),
  });

test.each(['at rest', 'holding a stop'])(
  'no message makes a console that is %s fault, let a stop go or spoil its history',
  async (state) => {
    const workstation = openWorkstation(tempDir(), { ALLSTOP_KEY_STORE: 'file' });
    const settings = settingsFrom({
      STRANDS_MESH_LOCAL_DEV: '1',
      STRANDS_MESH_RESUME_PUBLIC_KEY: newSigner().publicKey,
    });
    let [events, turn, stopsSent] = [null, newHexId(), 0];
    const put = (key, text) => {
      if (key === ESTOP_KEY) stopsSent++;
      if (key === BROADCAST_KEY || key.endsWith('/cmd')) turn = JSON.parse(text).turn_id;
    };
    const openLink = (_settings, _subscriptions, given) => {
      events = given;
      return { up: true, wireId: 'abc', put, watch: () => () => {}, close: async () => {} };
    };
    const station = new Station({ workstation, settings, role: 'console', openLink });
    const fault = vi.spyOn(station, 'fault');
    onTestFinished(async () => {
      await station.close();
      await workstation.history.close();
    });
    answerTrustQuestions(station);
    await station.keysRead;
    events.onConnectivity(true);
    if (state !== 'at rest') station.stop();

    const message = fc.record({ kind: fc.nat(9999), pick: fc.nat(99), changes: edits, how: tear });
    await fc.assert(
      fc.asyncProperty(fc.array(message, { minLength: 10, maxLength: 10 }), async (batch) => {
        const sound = soundMessages(station, turn, batch[0].pick);
        for (const { kind, changes, how } of batch) {
          const [key, body] = sound[kind % sound.length];
          // A stop that is heard is held, and the console would be at rest no longer.
          if (key === ESTOP_KEY && state === 'at rest') continue;
          const text = mangle(body, changes);
          events.onSample({
            key,
            payload: torn(key === statusKey('arm-1') ? signedStatus(text) : text, how),
            wireId: null,
          });
        }
        station.look();
        station.view.raiseAlarms(performance.now());
        const { view, alarms, recovery, peers, shift } = station;
        const shown = [
          view.summary(),
          view.rows(),
          alarms.board.view(),
          recovery.view(),
          shiftView(workstation, shift),
        ];
        serialize([shown, [...peers.values()].map(peerDetail)]);
        await breathe();
        expect(fault.mock.calls).toEqual([]);
        if (state !== 'at rest') expect(station.latch.stops.some(({ local }) => local)).toBe(true);
      }),
      options,
    );

    expect(station.peers.has('arm-1')).toBe(true);
    expect(station.rosterDesk.holds.status()).not.toBeNull();
    expect({}.polluted).toBeUndefined();
    const before = stopsSent;
    station.stop();
    await expect.poll(() => stopsSent).toBeGreaterThan(before);
    await station.close();
    await expect.poll(() => workstation.history.status()).toMatchObject({ state: 'writing', pending: 0 });
    expect(await workstation.history.tasks.verify()).toMatchObject({ verdict: 'intact' });
    expect(fault.mock.calls).toEqual([]);
  },
  timeoutMs,
);
