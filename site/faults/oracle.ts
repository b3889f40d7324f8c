/** Judges everything that the console showed in a run against what the robots' own processes say they did. */
import type { PeerChange } from '../../interop/fleet.ts';
import { STALE_MS } from '../../src/main/fleet/peer.ts';
import type { AlarmKind } from '../../src/shared/alarms.ts';
import type { PeerRow } from '../../src/shared/fleet.ts';
import type { Frame } from './console-process.ts';

/** How old the news in a live row may be: the console's own limit, and as much again for a busy machine. */
export const OLD_NEWS_MS = 2 * STALE_MS;
/** A gap in a moving robot's telemetry may be a pause in a slow motion, so the console waits twice as long for rest. */
const REST_DOUBTED_MS = 10_000;
/** A bad network is no attack and no bug, so any other alarm is a false one. */
const HONEST_ALARMS: AlarmKind[] = ['link-down', 'peer-lost', 'stop-unconfirmed', 'moving-after-stop'];

export interface Span {
  from: number;
  to: number;
}

export interface Truth {
  changes: PeerChange[];
  /** When nothing that it said could reach the console. */
  silences: Span[];
  /** When it was switched off and on again, from which it comes up unlocked and moving. */
  restarts: Span[];
}

/** All times are on the machine's monotonic clock. */
export interface RunRecord {
  frames: Frame[];
  robots: Map<string, Truth>;
  /** From the console's taking of the press. */
  pressedAt: number;
  /** When the operator resumed the fleet and gave it work, which ends the run. */
  resumedAt: number;
}

/** One sentence for each rule that was broken, with the first time that it was. */
export function violations(record: RunRecord): string[] {
  const found = new Map<string, number>();
  const note = (at: number, broken: string[]): void => {
    for (const rule of broken) if (!found.has(rule)) found.set(rule, at);
  };
  for (const frame of record.frames) note(frame.at, judgeFrame(frame, record));
  for (const [id, { changes, restarts }] of record.robots) {
    for (const [index, change] of changes.entries()) {
      const before = changes[index - 1];
      if (!before || change.at < record.pressedAt || change.at >= record.resumedAt || covers(restarts, change.at))
        continue;
      note(
        change.at,
        brokenOf({
          [`${id} was unlocked with no resume`]: before.locked && !change.locked,
          [`${id} began to move with no resume`]: !before.moving && change.moving,
        }),
      );
    }
  }
  return [...found].map(([rule, at]) => `${rule} (${Math.round(at - record.pressedAt)} ms after the press)`);
}

/** When the last robot became stopped and locked for good, or null if one never did. */
export function allSafeAt({ robots, resumedAt }: RunRecord): number | null {
  const last = [...robots.values()].map(({ changes }) => changes.findLast(({ at }) => at < resumedAt));
  return last.every(isSafe) ? Math.max(...last.map((change) => change!.at)) : null;
}

function judgeFrame({ at, rows, summary, alarms }: Frame, record: RunRecord): string[] {
  // While a resume spreads, the console cannot but be a moment behind the robots.
  const resuming = at >= record.resumedAt;
  const everyoneSafe = [...record.robots.values()].every(({ changes }) => isSafe(stateAt(changes, at)));
  const falseAlarms = alarms.filter(({ kind }) => !HONEST_ALARMS.includes(kind));
  return [
    ...brokenOf({
      'the stop was shown as confirmed when it was not':
        summary.stop?.outcome === 'confirmed' && !everyoneSafe && !resuming,
      'the console let go of the stop': at > record.pressedAt && !resuming && summary.stop === null,
      'the link had more than one alarm': alarms.filter(({ kind }) => kind === 'link-down').length > 1,
    }),
    ...falseAlarms.map(({ kind, cause }) => `a false ${kind} alarm was raised: ${cause}`),
    ...rows.flatMap((row) => judgeRow(row, record.robots.get(row.id), at, resuming)),
  ];
}

function judgeRow(
  { id, stop, lockout, liveness, motion }: PeerRow,
  truth: Truth | undefined,
  at: number,
  resuming: boolean,
): string[] {
  if (!truth) return [`${id} was shown, but does not exist`];
  const { changes, silences } = truth;
  const state = stateAt(changes, at);
  const since = at - OLD_NEWS_MS - (motion === 'moving' ? REST_DOUBTED_MS : 0);
  const lately = [stateAt(changes, since), ...changes.filter((change) => change.at > since && change.at <= at)];
  const longSilent = silences.some(({ from, to }) => from + OLD_NEWS_MS < at && at < to);
  return brokenOf({
    [`${id} was shown as stopped while it moved`]: stop?.state === 'stopped' && state?.moving !== false,
    [`${id} was shown as locked when it was not`]: lockout === 'locked' && state?.locked !== true && !resuming,
    [`${id} was shown as available when it was offline`]: longSilent && liveness === 'live',
    [`old telemetry of ${id} was shown as fresh`]:
      motion !== 'unverified' && (longSilent || !lately.some((change) => change?.moving === (motion === 'moving'))),
  });
}

function brokenOf(rules: Record<string, boolean>): string[] {
  return Object.keys(rules).filter((rule) => rules[rule]);
}

function stateAt(changes: PeerChange[], at: number): PeerChange | undefined {
  return changes.findLast((change) => change.at <= at);
}

function isSafe(state: PeerChange | undefined): boolean {
  return state !== undefined && state.locked && !state.moving;
}

function covers(spans: Span[], at: number): boolean {
  return spans.some(({ from, to }) => from <= at && at <= to);
}
