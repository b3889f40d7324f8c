/**
 * Carries out a course under the session's lock: save, change the files, replace the log, tidy. Replacing the log is
 * the one step that decides. Cut short before it, the files are put back; after it, the tidying is finished.
 */
import type { RewindResult } from '../../../shared/checkpoints.ts';
import { uniqueSuffix } from '../disk/folder.ts';
import { firstThatFit } from '../limits.ts';
import { CheckpointRefusal, isSystemError } from '../refusal.ts';
import { FILES } from '../session/format.ts';
import { blobsNamedIn, Log } from '../session/log.ts';
import { apply, removeTemporaries } from './apply.ts';
import { tokenOf, type Course, type Site } from './course.ts';
import { changes, plan, sameState, type Step } from './plan.ts';
import { grewFrom, markOf, PENDING, type Journal, type Summary } from './saves.ts';

export interface Consent {
  /** From the preview. */
  token: string;
  /** The operator's word that the session's writer has ended, for when that cannot be seen. */
  writerStopped: boolean;
  /** The id of the request, by which its outcome can be found later. */
  request?: string;
}

export function carryOut(site: Site, course: Course, consent: Consent): RewindResult {
  const { session, workspace, blobs, saves, now } = site;
  const { writer, log, kept } = course;
  if (writer.state === 'running') throw new CheckpointRefusal('still-running', writer.detail);
  if (writer.state === 'unknown' && !consent.writerStopped) {
    throw new CheckpointRefusal('writer-unknown', `${writer.detail} Make sure that it has, and say so.`);
  }

  try {
    let steps: Step[] = [];
    const journal = saves.begin(blobs, (keep) => {
      steps = plan(workspace, course.goals.list(), course.read, keep);
      if (tokenOf(course, workspace, steps) !== consent.token) {
        throw new CheckpointRefusal(
          'stale-preview',
          'The session or its files have changed since the preview. Nothing was changed. Preview again.',
        );
      }
      const logBefore = markOf(log.bytes);
      keep(logBefore.hash, log.bytes);
      const needed = new Set([...blobsNamedIn(kept), ...course.returning]);
      const pruned = blobs.names().filter((name) => !needed.has(name));
      return {
        workspace: workspace.path,
        request: consent.request,
        temporaryPrefix: `.allstop-${uniqueSuffix()}-`,
        logBefore,
        changes: steps.filter(changes).map(({ path, from, to }) => ({ path, from, to })),
        pruned,
      };
    });

    const planned = steps.filter(changes);
    apply(workspace, planned, course.read, journal.temporaryPrefix);
    blobs.copy(course.returning, course.read);
    const failed = planned.filter((step) => !changes(step)).map(({ path }) => path);
    const next = Buffer.concat([kept, Buffer.from(course.marker(steps))]);
    const { kind, target } = course;
    const answer = { request: consent.request ?? '', result: resultOf(course, steps) };
    saves.summarise({
      kind,
      target,
      at: now.getTime(),
      files: planned.length - failed.length,
      logAfter: markOf(next),
      failed,
      answer,
    });
    session.folder.replace(FILES.log, next);
    return { ...answer.result, id: finish(site, journal) };
  } catch (error) {
    if (settle(site) !== 'finished' || !isSystemError(error)) throw error;
    throw new CheckpointRefusal(
      'io-failed',
      `The rewind was carried out, but the disk reported an error (${error.message}). Check the files.`,
    );
  }
}

function resultOf({ eventsCut }: Course, steps: Step[]): Omit<RewindResult, 'id'> {
  const count = (wanted: Step['action']): number => steps.filter(({ action }) => action === wanted).length;
  const left = steps.filter(({ action }) => action === 'leave').map(({ written, why }) => ({ path: written, why }));
  return {
    outcome: left.length === 0 ? 'complete' : 'partial',
    restored: count('restore'),
    deleted: count('delete'),
    unchanged: count('unchanged'),
    eventsCut,
    leftCount: left.length,
    left: firstThatFit(left),
  };
}

/** Finishes or undoes a rewind that was cut short. Safe to cut short itself. */
export function settle(site: Site): 'finished' | 'undone' | null {
  const { session, saves } = site;
  if (!saves.hasPending) return null;
  const journal = saves.journal(PENDING);
  if (!journal) {
    saves.discard();
    return 'undone';
  }
  const summary = saves.summary(PENDING);
  if (summary && summary.kind !== 'interrupted' && logWasReplaced(session.logBytes(), journal, summary)) {
    finish(site, journal);
    return 'finished';
  }
  putBack(site, journal);
  return 'undone';
}

/** The writer may have gone on since, and one of the two logs may begin with the other. */
function logWasReplaced(log: Buffer, { logBefore }: Journal, { logAfter }: Summary): boolean {
  return !grewFrom(log, logBefore) || (logAfter.bytes >= logBefore.bytes && grewFrom(log, logAfter));
}

function finish({ session, blobs, saves, now }: Site, { pruned }: Journal): number {
  const log = new Log(session);
  session.noteLastEvent(log.events.at(-1), now);
  const needed = blobsNamedIn(log.bytes);
  for (const name of pruned) if (!needed.has(name)) blobs.remove(name);
  return saves.keep();
}

function putBack({ workspace, saves, now }: Site, journal: Journal): void {
  if (journal.workspace !== workspace.path) {
    throw new CheckpointRefusal(
      'no-workspace',
      `A rewind was cut short in ${journal.workspace}, which is no longer the session's workspace.`,
    );
  }
  const { changes: intended, temporaryPrefix, logBefore } = journal;
  removeTemporaries(workspace, intended, temporaryPrefix);
  const steps = saves.withContent(PENDING, journal, (read) => {
    const goals = intended.map(({ path, from }) => ({ path, written: path, why: '', state: from }));
    const back = plan(workspace, goals, read);
    // A file that is not as the rewind made it has been edited since, and that edit is saved nowhere.
    back.forEach((step, index) => {
      if (changes(step) && !sameState(step.from, intended[index]?.to ?? null)) step.action = 'leave';
    });
    apply(workspace, back, read, temporaryPrefix);
    return back;
  });
  const files = steps.filter(({ action }) => action === 'leave').length;
  if (files === 0) {
    saves.discard();
    return;
  }
  // What those files held is only in this save, so it stays, and can be undone like any other.
  const failed = steps.filter(({ action }) => action !== 'leave').map(({ path }) => path);
  saves.summarise({ kind: 'interrupted', target: 0, at: now.getTime(), files, logAfter: logBefore, failed });
  saves.keep();
}
