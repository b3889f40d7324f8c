/** Stages each case that an operator should be able to recognise, with real messages on the demo's mesh. */
import { generateKeyPairSync } from 'node:crypto';
import { setImmediate as breathe, setTimeout as sleep } from 'node:timers/promises';
import { resumeEnvelope, stopEnvelope, type Issuer } from '../mesh/envelopes.ts';
import { newHexId, wireTime } from '../mesh/ids.ts';
import { BROADCAST_KEY, ESTOP_KEY, peerKey, RESUME_KEY } from '../mesh/keys.ts';
import { objectIn, type Body } from '../mesh/messages.ts';
import type { NativeLink } from '../mesh/native/native-link.ts';
import { MAX_ASSERTION_TARGETS, signAssertion } from '../mesh/resume-proof.ts';
import { signerOf, type Signer } from '../mesh/signing.ts';
import type { Fleet } from './fleet.ts';
import type { Fault } from './robot.ts';
import type { ScenarioId } from './scenario-list.ts';

/** Longer than the peers' safety filter, so that they hear the next message. */
const PAST_FILTER_MS = 700;
/** Well inside the 0.2 s in which a copy passes for corroboration, and late enough to arrive second. */
const WITHIN_WINDOW_MS = 30;

export class Stage {
  readonly #fleet: Fleet;
  readonly #operators: [Signer, Signer];
  readonly #links: [NativeLink, NativeLink];

  constructor(fleet: Fleet, operators: [Signer, Signer]) {
    this.#fleet = fleet;
    this.#operators = operators;
    this.#links = [fleet.dial(), fleet.dial()];
  }

  async play(id: ScenarioId): Promise<void> {
    const [first, second] = this.#links;
    const [dayShift, nightShift] = this.#operators;
    const day: Issuer = { id: 'console-day', wireId: first.wireId, signer: dayShift };
    const copy = async (stop: Body, afterMs: number, issuer: string): Promise<void> => {
      await sleep(afterMs);
      send(second, ESTOP_KEY, { ...stop, peer_id: issuer });
    };
    const scenes: Record<ScenarioId, () => unknown> = {
      'robot-stop': () => robotStop(first, 'arm-1'),
      replay: () => copy(robotStop(first, 'arm-1'), PAST_FILTER_MS, 'rover-2'),
      'quick-replay': () => send(first, ESTOP_KEY, { ...robotStop(first, 'arm-1'), peer_id: 'rover-2' }),
      'same-time': () => copy(robotStop(first, 'arm-1'), WITHIN_WINDOW_MS, 'rover-2'),
      'corroborated-claimed': async () => {
        robotStop(first, 'arm-1');
        await sleep(PAST_FILTER_MS);
        robotStop(second, 'rover-1');
      },
      'corroborated-verified': async () => {
        signedStop(first, day);
        await sleep(PAST_FILTER_MS);
        signedStop(second, { id: 'console-night', wireId: second.wireId, signer: nightShift });
      },
      forgery: () => copy(objectIn(JSON.parse(signedStop(first, day))), WITHIN_WINDOW_MS, 'console-night'),
      'signed-replay': async () => {
        const text = signedStop(first, day);
        await sleep(PAST_FILTER_MS);
        first.put(ESTOP_KEY, text);
      },
      'bad-resume': () => {
        const signer = signerOf(generateKeyPairSync('ed25519').privateKey);
        second.put(RESUME_KEY, this.#resume({ id: 'stranger', wireId: second.wireId, signer }, signer));
      },
      'replayed-resume': async () => {
        const { stop_id: stopId } = objectIn(objectIn(JSON.parse(signedStop(first, day))).allstop);
        await sleep(3 * PAST_FILTER_MS);
        const resume = this.#resume(day, dayShift, [String(stopId)]);
        first.put(RESUME_KEY, resume);
        await sleep(PAST_FILTER_MS);
        first.put(RESUME_KEY, resume);
      },
      'outdated-resume': async () => {
        const resume = this.#resume(day, dayShift);
        await sleep(50);
        robotStop(second, 'arm-1');
        await sleep(PAST_FILTER_MS);
        first.put(RESUME_KEY, resume);
      },
      'mismatched-id': () => second.put(RESUME_KEY, this.#resume(day, dayShift)),
      stale: () => send(first, ESTOP_KEY, { peer_id: 'arm-4', t: wireTime() - 120 }),
      future: () => send(first, ESTOP_KEY, { peer_id: 'arm-5', t: wireTime() + 300 }),
      impostor: async () => {
        const { robot } = this.#fleet.peer('arm-1');
        for (let beat = 0; beat < 10; beat++) {
          second.put(
            peerKey(robot.id, 'presence'),
            JSON.stringify({ ...robot.presence(), robot_id: robot.id, timestamp: wireTime() }),
          );
          await sleep(500);
        }
      },
      flood: async () => {
        const stop = robotStop(first, 'arm-1');
        await sleep(300);
        for (let count = 0; count < 20_000; count++) {
          send(second, ESTOP_KEY, { ...stop, peer_id: `stranger-${count % 2000}` });
          if (count % 50 === 0) await breathe();
        }
      },
      'cannot-stop': () => this.#break('arm-2', 'cannot-stop'),
      'false-ok': () => this.#break('rover-1', 'false-ok'),
      frozen: () => this.#break('arm-3', 'frozen'),
      'slow-clock': () => this.#break('sim-1', 'slow-clock'),
      restart: () => this.#fleet.restart(this.#fleet.peer('arm-1')),
      repair: () => {
        for (const { robot } of this.#fleet.peers) robot.fault = 'none';
      },
    };
    await scenes[id]();
  }

  #break(id: string, fault: Fault): void {
    const { robot, mesh } = this.#fleet.peer(id);
    robot.fault = fault;
    robot.running ||= mesh.lockout === null;
  }

  #resume(issuer: Issuer, signer: Signer, stopIds: string[] = []): string {
    const { peers } = this.#fleet;
    const assertion = signAssertion(
      signer.privateKey,
      peers[0]?.mesh.lockout?.epoch ?? newHexId(),
      this.#fleet.ids.slice(0, MAX_ASSERTION_TARGETS),
    );
    return resumeEnvelope(issuer, { assertion }, stopIds, 0).text;
  }
}

function robotStop(link: NativeLink, issuer: string): Body {
  broadcastStop(link, issuer);
  return send(link, ESTOP_KEY, { peer_id: issuer, t: wireTime(), lockout_engaged: true, estop_id: newHexId() });
}

/** Returns the text that was sent. */
function signedStop(link: NativeLink, issuer: Issuer): string {
  const id = newHexId();
  const { text } = stopEnvelope(issuer, { stopId: id, epoch: id, repeat: false, acknowledged: 0 });
  broadcastStop(link, issuer.id);
  link.put(ESTOP_KEY, text);
  return text;
}

function send(link: NativeLink, key: string, fields: Body): Body {
  const body = { ...fields, source_zid: link.wireId };
  link.put(key, JSON.stringify(body));
  return body;
}

function broadcastStop(link: NativeLink, sender: string): void {
  link.put(BROADCAST_KEY, JSON.stringify({ sender_id: sender, turn_id: newHexId(), command: { action: 'stop' } }));
}
