/** A cgroup (version 2) for each run, which holds its children however they detach themselves. */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../../shared/error-code.ts';

const MOUNTS = ['/sys/fs/cgroup', '/sys/fs/cgroup/unified'];

/** Moves the process into a new cgroup below the agent's own. Null where the system does not let us. */
export function enclose(pid: number, name: string): string | null {
  const mount = MOUNTS.find((path) => existsSync(join(path, 'cgroup.controllers')));
  const own = mount && /^0::(.*)$/m.exec(readFileSync('/proc/self/cgroup', 'utf8'))?.[1];
  if (!mount || !own) return null;
  const path = join(mount, own, name);
  try {
    mkdirSync(path);
    writeFileSync(join(path, 'cgroup.procs'), String(pid));
    return path;
  } catch {
    removeCgroup(path);
    return null;
  }
}

/** The cgroup and any that the run has made inside it, innermost first. */
function foldersOf(path: string): string[] {
  const inner = readdirSync(path, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return [...inner.flatMap((entry) => foldersOf(join(path, entry.name))), path];
}

export function pidsIn(path: string): number[] {
  try {
    const lists = foldersOf(path).map((folder) => readFileSync(join(folder, 'cgroup.procs'), 'utf8'));
    return lists.flatMap((list) => list.split('\n').filter(Boolean).map(Number));
  } catch (error) {
    if (!['ENOENT', 'ENODEV'].includes(errorCode(error))) throw error;
    return existsSync(path) ? pidsIn(path) : [];
  }
}

/** Kills all at once, which no rate of forking outruns. Kernels before 5.14 lack it and rely on the signals alone. */
export function killCgroup(path: string): void {
  try {
    writeFileSync(join(path, 'cgroup.kill'), '1', { flag: 'r+' });
  } catch {
    // The signals go as well, and the next census shows whether they were enough.
  }
}

export function removeCgroup(path: string): void {
  try {
    for (const folder of foldersOf(path)) rmdirSync(folder);
  } catch {
    // An empty cgroup that is left behind harms nothing.
  }
}
