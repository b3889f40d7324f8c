/** Everything that an agent does with sessions. Each call blocks, so the agent makes them in a worker thread. */
import type {
  Destination,
  Preview,
  RewindResult,
  SessionList,
  SessionSummary,
  Timeline,
  TimelinePoint,
} from '../../shared/checkpoints.ts';
import { UNSETTLED_REWIND } from '../../shared/unsettled-rewind.ts';
import { redact } from '../../shared/secrets.ts';
import { Workspace } from './disk/workspace.ts';
import { fork } from './fork.ts';
import { firstThatFit } from './limits.ts';
import { CheckpointRefusal, refusingIoErrors } from './refusal.ts';
import { eventsThrough, withCourse, type Site } from './rewind/course.ts';
import { preview, type Page } from './rewind/preview.ts';
import { carryOut, settle, type Consent } from './rewind/rewind.ts';
import { PENDING, Saves, unsettledSessions } from './rewind/saves.ts';
import { Blobs } from './session/blobs.ts';
import { EVENT, sessionIdsIn, timeOf } from './session/format.ts';
import { Log, type LoggedEvent } from './session/log.ts';
import { countOf, Session, textOf } from './session/session.ts';
import { writerOf } from './session/writer.ts';

const REWINDS_LISTED = 20;
const PATHS_LISTED = 5;

export interface StoreOptions {
  sessionsDir: string;
  /** Where what a rewind overwrites or cuts is kept. The sessions' writers should not be able to write here. */
  savesDir: string;
  /** A session whose workspace is not in one of these is neither shown nor touched. */
  allowedRoots: string[];
  /** Folders, besides the two above, that no checkpoint may reach. */
  reserved?: string[];
  /** Values to blank in a diff. */
  knownSecrets?: string[];
  lockWaitMs?: number;
  now?: () => Date;
}

export class CheckpointStore {
  readonly #options: StoreOptions;
  readonly #reserved: string[];

  constructor(options: StoreOptions) {
    this.#options = options;
    this.#reserved = [options.sessionsDir, options.savesDir, ...(options.reserved ?? [])];
  }

