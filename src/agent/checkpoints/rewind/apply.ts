/** Changes the workspace. Each file is replaced whole, and only if it is still the one that was saved. */
import { basename, dirname, join } from 'node:path';
import { Flusher } from '../disk/flusher.ts';
import type { Folder } from '../disk/folder.ts';
import type { Workspace } from '../disk/workspace.ts';
import { isSystemError, orNull } from '../refusal.ts';
import type { ContentSource } from '../session/blobs.ts';
import { COPY_LOST, stampOf, type Change, type Step } from './plan.ts';

/** Folders stay open from the writing of their files to the renaming, so only so many are done at a time. */
const FOLDERS_AT_ONCE = 200;

const EDITED = 'It was changed by something else during the rewind.';
const MOVED = 'Its folder was moved during the rewind.';

function byFolder<Item extends Change>(items: Item[]): [path: string, items: Item[]][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const path = dirname(item.path);
    if (!groups.get(path)?.push(item)) groups.set(path, [item]);
  }
  return [...groups];
}

function leave(steps: Step[], why: string): void {
  for (const step of steps) if (step.action !== 'leave') Object.assign(step, { action: 'leave', why });
}

/** If `work` fails, these steps are left and the rest go on. */
function attempt(steps: Step[], work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!isSystemError(error)) throw error;
    leave(steps, `It could not be changed (${error.code}).`);
  }
}

/** A step that fails becomes `leave`, with the reason. Temporary files are named `prefix` and a number. */
export function apply(workspace: Workspace, steps: Step[], read: ContentSource, prefix: string): void {
  const stillThere = (folder: Folder, path: string): boolean => folder.location === join(workspace.path, path);

  function deleteFrom(path: string, group: Step[], flusher: Flusher): void {
    workspace.open(path).use((folder) => {
      if (!stillThere(folder, path)) {
        leave(group, MOVED);
        return;
      }
      for (const step of group) {
        attempt([step], () => {
          const name = basename(step.path);
          if (stampOf(folder.stat(name)) === step.stamp) folder.remove(name);
          else leave([step], EDITED);
        });
      }
      flusher.add(folder);
    });
  }

  function stage(folder: Folder, step: Step, temporary: string, flusher: Flusher): void {
    const content = step.to && read(step.to.hash);
    if (!step.to || !content) {
      leave([step], COPY_LOST);
      return;
    }
    const owner = folder.stat(basename(step.path));
    folder.create(temporary, content, (fd) => flusher.add(folder, fd), step.to.mode, owner);
  }

  function commit(folder: Folder, step: Step, temporary: string): void {
    const name = basename(step.path);
    const now = folder.stat(name);
    if (now?.isDirectory() && !step.from) folder.removeFolder(name, false);
    else if (stampOf(now) !== step.stamp) {
      leave([step], EDITED);
      return;
    }
    folder.rename(temporary, name);
  }

  function restore(groups: [string, Step[]][], flusher: Flusher): void {
    const opened: { folder: Folder; path: string; group: Step[] }[] = [];
    try {
      for (const [path, group] of groups) {
        attempt(group, () => {
          const folder = workspace.open(path, 0o755);
          opened.push({ folder, path, group });
          group.forEach((step, index) => attempt([step], () => stage(folder, step, `${prefix}${index}`, flusher)));
        });
      }
      // The content must be on the disk before any name points to it.
      flusher.flush();
      for (const { folder, path, group } of opened) {
        if (!stillThere(folder, path)) leave(group, MOVED);
        group.forEach((step, index) => {
          if (step.action === 'restore') attempt([step], () => commit(folder, step, `${prefix}${index}`));
          if (step.action === 'leave') orNull(() => folder.remove(`${prefix}${index}`));
        });
        flusher.add(folder);
      }
    } finally {
      for (const { folder } of opened) folder.close();
    }
  }

  Flusher.run((flusher) => {
    // Deletions come first: they may clear the way for a file that has become a folder, or the reverse.
    for (const [path, group] of byFolder(steps.filter(({ action }) => action === 'delete'))) {
      attempt(group, () => deleteFrom(path, group, flusher));
    }
    const groups = byFolder(steps.filter(({ action }) => action === 'restore'));
    while (groups.length > 0) restore(groups.splice(0, FOLDERS_AT_ONCE), flusher);
  });
}

/** Clears up after an `apply` that was cut short. */
export function removeTemporaries(workspace: Workspace, changes: Change[], prefix: string): void {
  for (const [path] of byFolder(changes)) {
    orNull(() =>
      workspace.open(path).use((folder) => {
        for (const { name } of folder.list()) if (name.startsWith(prefix)) folder.remove(name);
      }),
    );
  }
}
