import { existsSync } from 'node:fs';
import { basename, isAbsolute, join, relative, resolve } from 'node:path';
import { isUsablePath, resolveExisting, Workspace, type Finding } from './disk/workspace.ts';
import { DEFAULT_MAX_CAPTURE_BYTES, MAX_CHECKPOINT_FILES, MAX_FILE_BYTES, sizeText } from './limits.ts';
import { CheckpointRefusal, orNull, refusingIoErrors } from './refusal.ts';
import { Blobs } from './session/blobs.ts';
import { EVENT } from './session/format.ts';
import type { Checkpoint, Entry } from './session/log.ts';
import { Session, textOf } from './session/session.ts';
import { identifyWriter } from './session/writer.ts';

export interface CaptureRequest {
  sessionsDir: string;
  session: string;
  tool: string;
  /** Files and folders, absolute or relative to `from`. */
  paths: string[];
  /** An absolute path. It becomes the workspace of a new session. */
  from: string;
  /** Names to pass over inside a folder. */
  exclude?: string[] | undefined;
  /** The process that is about to edit. Without it, nobody can tell later whether the session's writer has ended. */
  pid?: number | undefined;
  title?: string | undefined;
  maxBytes?: number | undefined;
  now?: Date;
}

export interface CaptureResult {
  /** Null if there was nothing to record. */
  sequence: number | null;
  captured: number;
  absent: number;
  skipped: { path: string; why: string }[];
}

/** Records files as they are before a tool changes them. One that cannot be captured is recorded as skipped. */
export function capture(request: CaptureRequest): CaptureResult {
  const { sessionsDir, session: id, tool, from, pid, title, now = new Date() } = request;
  if (!request.paths.every(isUsablePath))
    throw new CheckpointRefusal('invalid', 'A path is empty, too long or not text.');
  return refusingIoErrors(() => {
    const writer = pid === undefined ? undefined : identifyWriter(pid);
    if (!existsSync(join(sessionsDir, id))) {
      Workspace.use(from, ['/'], [sessionsDir], (workspace) => {
        // A mistyped folder must not become a session's workspace for good.
        if (workspace.inspect('.', 0).kind !== 'folder')
          throw new CheckpointRefusal('no-workspace', `${from} is not a folder.`);
        Session.create(sessionsDir, id, { title, cwd: workspace.path }, now);
      });
    }
    return Session.use(sessionsDir, id, (session) =>
      // One hold of the lock, or a rewind could prune the blobs before their event is written.
      session.locked(() =>
        Workspace.use(textOf(session.metadata().cwd), ['/'], [sessionsDir], (workspace) => {
          const snapshot = Blobs.use(session, (blobs) => blobs.write((put) => new Snapshot(workspace, request, put)));
          const files = [...snapshot.entries.values()];
          const payload = { tool, files, resolved: true, ...snapshot.coverage(), writer };
          return {
            sequence: files.length + snapshot.folders.size > 0 ? session.append(EVENT.checkpoint, payload, now) : null,
            captured: files.filter(({ blob }) => blob).length,
            absent: files.filter(({ absent }) => absent).length,
            skipped: snapshot.skipped,
          };
        }),
      ),
    );
  });
}

class Snapshot {
  readonly entries = new Map<string, Entry>();
  readonly folders = new Set<string>();
  readonly skipped: CaptureResult['skipped'] = [];
  readonly #omitted = new Set<string>();
  readonly #workspace: Workspace;
  readonly #put: (content: Buffer) => string;
  readonly #maxBytes: number;

  constructor(
    workspace: Workspace,
    { paths, from, exclude = [], maxBytes }: CaptureRequest,
    put: (content: Buffer) => string,
  ) {
    this.#workspace = workspace;
    this.#put = put;
    this.#maxBytes = Math.min(maxBytes ?? DEFAULT_MAX_CAPTURE_BYTES, MAX_FILE_BYTES);
    const base = resolveExisting(from);
    for (const given of paths) {
      // Not normalised first: after a link, ".." leads where the tool's own open would go.
      const path = workspace.resolve(isAbsolute(given) ? given : `${base}/${given}`);
      if (path === null) {
        this.#skip(
          relative(workspace.path, resolve(base, given)) || '.',
          'It does not lead to a place in the workspace.',
        );
      } else if (workspace.isOffLimits(path)) {
        this.#skip(path, "It is in a .git folder or one of Allstop's own.");
      } else {
        const found = workspace.inspect(path, this.#maxBytes);
        if (found.kind === 'folder') this.#addFolder(path, new Set(exclude));
        else if (path === '.' && found.kind === 'missing') this.folders.add(path);
        else this.#add(path, found);
      }
    }
  }

  coverage(): Pick<Checkpoint, 'folders' | 'omitted'> {
    return this.folders.size === 0 ? {} : { folders: [...this.folders], omitted: [...this.#omitted] };
  }

  #addFolder(folder: string, exclude: Set<string>): void {
    this.folders.add(folder);
    // Listed first, so that too large a folder is refused before any of it is read.
    const listing = [];
    for (const item of this.#workspace.walk(folder, (path) => exclude.has(basename(path)))) {
      if (listing.push(item) + this.entries.size <= MAX_CHECKPOINT_FILES) continue;
      const limit = MAX_CHECKPOINT_FILES.toLocaleString('en-US');
      throw new CheckpointRefusal(
        'too-large',
        `A checkpoint holds at most ${limit} files. Name a smaller folder, or use --exclude.`,
      );
    }
    for (const [path, kind] of listing) {
      const found = kind === 'file' ? this.#workspace.inspect(path, this.#maxBytes) : null;
      if (found?.kind === 'file' || found?.kind === 'large') {
        this.#add(path, found);
        continue;
      }
      this.#omitted.add(path);
      // A listed file that seems missing may only have a name that is not UTF-8, so it is never called absent.
      if (kind !== 'other') this.#skip(path, 'It cannot be read.');
    }
  }

  #add(path: string, found: Finding): void {
    if (this.entries.has(path)) return;
    if (found.kind === 'missing' || found.kind === 'blocked') {
      this.entries.set(path, { path, absent: true });
    } else if (found.kind === 'large') {
      this.#skip(path, `It is larger than ${sizeText(this.#maxBytes)}.`, { bytes: found.stats.size });
    } else if (found.kind === 'file') {
      // zero leaves out a field that is zero.
      const mode = found.stats.mode & 0o777 || undefined;
      const blob = orNull(() => this.#put(found.content));
      if (blob === null) this.#skip(path, 'Its copy could not be written.', { mode });
      else this.entries.set(path, { path, blob, bytes: found.content.length || undefined, mode });
    } else {
      this.#skip(
        path,
        found.kind === 'unreadable' ? `It cannot be read (${found.code}).` : 'It is not a regular file.',
      );
    }
  }

  #skip(path: string, why: string, known: Partial<Entry> = {}): void {
    if (this.entries.has(path)) return;
    this.entries.set(path, { path, skipped: true, ...known });
    this.skipped.push({ path, why });
  }
}
