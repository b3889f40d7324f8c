import { CheckpointRefusal } from './refusal.ts';
import { Blobs } from './session/blobs.ts';
import { EVENT, eventLine, FILES, timestamp } from './session/format.ts';
import { blobsNamedIn, type Log, type LoggedEvent } from './session/log.ts';
import { parseExactly, Session, textOf } from './session/session.ts';

interface NewFork {
  id: string;
  now: Date;
  /** The id of the request, by which its outcome can be found later. */
  request: string | undefined;
}

/** Under the parent's lock. Copies `events` and their blobs into a new session, as zero does. No file is changed. */
export function fork(
  sessionsDir: string,
  parent: Session,
  log: Log,
  events: LoggedEvent[],
  { id, now, request }: NewFork,
): void {
  const { title, cwd, modelId, provider, rootSessionId, eventCount } = parent.metadata();
  const sequence = events.at(-1)?.sequence;
  const origin =
    sequence === undefined ? {} : { forkedFromEventId: `${parent.id}:${sequence}`, forkedFromSequence: sequence };
  const fields = {
    sessionKind: 'fork',
    title: textOf(title) === '' ? undefined : `${textOf(title)} (fork)`,
    cwd,
    modelId,
    provider,
    parentSessionId: parent.id,
    rootSessionId: rootSessionId ?? parent.id,
    ...origin,
    allstopRequest: request,
  };
  // Usage has been counted against the parent already.
  const lines = events
    .filter(({ type }) => type !== EVENT.usage)
    .map((event, index) => {
      const { createdAt, payload } = parseExactly(log.line(event));
      return eventLine(id, { sequence: index + 1, type: event.type }, createdAt, payload);
    });
  const marker = { sequence: lines.length + 1, type: EVENT.fork };
  const lineage = {
    copiedEventCount: lines.length,
    ...origin,
    parentEventCount: eventCount,
    parentSessionId: parent.id,
  };
  const bytes = Buffer.from(lines.join('') + eventLine(id, marker, timestamp(now), lineage));

  const created = Session.create(sessionsDir, id, fields, now, (child) => {
    Blobs.use(parent, ({ read }) => Blobs.use(child, (copies) => copies.copy(blobsNamedIn(bytes), read)));
    child.folder.replace(FILES.log, bytes);
    child.noteLastEvent(marker, now);
  });
  if (!created) throw new CheckpointRefusal('session-exists', `There is already a session "${id}".`);
}
