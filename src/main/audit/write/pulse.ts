/** A console that is killed cannot say so. A file that it keeps touching tells afterwards when it was. */
import { existsSync } from 'node:fs';
import { readdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { errorCode } from '../../../shared/error-code.ts';
import { writePrivateFile } from '../../keys/files.ts';
import { toEntry, type Entry } from '../entry.ts';

/** After a reboot another program may have the dead console's process id. */
const ABANDONED_MS = 600_000;

export class Pulse {
  readonly #folder: string;
  #path: string | null = null;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Takes the id of the console in this process, if one is listening. */
  async beat(consoleId: string | null, now: number): Promise<void> {
    const path = consoleId === null ? null : join(this.#folder, `${process.pid}+${encodeURIComponent(consoleId)}+`);
    if (this.#path !== null && this.#path !== path) await rm(this.#path, { force: true });
    this.#path = path;
    if (path === null) return;
    if (!existsSync(path)) await writePrivateFile(path, '');
    await utimes(path, new Date(now), new Date(now));
  }

  /** Records the end of each console that died without closing. */
  async bury(append: (entries: Entry[]) => Promise<unknown>): Promise<void> {
    if (!existsSync(this.#folder)) return;
    for (const name of await readdir(this.#folder)) {
      const [, pid, id] = /^(\d+)\+(.+)\+$/.exec(name) ?? [];
      const path = join(this.#folder, name);
      const at = (await stat(path).catch(() => undefined))?.mtimeMs;
      if (id === undefined || at === undefined || path === this.#path) continue;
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
