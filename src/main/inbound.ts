/** Hands each message off the mesh to the part of the console that it concerns. */
import { CommandDesk } from '../mesh/command-desk.ts';
import type { Sample } from '../mesh/link.ts';
import { decode, finite, objectIn, type Message } from '../mesh/messages.ts';
import type { NewRecord } from './audit/recorder.ts';
import { activityOfStatusReply } from './fleet/activity.ts';
import { isConsolePresence } from './fleet/consoles.ts';
import type { Peer } from './fleet/peer.ts';
import { workOf } from './holds/guard.ts';
import { claimedMs } from './safety/sighting-record.ts';
import { LOCKED_REFUSAL, refusalIn } from './safety/stop-reply.ts';
import type { Station } from './station.ts';

const KEPT_BYTES = 4096;

export class Inbound {
  readonly dropped: Record<string, number> = {};
  readonly #station: Station;
  readonly #desk: CommandDesk;

  constructor(station: Station) {
    this.#station = station;
    // An upstream issuer lists every peer that does not answer its stop, consoles included.
    this.#desk = new CommandDesk({
      id: station.consoleId,
      limits: station.settings.limits,
      answer: (action) =>
        action === 'stop' || action === 'status' || action === 'features'
          ? { result: { ok: true, stopped: [], status: 'idle', note: 'a console has nothing to stop' } }
          : { error: 'validation: a console takes no such command' },
      send: (key, reply): void => station.publish(key, { ...reply, robot_type: 'console' }),
      onRefused: (cause, { text, wireId }): void => {
        const summary = `Refused a command: ${cause}`;
        const raw = Buffer.from(text.slice(0, KEPT_BYTES));
        station.history.recordSample('command.refused', {
          kind: 'command.refused',
          severity: 'warning',
          summary,
          raw,
          wireId: wireId ?? undefined,
        });
      },
      onFault: (error): void => station.fault(error),
    });
  }

  take(sample: Sample): void {
    const message = decode(sample);
    const cause = typeof message === 'string' ? message : this.#route(message, performance.now());
    if (cause === null) return;
    this.dropped[cause] = (this.dropped[cause] ?? 0) + 1;
    this.#station.history.recordSample(`message.dropped/${cause}`, {
      kind: 'message.dropped',
      severity: 'warning',
      summary: `Dropped a message on ${sample.key.slice(0, 200)}: ${cause}`,
      raw: sample.payload?.subarray(0, KEPT_BYTES),
      wireId: sample.wireId ?? undefined,
    });
  }

  /** Returns why the message was dropped, if it was. */
  #route(message: Message, now: number): string | null {
    const station = this.#station;
    switch (message.kind) {
      case 'command':
        this.#desk.receive(message);
        return null;
      case 'estop':
        station.watch.takeStop(message);
        return null;
      case 'resume':
        station.watch.takeResume(message).catch((error: unknown) => station.fault(error));
        return null;
      case 'console':
        if (message.topic === 'holds') station.rosterDesk.holds.take(message.body);
        else station.takeConsoleMessage(message);
        return null;
      case 'event': {
        const peer = station.peers.get(message.peer);
        if (peer) station.keeper.lockWatch.takeEvent(peer, message);
        station.alerts.takeEvent(message);
        return null;
      }
      default:
        return this.#fromPeer(message, now);
    }
  }

  #fromPeer(message: Message<'presence' | 'telemetry' | 'reply'>, now: number): string | null {
    const station = this.#station;
    const { roster } = station;
    if (message.peer === station.consoleId) return 'misaddressed';
    // A robot never leaves the count by claiming, or being claimed, to be a console.
    if (message.kind !== 'telemetry' && isConsolePresence(message.body)) {
      if (roster.peers.has(message.peer)) return 'misaddressed';
      if (message.kind === 'presence') station.watch.takeAdvertised(station.consoles.take(message));
      return null;
    }
    if (message.kind === 'reply') return this.#takeReply(message, now);
    const peer = roster.hear(message.peer, now);
    if (!peer) return 'roster full';
    if (message.kind === 'telemetry') peer.takeTelemetry(message, now, station.settings.noiseAllowance);
    else if (!roster.takePresence(peer, message, now)) return 'unsigned';
    if (peer.stop?.pending === true) station.wake(20);
    if (peer.hold && peer.hold.state !== 'active' && workOf(peer, now) !== null) station.wake(10);
    return null;
  }

  #takeReply(message: Message<'reply'>, now: number): string | null {
    const station = this.#station;
    const turn = station.commander.turnOf(message);
    if (!turn) return 'unasked reply';
    const signed = station.identity?.isSignedBy(message.peer, message) ?? false;
    const known = station.peers.get(message.peer);
    const peer = known ?? station.roster.hear(message.peer, now);
    if (!peer) return 'roster full';
    if (!signed && (peer.signs || station.settings.requireSignedReplies)) return 'unsigned';
    if (peer.wireId && message.wireId !== peer.wireId && now >= peer.contestedUntil)
      return 'reply from another session';
    if (peer.wireId === undefined && message.wireId) peer.wireId = message.wireId;
    peer.signs ||= signed;
    station.roster.hear(peer.id, now);
    station.commander.noteAnswer(turn, peer.id, now);

    station.keeper.lockWatch.takeReply(peer, turn, message.body);
    if (turn.action === 'stop') this.#takeStopReply(peer, message, turn.sentAt, now);
    else if (turn.action === 'status') {
      const activity =
        message.body.type === 'response' ? activityOfStatusReply(objectIn(message.body.result)) : 'unknown';
      // Dated by the question, so that an answer to one asked before the stop is not taken for fresh.
      peer.answered = { activity, heardAt: turn.sentAt, claimedAt: finite(message.body.timestamp) };
      peer.roundTripMs = now - turn.sentAt;
    }
    station.wake();
    return null;
  }

  #takeStopReply(peer: Peer, { body, text, wireId }: Message<'reply'>, sentAt: number, now: number): void {
    const station = this.#station;
    const attempt = peer.stop;
    station.rosterDesk.holds.enforcer.guardOf(peer)?.attempt.takeReply(body, sentAt, now);
    if (!attempt) return;
    const news = attempt.takeReply(body, sentAt, now);
    const record = {
      kind: 'stop.reply',
      ...wordsFor(refusalIn(body), attempt.acknowledgement !== null),
      peer: peer.id,
      raw: Buffer.from(text.slice(0, KEPT_BYTES)),
      wireId: wireId ?? undefined,
      claimedAt: claimedMs(finite(body.timestamp)) ?? undefined,
    } as const;
    // Repeats can go on for as long as a stop is unconfirmed, so answers that say the same again may be counted.
    if (news) station.history.record({ ...record });
    else station.history.recordSample(`stop.reply/${peer.id}`, { ...record });
  }
}

/** Of this reply itself, which may answer an earlier stop than the one that the peer is judged by. */
function wordsFor(refusal: string | null, acknowledged: boolean): Pick<NewRecord, 'severity' | 'summary'> {
  if (refusal === null) return { severity: 'info', summary: 'Answered that it stopped' };
  return refusal === LOCKED_REFUSAL && acknowledged
    ? { severity: 'info', summary: 'Refused a repeat of the stop, being locked' }
    : { severity: 'critical', summary: `Answered the stop: ${refusal}` };
}
