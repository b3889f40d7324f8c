import { realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import { MAX_PATH_LENGTH } from '../limits.ts';
import { CheckpointRefusal, isSystemError, orNull } from '../refusal.ts';
import { Folder, type Reading } from './folder.ts';

export type Finding =
  | Reading
  /** A file stands where one of the path's folders should be, so the path does not exist. */
  | { kind: 'blocked'; by: string }
  | { kind: 'unreadable'; code: string };

export type Found = 'file' | 'other' | 'unreadable';

/** The folders above a relative path, nearest first, ending with the root, `.`. */
export function* foldersAbove(path: string): Generator<string> {
  for (let folder = path; folder !== '.';) yield (folder = dirname(folder));
}

/** `path` relative to `root`, or null if it is outside. Both are absolute. */
export function inside(root: string, path: string): string | null {
  const within = relative(root, path);
  return within === '..' || within.startsWith('../') ? null : within || '.';
}

/** Follows the links in as much of an absolute path as exists. */
export function resolveExisting(path: string): string {
  return (
    orNull(() => realpathSync.native(path), 'ENOENT', 'ENOTDIR') ?? join(resolveExisting(dirname(path)), basename(path))
  );
}

/** A NUL would end the name early, and half a surrogate pair would become another character. */
export function isUsablePath(path: string): boolean {
  return path !== '' && path.length <= MAX_PATH_LENGTH && !/[\0\p{Surrogate}]/u.test(path);
}

/** The folder that a session edits. Its paths are relative and normalised, and are reached without following a link. */
export class Workspace {
  readonly path: string;
  /** Its path from the allowed folder that it is in. */
  readonly within: string;
  readonly #base: Folder;
  readonly #reserved: string[];
  /** Neighbours usually come one after another. */
  #last: { path: string; folder: Folder } | undefined;

  /** Refuses a workspace outside `allowed`. The `reserved` folders, our own, are never part of it. */
  static use<Result>(
    cwd: string,
    allowed: string[],
    reserved: string[],
    work: (workspace: Workspace) => Result,
  ): Result {
    const place = Workspace.locate(cwd, allowed, reserved);
    if (typeof place === 'string') throw new CheckpointRefusal('no-workspace', place);
    return Folder.open(place.base).use((base) => {
      const workspace = new Workspace(base, join(place.base, place.within), place.within, reserved);
      try {
        return work(workspace);
      } finally {
        workspace.forget();
      }
    });
  }

  /** Where a workspace is, or why it may not be used. */
  static locate(cwd: string, allowed: string[], reserved: string[]): { base: string; within: string } | string {
    if (!isAbsolute(cwd) || !isUsablePath(cwd))
      return 'The session records no workspace, as an absolute path in "cwd".';
    const path = orNull(() => resolveExisting(cwd));
    if (path === null) return `The workspace ${cwd} cannot be reached.`;
    if (reserved.some((folder) => inside(resolveExisting(folder), path) !== null)) {
      return `The workspace ${cwd} is inside a folder that Allstop keeps for itself.`;
    }
    for (const base of allowed.map(resolveExisting)) {
      const within = inside(base, path);
      if (within !== null) return { base, within };
    }
    return `The workspace ${cwd} is outside ${allowed.join(' and ')}.`;
  }

  private constructor(base: Folder, path: string, within: string, reserved: string[]) {
    this.path = path;
    this.within = within;
    this.#base = base;
    this.#reserved = reserved.flatMap((folder) => inside(this.path, resolveExisting(folder)) ?? []);
  }

  /** Opens a folder, making what is missing if given a mode for it. Even the workspace itself may have been deleted. */
  open(folder: string, mode?: number): Folder {
    return this.#base.descend(join(this.within, folder), mode);
  }

  /** The workspace's own name for whatever an absolute path leads to, or null if that is outside or unknown. */
  resolve(path: string): string | null {
    const resolved = isUsablePath(path) ? orNull(() => resolveExisting(path)) : null;
    return resolved === null ? null : inside(this.path, resolved);
  }

  /** Whether a path is in a repository's `.git`, or in one of our own folders. */
  isOffLimits(path: string): boolean {
    return /(^|\/)\.git(\/|$)/i.test(path) || this.#reserved.some((own) => `${path}/`.startsWith(`${own}/`));
  }

  inspect(path: string, maxBytes: number): Finding {
    const parent = dirname(path);
    try {
      if (this.#last?.path !== parent) {
        this.forget();
        this.#last = { path: parent, folder: this.open(parent) };
      }
    } catch (error) {
      if (!isSystemError(error)) throw error;
      if (error.code === 'ENOENT') return { kind: 'missing' };
      // A link in the way gives the same error as a file does.
      const above = error.code === 'ENOTDIR' && parent !== '.' ? this.inspect(parent, -1) : null;
      if (above?.kind === 'large') return { kind: 'blocked', by: parent };
      if (above?.kind === 'blocked' || above?.kind === 'link') return above;
      return { kind: 'unreadable', code: error.code };
    }
    try {
      return this.#last.folder.read(basename(path), maxBytes);
    } catch (error) {
      if (!isSystemError(error)) throw error;
      return { kind: 'unreadable', code: error.code };
    }
  }

  /** Everything under a folder, in order. What `prune` names or is off limits is given as `other` and not entered. */
  *walk(path: string, prune: (path: string) => boolean): Generator<[path: string, found: Found]> {
    const entries = orNull(() => this.open(path).use((folder) => folder.list()));
    if (!entries) {
      yield [path, 'unreadable'];
      return;
    }
    const folders: string[] = [];
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const child = path === '.' ? entry.name : `${path}/${entry.name}`;
      if (this.isOffLimits(child) || prune(child) || !isUsablePath(child)) yield [child, 'other'];
      else if (entry.isDirectory()) folders.push(child);
      else yield [child, entry.isFile() ? 'file' : 'other'];
    }
    for (const folder of folders) yield* this.walk(folder, prune);
  }

  /** Call after folders may have been made or removed. */
  forget(): void {
    this.#last?.folder.close();
    this.#last = undefined;
  }
}
