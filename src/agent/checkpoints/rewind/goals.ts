/** Works out, from the checkpoints after a point, what each file was at that point. */
import { basename, dirname, isAbsolute, join, normalize } from 'node:path';
import { foldersAbove, inside, isUsablePath, type Workspace } from '../disk/workspace.ts';
import { sizeText } from '../limits.ts';
import { CheckpointRefusal } from '../refusal.ts';
import type { Checkpoint, Entry } from '../session/log.ts';

/** Null is no file. */
export type FileState = { hash: string; mode: number } | null;

export interface Goal {
  path: string;
  /** The path as the checkpoint wrote it, which is how zero reports it. */
  written: string;
  /** Where the state comes from, or why there is none. */
  why: string;
  /** Undefined if the file must be left. A mode that is undefined was not recorded. */
  state?: { hash: string; mode: number | undefined } | null;
  /** Not even a folder was there. */
  vacant?: boolean;
}

export const IS_LINK = 'It, or a folder above it, is now a symbolic link.';

export class Goals {
  readonly #workspace: Workspace;
  readonly #goals = new Map<string, Goal>();
  /** Paths seen as a file or as nothing, so with nothing under them; and paths seen as folders. By sequence. */
  readonly #leaves = new Map<string, number>();
  readonly #parents = new Map<string, number>();
  /** Folders that were captured whole, with each different set of paths that was passed over. */
  readonly #covered = new Map<string, Map<string, { sequence: number; omitted: Set<string> }>>();

  /** `settled` goals come before any checkpoint. */
  constructor(workspace: Workspace, checkpoints: Iterable<[number, Checkpoint]>, settled: Goal[] = []) {
    this.#workspace = workspace;
    for (const goal of settled) this.#goals.set(goal.path, goal);
    for (const [sequence, checkpoint] of checkpoints) {
      const { files, resolved = false, folders = [], omitted = [], workspaceRoot } = checkpoint;
      if (workspaceRoot && workspace.resolve(workspaceRoot) !== '.') {
        throw new CheckpointRefusal(
          'no-workspace',
          `Checkpoint ${sequence} was taken in another workspace, ${workspaceRoot}.`,
        );
      }
      for (const entry of files) this.#add(entry, sequence, resolved);
      const [key, coverage] = [omitted.join('\0'), { sequence, omitted: new Set(omitted) }];
      for (const folder of folders.filter(isPlain)) {
        const known = this.#covered.get(folder) ?? new Map<string, typeof coverage>();
        if (!known.has(key)) this.#covered.set(folder, known.set(key, coverage));
      }
    }
  }

  list(): Goal[] {
    return [...this.#goals.values()];
  }

  /** Files that have appeared in a captured folder and that no checkpoint names. They are never touched. */
  unnamed(limit: number): string[] {
    const found = new Set<string>();
    for (const [folder, coverages] of this.#covered) {
      const [first] = coverages.values();
      for (const [path, kind] of this.#workspace.walk(folder, (child) => first?.omitted.has(child) ?? true)) {
        if (kind === 'file' && !this.#goals.has(path) && found.add(path).size >= limit) return [...found];
      }
    }
    return [...found];
  }

  #add(entry: Entry, sequence: number, resolved: boolean): void {
    const { path, obstacle } = this.#place(entry, resolved);
    // Only the earliest entry counts, even one that cannot be used.
    if (!this.#goals.has(path)) {
      this.#goals.set(path, {
        path,
        written: entry.path,
        ...(obstacle ? { why: obstacle } : this.#judge(path, entry, sequence)),
      });
    }
    if (obstacle || entry.skipped || this.#leaves.has(path) || !(entry.absent ?? entry.blob)) return;
    this.#leaves.set(path, sequence);
    if (entry.absent) return;
    for (const folder of foldersAbove(path)) if (!this.#parents.has(folder)) this.#parents.set(folder, sequence);
  }

  /** The one name of the file that an entry means, and what stands in the way of changing it. */
  #place({ path: written, absent }: Entry, resolved: boolean): { path: string; obstacle?: string } {
    const workspace = this.#workspace;
    if (!isUsablePath(written)) return { path: written, obstacle: 'Its name is not one that a file can have.' };
    if (isAbsolute(written)) return { path: written, obstacle: 'Its path is absolute.' };
    const outside = { path: written, obstacle: 'It does not lead to a place in the workspace.' };
    let path = resolved && isPlain(written) ? written : inside(workspace.path, join(workspace.path, written));
    if (path === null) return outside;
    if (path === '.') return { path, obstacle: 'It is the workspace itself.' };
    if (!resolved) {
      const target = workspace.resolve(join(workspace.path, path));
      if (target === null) return outside;
      if (target !== path) {
        const folder = workspace.resolve(join(workspace.path, dirname(path)));
        if (folder === null) return outside;
        path = join(folder, basename(path));
        // A link may have been another name for its target all along, but not if nothing was there.
        if (target !== path) return { path: absent ? path : target, obstacle: IS_LINK };
      }
    }
    return workspace.isOffLimits(path)
      ? { path, obstacle: "It is in a .git folder or one of Allstop's own." }
      : { path };
  }

  #judge(
    path: string,
    { skipped, absent, blob, mode, bytes }: Entry,
    sequence: number,
  ): Pick<Goal, 'state' | 'why' | 'vacant'> {
    const missingAt = this.#knownMissingAt(path);
    if (missingAt !== undefined) return { state: null, why: `It did not exist at checkpoint ${missingAt}.` };
    if (absent && !skipped) return { state: null, vacant: true, why: `It did not exist at checkpoint ${sequence}.` };
    if (skipped || !blob) {
      const cause = bytes ? `was too large to capture (${sizeText(bytes)})` : 'was not captured';
      return { why: `It ${cause} at checkpoint ${sequence}.` };
    }
    return {
      state: { hash: blob, mode: mode ? mode & 0o777 : undefined },
      why: `As it was at checkpoint ${sequence}.`,
    };
  }

  /** An earlier checkpoint can show that a file was not there without naming it, as when a shell command made it. */
  #knownMissingAt(path: string): number | undefined {
    const above = [...foldersAbove(path)];
    for (const folder of above) {
      if (this.#leaves.has(folder)) return this.#leaves.get(folder);
      for (const { sequence, omitted } of this.#covered.get(folder)?.values() ?? []) {
        if (!omitted.has(path) && !above.some((parent) => omitted.has(parent))) return sequence;
      }
    }
    return this.#parents.get(path);
  }
}

/** Relative, normalised, and not climbing out. */
function isPlain(path: string): boolean {
  return isUsablePath(path) && normalize(path) === path && !/^\/|^\.\.(\/|$)|\/$/.test(path);
}
