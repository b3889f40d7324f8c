/** A rewind and an undo are one thing: bring the files to some goals, and put another log in place. */
import type { Destination, Writer } from '../../../shared/checkpoints.ts';
import type { Workspace } from '../disk/workspace.ts';
import { CheckpointRefusal } from '../refusal.ts';
import { sha256, type Blobs, type ContentSource } from '../session/blobs.ts';
import { EVENT, eventLine, timestamp } from '../session/format.ts';
import { Log, type LoggedEvent } from '../session/log.ts';
import type { Session } from '../session/session.ts';
import { writerOf } from '../session/writer.ts';
import { Goals } from './goals.ts';
import type { Step } from './plan.ts';
import { grewFrom, type Saves } from './saves.ts';

/** All that is open while a session is locked. */
export interface Site {
  session: Session;
  workspace: Workspace;
  blobs: Blobs;
  saves: Saves;
  now: Date;
}

export interface Course {
  kind: 'rewind' | 'undo';
  target: number;
  /** The log as it is. */
  log: Log;
  goals: Goals;
  read: ContentSource;
  writer: Writer;
  eventsCut: number;
  /** The log as it will be, but for its marker. */
  kept: Buffer;
  marker(steps: Step[]): string;
  /** Blobs that must be in the session again. */
  returning: string[];
}

/** The events up to and including a point, which must be 0 or an event of this log. */
export function eventsThrough(
  session: string,
  log: Log,
  point: { sequence?: number | undefined; eventId?: string | undefined },
): LoggedEvent[] {
  const { sequence, eventId } = point;
  if (sequence === undefined && eventId === undefined)
    throw new CheckpointRefusal('invalid', 'Name the point to go back to.');
  if (sequence === 0 && eventId === undefined) return [];
  const index = log.events.findIndex((event) =>
    eventId === undefined ? event.sequence === sequence : `${session}:${event.sequence}` === eventId,
  );
  if (index < 0)
    throw new CheckpointRefusal('unknown-point', `Session "${session}" has no event ${String(eventId ?? sequence)}.`);
  if (sequence !== undefined && log.events[index]?.sequence !== sequence) {
    throw new CheckpointRefusal('invalid', `Event ${String(eventId)} is not at sequence ${sequence}.`);
  }
  return log.events.slice(0, index + 1);
}

export function withCourse<Result>(site: Site, destination: Destination, work: (course: Course) => Result): Result {
  const log = new Log(site.session);
  if ('undo' in destination) return withUndo(site, log, destination.undo, work);

  const { session, workspace, blobs, now } = site;
  const kept = eventsThrough(session.id, log, destination);
  const cut = log.events.slice(kept.length);
  const target = kept.at(-1)?.sequence ?? 0;
  return work({
    kind: 'rewind',
    target,
    log,
    goals: new Goals(workspace, log.checkpoints(cut)),
    read: blobs.read,
    writer: writerOf(log.events),
    eventsCut: cut.length,
    kept: log.bytes.subarray(0, kept.at(-1)?.end ?? 0),
    marker: (steps) =>
      eventLine(session.id, { sequence: target + 1, type: EVENT.rewind }, timestamp(now), {
        targetSequence: target,
        report: reportOf(target, steps),
      }),
    returning: [],
  });
}

/** As zero counts: a file that was already as it should be is counted as restored, or as deleted. */
function reportOf(targetSequence: number, steps: Step[]): object {
  const done = steps.filter(({ action }) => action !== 'leave');
  const skipped = steps.filter(({ action }) => action === 'leave').map(({ written }) => written);
  const filesRestored = done.filter(({ to }) => to).length;
  return {
    targetSequence,
    filesRestored,
    filesDeleted: done.length - filesRestored,
    skipped: skipped.length > 0 ? skipped : undefined,
  };
}

/** Work that the session did after the rewind is rewound too, so that the files match the log that comes back. */
function withUndo<Result>(
  { session, workspace, blobs, saves }: Site,
  log: Log,
  id: number,
  work: (course: Course) => Result,
): Result {
  const [journal, summary] = [saves.journal(id), saves.summary(id)];
  if (!journal || !summary)
    throw new CheckpointRefusal('unknown-point', `Session "${session.id}" has no rewind ${id}.`);
  if (saves.list(log.bytes, saves.ids().indexOf(id) + 1).at(-1)?.state === 'undone') {
    throw new CheckpointRefusal('unknown-point', `Rewind ${id} has been undone already.`);
  }
  if (!grewFrom(log.bytes, summary.logAfter)) {
    throw new CheckpointRefusal(
      'unknown-point',
      `The log has been cut again since rewind ${id}. Undo the later rewind first.`,
    );
  }
  if (journal.workspace !== workspace.path) {
    throw new CheckpointRefusal('no-workspace', `Rewind ${id} was made in another workspace, ${journal.workspace}.`);
  }
  return saves.withContent(id, journal, (saved) => {
    const kept = saved(journal.logBefore.hash);
    if (!kept) throw session.corrupt(`the log that rewind ${id} saved has been altered`);
    const failed = new Set(summary.failed);
    const settled = journal.changes
      .filter(({ path }) => !failed.has(path))
      .map(({ path, from }) => ({
        path,
        written: path,
        state: from,
        why: `${from ? 'As it was' : 'It did not exist'} before rewind ${id}.`,
      }));
    const cut = log.events.filter(({ start }) => start >= summary.logAfter.bytes);
    return work({
      kind: 'undo',
      target: id,
      log,
      goals: new Goals(workspace, log.checkpoints(cut), settled),
      read: (hash) => saved(hash) ?? blobs.read(hash),
      writer: writerOf([...log.events, ...new Log(session, kept).events]),
      eventsCut: cut.length,
      kept,
      marker: () => '',
      returning: journal.pruned,
    });
  });
}

/** Changes if the log, the destination, or any file that would be touched or left does. */
export function tokenOf({ kind, target, log }: Course, workspace: Workspace, steps: Step[]): string {
  const files = steps.map(({ path, action, from, to }) => [path, action, from?.hash, from?.mode, to?.hash, to?.mode]);
  return sha256(JSON.stringify([kind, target, sha256(log.bytes), workspace.path, files]));
}
