/** Compares what each file should be with what it is. Nothing in the workspace is written here. */
import type { Stats } from 'node:fs';
import type { Finding, Workspace } from '../disk/workspace.ts';
import { MAX_FILE_BYTES, sizeText } from '../limits.ts';
import { sha256, type ContentSource } from '../session/blobs.ts';
import { IS_LINK, type FileState, type Goal } from './goals.ts';

export interface Change {
  path: string;
  from: FileState;
  to: FileState;
}

export interface Step extends Pick<Goal, 'written' | 'why'>, Change {
  action: 'restore' | 'delete' | 'unchanged' | 'leave';
  /** The file as it was when it was read, to notice an edit between then and its replacement. */
  stamp: string;
}

export function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.mode}` : '';
}

export function sameState(a: FileState, b: FileState): boolean {
  return a?.hash === b?.hash && a?.mode === b?.mode;
}

export function changes({ action }: Step): boolean {
  return action === 'restore' || action === 'delete';
}

export type Keep = (hash: string, content: Buffer) => void;

export const COPY_LOST = 'Its saved copy is missing or has been altered.';

/** Verifies the content that each file would get, and gives `keep` the content that it would lose. */
export function plan(workspace: Workspace, goals: Goal[], read: ContentSource, keep?: Keep): Step[] {
  /** Steps that can go ahead only if what is in their way is itself deleted. */
  const obstructed = new Map<Step, Finding>();

  const steps = goals.map(({ path, written, why, state, vacant }) => {
    const step: Step = { path, written, why, action: 'leave', from: null, to: null, stamp: '' };
    if (state === undefined) return step;
    const found = workspace.inspect(path, MAX_FILE_BYTES);
    const obstacle = obstacleIn(found);
    if (obstacle) return { ...step, why: obstacle };
    if (found.kind === 'file') {
      step.from = { hash: sha256(found.content), mode: found.stats.mode & 0o777 };
      step.stamp = stampOf(found.stats);
    }
    step.to = state && { hash: state.hash, mode: state.mode ?? step.from?.mode ?? 0o644 };
    step.action = sameState(step.from, step.to) ? 'unchanged' : step.to ? 'restore' : 'delete';
    if (found.kind === 'folder' ? (step.to ?? vacant) : found.kind === 'blocked' && step.to)
      obstructed.set(step, found);
    if (step.action === 'unchanged') return step;

    if (step.to && !read(step.to.hash)) return { ...step, action: 'leave' as const, why: COPY_LOST };
    if (step.from && found.kind === 'file') keep?.(step.from.hash, found.content);
    return step;
  });

  const deleted = new Set(steps.filter(({ action }) => action === 'delete').map(({ path }) => path));
  for (const [step, found] of obstructed) {
    if (found.kind === 'blocked' ? deleted.has(found.by) : emptiedBy(deleted, workspace, step.path)) continue;
    step.action = 'leave';
    step.why =
      found.kind === 'blocked'
        ? `${found.by} is now a file, not a folder.`
        : 'It is now a folder with other files in it.';
  }
  workspace.forget();
  return steps;
}

function obstacleIn(found: Finding): string | null {
  switch (found.kind) {
    case 'link':
      return IS_LINK;
    case 'special':
      return 'It is no longer a regular file.';
    case 'large':
      return `It is now larger than ${sizeText(MAX_FILE_BYTES)}, too large to save first.`;
    case 'unreadable':
      return `It cannot be read (${found.code}), so it cannot be saved first.`;
    default:
      return null;
  }
}

function emptiedBy(deleted: Set<string>, workspace: Workspace, folder: string): boolean {
  for (const [path] of workspace.walk(folder, () => false)) if (!deleted.has(path)) return false;
  return folder !== '.';
}
