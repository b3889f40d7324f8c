/** The download cache. An entry appears whole or not at all, however many runs want it and whenever they are killed. */
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cachePath } from './locations.mjs';
import { say } from './shell.mjs';

/**
 * @param {string} folder
 * @param {string} pid
 * @returns {boolean}
 */
function claimIsLive(folder, pid) {
  try {
    // Process ids start again at boot, so an older claim may name a stranger.
    if (statSync(join(folder, pid)).mtimeMs < Date.now() - uptime() * 1000) return false;
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}

/**
 * Runs `work` in one process at a time. Each leaves a claim, then withdraws it if it sees another that is alive,
 * so a killed run leaves nothing that has to be cleared.
 * @param {string} folder holds the claims
 * @param {() => void | Promise<void>} work
 */
export async function exclusively(folder, work) {
  const self = String(process.pid);
  const claim = join(folder, self);
  mkdirSync(folder, { recursive: true });
  for (let attempt = 0; ; attempt++) {
    writeFileSync(claim, '');
    const rival = readdirSync(folder).find((pid) => pid !== self && claimIsLive(folder, pid));
    if (!rival) break;
    rmSync(claim);
    if (attempt === 5) say(`Waiting for process ${rival}, which is doing the same set-up.`);
    await sleep(50 + Math.random() * 200);
  }
  try {
    await work();
  } finally {
    rmSync(claim, { force: true });
  }
}

/**
 * Returns a cache entry's path, making the entry first if need be. Conda environments cannot be moved, so an entry is
 * filled where it will stay, and a link to it is the last thing made.
 * @param {string} name
 * @param {string} description
 * @param {(folder: string) => string | Promise<string>} fill makes `folder`, and returns the part of it to publish
 * @returns {Promise<string>}
 */
export async function cached(name, description, fill) {
  const link = cachePath(name);
  if (existsSync(link)) return link;
  await exclusively(cachePath('locks', name), async () => {
    if (existsSync(link)) return;
    say(`Installing ${description} (once).`);
    const folder = cachePath('store', name);
    rmSync(link, { force: true });
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(cachePath('store'), { recursive: true });
    symlinkSync(await fill(folder), link, 'junction');
  });
  return link;
}