  /** Passes over folders with a bad name or unreadable metadata, as zero does. */
  sessions({ offset, limit }: Page): SessionList {
    const all = refusingIoErrors(() => sessionIdsIn(this.#options.sessionsDir)).flatMap((id) => {
      try {
        return [
          refusingIoErrors(() =>
            Session.use(this.#options.sessionsDir, id, (session) => summaryOf(session, this.#secrets)),
          ),
        ];
      } catch (error) {
        if (error instanceof CheckpointRefusal) return [];
        throw error;
      }
    });
    const ours = all
      .filter(({ workspace }) => this.#refusalOf(workspace) === null)
      .sort((a, b) => (b.updatedAt ?? 0) - (a.updatedAt ?? 0) || (a.id < b.id ? -1 : 1));
    return {
      sessions: firstThatFit(ours.slice(offset, offset + limit)),
      total: ours.length,
      elsewhere: all.length - ours.length,
    };
  }

  /** `before` is the sequence of the last point of the previous page. */
  timeline(id: string, before: number | undefined, limit: number): Timeline {
    const saves = new Saves(this.#options.savesDir, id);
    return this.#open(id, (session) => {
      if (saves.hasPending) this.#locked(id, () => null);
      const log = new Log(session);
      const marks = log.events
        .map((event, index) => ({ event, previous: log.events[index - 1]?.sequence ?? 0 }))
        .filter(({ event }) => event.sequence < (before ?? Infinity) && POINT_KINDS.has(event.type));
      const page = marks.slice(-limit).reverse();
      const points = firstThatFit(page.map(({ event, previous }) => pointOf(log, event, previous, this.#secrets)));
      return {
        session: summaryOf(session, this.#secrets),
        writer: writerOf(log.events),
        points,
        more: marks.length > points.length,
        rewinds: saves.list(log.bytes, REWINDS_LISTED),
      };
    });
  }

  preview(id: string, destination: Destination, page: Page): Preview {
    return this.#locked(id, (site) =>
      withCourse(site, destination, (course) => preview(site, course, page, this.#secrets)),
    );
  }

  /** Goes back to an event, or undoes an earlier rewind. */
  rewind(id: string, destination: Destination, consent: Consent): RewindResult {
    return this.#locked(id, (site) => withCourse(site, destination, (course) => carryOut(site, course, consent)));
  }

  /** Copies the session, through `sequence` if one is given. */
  fork(id: string, newId: string, sequence?: number, request?: string): SessionSummary {
    this.#locked(id, ({ session, now }) => {
      const log = new Log(session);
      const events = sequence === undefined ? log.events : eventsThrough(id, log, { sequence });
      fork(this.#options.sessionsDir, session, log, events, { id: newId, now, request });
    });
    return this.#open(newId, (session) => summaryOf(session, this.#secrets));
  }

  /** Finishes or undoes every rewind that was cut short. Returns a sentence for each that it could not. */
  recover(): string[] {
    return unsettledSessions(this.#options.savesDir).flatMap((id) => {
      try {
        return this.#locked(id, () => []);
      } catch (error) {
        if (!(error instanceof CheckpointRefusal)) throw error;
        return [`${UNSETTLED_REWIND}, in session "${id}". ${error.message}`];
      }
    });
  }

  /** What a request to rewind came to, if it took effect. */
  rewoundBy(request: string): RewindResult | null {
    for (const session of sessionIdsIn(this.#options.savesDir)) {
      const saves = new Saves(this.#options.savesDir, session);
      if (saves.journal(PENDING)?.request === request) this.#locked(session, () => null);
      for (const id of saves.ids()) {
        const answer = saves.summary(id)?.answer;
        if (answer?.request === request) return { ...answer.result, id };
      }
    }
    return null;
  }

  /** The session that a request to fork made, if it took effect. */
  forkedBy(request: string): SessionSummary | null {
    const { sessions } = this.sessions({ offset: 0, limit: Infinity });
    const madeByIt = ({ id }: SessionSummary): boolean =>
      this.#open(id, (session) => session.metadata().allstopRequest === request);
    return sessions.find((session) => session.forkedFrom !== null && madeByIt(session)) ?? null;
  }

  get #secrets(): string[] {
    return this.#options.knownSecrets ?? [];
  }

  #refusalOf(cwd: string): string | null {
    const place = Workspace.locate(cwd, this.#options.allowedRoots, this.#reserved);
    return typeof place === 'string' ? place : null;
  }

  #open<Result>(id: string, work: (session: Session, cwd: string) => Result): Result {
    return refusingIoErrors(() =>
      Session.use(this.#options.sessionsDir, id, (session) => {
        const cwd = textOf(session.metadata().cwd);
        const refusal = this.#refusalOf(cwd);
        if (refusal !== null) throw new CheckpointRefusal('no-workspace', refusal);
        return work(session, cwd);
      }),
    );
  }

  #locked<Result>(id: string, work: (site: Site) => Result): Result {
    const { allowedRoots, savesDir, lockWaitMs, now = () => new Date() } = this.#options;
    return this.#open(id, (session, cwd) =>
      session.locked(
        () =>
          Workspace.use(cwd, allowedRoots, this.#reserved, (workspace) =>
            Blobs.use(session, (blobs) => {
              const site = { session, workspace, blobs, saves: new Saves(savesDir, id), now: now() };
              settle(site);
              return work(site);
            }),
          ),
        lockWaitMs,
      ),
    );
  }
}

/** Keeps a line of a list short and free of secrets, whatever a session's writer put in it. */
function brief(text: unknown, secrets: string[]): string {
  return redact(textOf(text), secrets).slice(0, 300);
}

function summaryOf(session: Session, secrets: string[]): SessionSummary {
  const { title, cwd, updatedAt, eventCount, sessionKind, parentSessionId } = session.metadata();
  return {
    id: session.id,
    title: brief(title, secrets),
    workspace: textOf(cwd),
    updatedAt: timeOf(updatedAt),
    events: countOf(eventCount),
    forkedFrom: sessionKind === 'fork' ? brief(parentSessionId, secrets) : null,
  };
}

const POINT_KINDS = new Map<string, TimelinePoint['kind']>([
  [EVENT.checkpoint, 'checkpoint'],
  [EVENT.rewind, 'rewind'],
  [EVENT.fork, 'fork'],
]);

function pointOf(log: Log, event: LoggedEvent, before: number, secrets: string[]): TimelinePoint {
  const kind = POINT_KINDS.get(event.type) ?? 'damaged';
  const bare = { sequence: event.sequence, before, kind, at: event.at, tool: '', files: 0, paths: [] };
  if (kind !== 'checkpoint') return bare;
  const { data } = log.decode(event);
  if (!data) return { ...bare, kind: 'damaged' };
  const paths = data.files.slice(0, PATHS_LISTED).map(({ path }) => brief(path, secrets));
  return { ...bare, tool: brief(data.tool, secrets), files: data.files.length, paths };
}
