/** Making the home equal a version: a plan made without touching anything, then steps that can be run twice. */
import { lstatSync, type Stats } from 'node:fs';
import { chmod, lchown, readdir, rename, rmdir, unlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { RecoveryError, type PathNote } from '../../shared/recovery.ts';
import { isSecretPath } from '../../shared/secrets.ts';
import { errorCode } from '../../shared/error-code.ts';
import { nulList, type Git } from './git.ts';
import { decodeModes } from './modes.ts';
import type { Change, Repository, State } from './repository.ts';
import { parentsOf } from './scope.ts';
import { KEPT_MARK } from './survey.ts';
import type { Surveyor } from './surveyor.ts';

export const planSchema = z.object({
  target: z.object({ tree: z.string(), modes: z.string() }),
  /** In the way, and in no version. Each is renamed by adding `suffix`. */
  setAside: z.array(z.string()),
  suffix: z.string(),
  remove: z.array(z.string()),
  write: z.array(z.string()),
  /** Files and folders whose permissions are then set. */
  permit: z.array(z.tuple([z.string(), z.number()])),
});
export type Plan = z.infer<typeof planSchema>;

export interface Tools {
  home: string;
  scope: string[];
  git: Git;
  repository: Repository;
  surveyor: Surveyor;
}

export const isIgnoreFile = (path: string): boolean => path.endsWith('/.gitignore');

/** What is at a path, reached through real folders only. */
function looker(home: string): (path: string) => Stats | undefined {
  const seen = new Map<string, Stats | undefined>();
  return function look(path: string): Stats | undefined {
    if (!seen.has(path)) {
      const reachable = !path.includes('/') || look(dirname(path))?.isDirectory();
      seen.set(path, reachable ? lstatSync(join(home, path), { throwIfNoEntry: false }) : undefined);
    }
    return seen.get(path);
  };
}

async function holdsOnly(home: string, folder: string, doomed: Set<string>): Promise<boolean> {
  for (const entry of await readdir(join(home, folder), { withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    if (entry.name === '.git') return false;
    if (!(entry.isDirectory() ? await holdsOnly(home, path, doomed) : doomed.has(path))) return false;
  }
  return true;
}

/** The target lacks these files only because it ignored them, so their absence from it is no reason to delete them. */
async function ignoredByTarget({ repository, surveyor }: Tools, target: State, changes: Change[]): Promise<string[]> {
  const missing = changes.filter(({ change }) => change === 'deleted').map(({ path }) => path);
  if (missing.length === 0 || !changes.some(({ path }) => isIgnoreFile(path))) return [];
  const files = (await repository.entries(target.tree, '-t')).filter(({ path }) => isIgnoreFile(path));
  const contents = await repository.objects(files.map(({ id }) => id));
  const byFolder = new Map(files.map(({ path }, index) => [dirname(path), contents[index]?.text ?? '']));
  return surveyor.call('ignoredAmong', missing, byFolder);
}

export async function planRestore(
  tools: Tools,
  current: State & { held: string[] },
  target: State,
  only?: Set<string>,
): Promise<{ plan: Plan; changes: Change[]; notes: PathNote[] }> {
  const { home, scope, repository } = tools;
  const all = (await repository.changes(current, target)).filter(({ path }) => only?.has(path) ?? true);
  const ignored = new Set(await ignoredByTarget(tools, target, all));
  const held = new Set(current.held);
  const look = looker(home);
  const suffix = `${KEPT_MARK}${Date.now()}`;
  const notes: PathNote[] = [];

  const whyLeft = ({ path, change }: Change): string | null => {
    const parts = [...parentsOf(path), path];
    if (!parts.some((part) => scope.includes(part)) || parts.some(isSecretPath)) return 'no longer a state path';
    if (change !== 'deleted') return null;
    if (ignored.has(path)) return 'left in place: that version ignored it';
    return held.has(path) ? 'left in place: its content is in no version' : null;
  };
  const changes = all.filter((change) => {
    const why = whyLeft(change);
    if (why) notes.push({ path: change.path, why });
    return !why;
  });
  const remove = new Set(changes.filter(({ change }) => change === 'deleted').map(({ path }) => path));
  const writes = changes.filter(({ change }) => change === 'added' || change === 'modified');
  const modeOf = decodeModes(target.modes);
  const permit = new Map(changes.flatMap(({ path, kind }) => (kind ? [[path, modeOf(path, kind)] as const] : [])));
  const setAside = new Set<string>();

  for (const { path, change } of writes) {
    const inScope = (part: string): boolean => scope.some((root) => part === root || part.startsWith(`${root}/`));
    for (const parent of parentsOf(path)) {
      if (look(parent)?.isDirectory()) continue;
      permit.set(parent, modeOf(parent, 'folder'));
      if (!look(parent) || remove.has(parent)) continue;
      if (!inScope(parent))
        throw new RecoveryError('blocked', `${parent} is not a folder, and is outside the state paths.`);
      setAside.add(parent);
    }
    const there = look(path);
    if (there?.isDirectory()) {
      if (await holdsOnly(home, path, remove)) continue;
      throw new RecoveryError(
        'blocked',
        `${path} is now a folder with files that no version holds. Move it away first.`,
      );
    }
    if (there && (change === 'added' || held.has(path))) setAside.add(path);
  }
  for (const path of setAside)
    notes.push({ path, why: `what was there is in no version, and is kept as ${KEPT_MARK}…` });
  const noted = new Set(notes.map(({ path }) => path));
  for (const path of held)
    if (!noted.has(path)) notes.push({ path, why: 'left as it is: its content is in no version' });

  const lists = { setAside: [...setAside], remove: [...remove], write: writes.map(({ path }) => path) };
  return {
    plan: { target: { tree: target.tree, modes: target.modes }, suffix, ...lists, permit: [...permit] },
    changes,
    notes,
  };
}

/** For a plan that was made before a crash: whatever is now in its way, and is not in `saved`, is set aside. */
export async function renewPlan(tools: Tools, plan: Plan, saved: State & { held: string[] }): Promise<Plan> {
  const { home, repository } = tools;
  const stored = new Set((await repository.entries(saved.tree, '-t')).map(({ path }) => path));
  for (const path of saved.held) stored.delete(path);
  const look = looker(home);
  const isUnsaved = (path: string): boolean => look(path)?.isDirectory() === false && !stored.has(path);
  const setAside = new Set([...plan.remove, ...plan.write, ...plan.write.flatMap(parentsOf)].filter(isUnsaved));
  for (const path of plan.write) {
    if (look(path)?.isDirectory() && !(await holdsOnly(home, path, stored))) setAside.add(path);
  }
  return { ...plan, setAside: [...setAside], suffix: `${KEPT_MARK}${Date.now()}` };
}

/** Takes back as much of a plan as was carried out, and touches no other path. */
export async function undoPlan(
  tools: Tools,
  plan: Plan,
  current: State & { held: string[] },
  before: State,
): Promise<void> {
  const touched = new Set([...plan.remove, ...plan.write, ...plan.permit.map(([path]) => path)]);
  // What was never set aside is still as it was.
  const look = looker(tools.home);
  const moved = plan.setAside.filter((path) => look(path + plan.suffix));
  for (const path of plan.setAside) if (!look(path + plan.suffix)) touched.delete(path);
  await applyPlan(tools, (await planRestore(tools, current, before, touched)).plan);
  for (const path of moved) await rename(join(tools.home, path + plan.suffix), join(tools.home, path));
}

export async function applyPlan({ home, scope, git }: Tools, plan: Plan): Promise<void> {
  let look = looker(home);
  for (const path of plan.setAside) {
    if (look(path) && !look(path + plan.suffix)) await rename(join(home, path), join(home, path + plan.suffix));
  }
  look = looker(home);
  for (const path of plan.remove) if (look(path)?.isDirectory() === false) await unlink(join(home, path));
  const needed = new Set(plan.write.flatMap(parentsOf));
  // Deepest first. A folder that still holds anything, a .git included, stays.
  for (const folder of [...new Set(plan.remove.flatMap(parentsOf))].sort((a, b) => b.length - a.length)) {
    if (needed.has(folder) || !look(folder)?.isDirectory() || !scope.some((root) => folder.startsWith(`${root}/`)))
      continue;
    await rmdir(join(home, folder)).catch((error: unknown) => {
      if (errorCode(error) !== 'ENOTEMPTY') throw error;
    });
  }
  await git.text(['read-tree', '--reset', plan.target.tree]);
  if (plan.write.length > 0)
    await git.text(['checkout-index', '-f', '-u', '-z', '--stdin'], { input: nulList(plan.write) });

  // An agent that runs as root must leave the files to the user whose folder they are in.
  look = looker(home);
  for (const path of process.getuid?.() === 0 ? [...plan.write, ...plan.permit.map(([path]) => path)] : []) {
    if (look(path)?.uid !== 0) continue;
    const owner = ['.', ...parentsOf(path)].map(look).findLast((folder) => folder?.uid);
    if (owner) await lchown(join(home, path), owner.uid, owner.gid);
  }
  for (const [path, mode] of plan.permit) {
    const there = look(path);
    if (there && !there.isSymbolicLink() && (there.mode & 0o7777) !== mode) await chmod(join(home, path), mode);
  }
}
