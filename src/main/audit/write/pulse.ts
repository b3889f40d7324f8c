/** A console that is killed or suspended cannot say so. A file that it keeps touching tells afterwards when it was. */
import { existsSync } from 'node:fs';
import { readdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { errorCode, writePrivateFile } from '../../keys/files.ts';
import { toEntry, type Entry } from '../entry.ts';

const SUSPENDED_MS = 30_000;
/** After a reboot another program may have the dead console's process id. */
const ABANDONED_MS = 600_000;

export class Pulse {
  readonly #folder: string;
  #last: { path: string; at: number } | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Takes the id of the console in this process, if one is listening. Returns the record of a pause, if any. */
  async beat(consoleId: string | null, now: number): Promise<Entry[]> {
    const last = this.#last;
    const path = consoleId === null ? null : join(this.#folder, `${process.pid}+${encodeURIComponent(consoleId)}+`);
    if (last && last.path !== path) await rm(last.path, { force: true });
    this.#last = path === null ? undefined : { path, at: now };
    if (path === null) return [];
    if (!existsSync(path)) await writePrivateFile(path, '');
    await utimes(path, new Date(now), new Date(now));
    if (last?.path !== path || now - last.at < SUSPENDED_MS) return [];
    const summary = `The console did not run for ${Math.round((now - last.at) / 1000)} s, as when the computer sleeps`;
    return [
      toEntry({ kind: 'console.paused', severity: 'warning', summary, at: last.at, detail: { consoleId, until: now } }),
    ];
  }

  /** Records the end of each console that died without closing. */
  async bury(append: (entries: Entry[]) => Promise<unknown>): Promise<void> {
    if (!existsSync(this.#folder)) return;
    for (const name of await readdir(this.#folder)) {
      const [, pid, id] = /^(\d+)\+(.+)\+$/.exec(name) ?? [];
      const path = join(this.#folder, name);
      const at = (await stat(path).catch(() => undefined))?.mtimeMs;
      if (id === undefined || at === undefined || path === this.#last?.path) continue;
      if (isRunning(Number(pid)) && Date.now() - at < ABANDONED_MS) continue;
      const summary = 'The console ended without closing; this is when it was last known to run';
      const detail = { consoleId: decodeURIComponent(id) };
      await append([toEntry({ kind: 'console.died', severity: 'warning', summary, at, detail }, `died:${name}`)]);
      await rm(path, { force: true });
    }
  }
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}
