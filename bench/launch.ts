/** Electron is started while the pointer clicks, over and over, where the stop button will be. */
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { endProcess, startElectron } from '../e2e/support/hosts.ts';
import { ROOT } from '../scripts/setup/shell.mjs';
import { openHands, openTap, SANDBOX_FLAGS, stopButtonAt } from './electron-hands.ts';
import { meshVariables, scratchFolder, withCleanUp } from './electron-rig.ts';
import type { Row } from './row.ts';
import { inTime } from './waiting.ts';

const CLICK_EVERY_MS = 10;

export function launchRows(scale: 'quick' | 'full'): Promise<Row[]> {
  return withCleanUp(async (defer) => {
    const electron = createRequire(import.meta.url)('electron') as string;
    const [tap, hands] = [await openTap(defer), openHands(defer)];
    const [dataDir, emptyDir, env] = [scratchFolder(defer), scratchFolder(defer), meshVariables(tap.port)];

    const first = await startElectron({ args: ['--data-dir', dataDir], env, log: () => undefined });
    hands(
      `mousemove ${await stopButtonAt(first.app!, first.page).finally(() => inTime('the console', endProcess(first.process)))}`,
    );

    async function time(args: string[], worked: (child: ChildProcess) => Promise<unknown>): Promise<number> {
      await sleep(500);
      const startedAt = performance.now();
      const child = spawn(electron, [...args, ...SANDBOX_FLAGS], { env, stdio: ['ignore', 'pipe', 'ignore'] });
      const clicking = setInterval(() => hands('mousedown 1 mouseup 1'), CLICK_EVERY_MS);
      try {
        await inTime('a click to take effect', worked(child));
        return performance.now() - startedAt;
      } finally {
        clearInterval(clicking);
        await inTime('Electron to close', endProcess(child), 20_000).finally(() => child.kill('SIGKILL'));
      }
    }

    const empty = [join(import.meta.dirname, 'electron-bare', 'empty.mjs'), `--user-data-dir=${emptyDir}`];
    const [oursMs, baselineMs]: [number[], number[]] = [[], []];
    for (let run = 0; run <= (scale === 'full' ? 20 : 7); run++) {
      // A stop that was still held would be sent again with no click.
      rmSync(join(dataDir, 'fleets'), { recursive: true, force: true });
      oursMs.push(await time([ROOT, '--data-dir', dataDir], () => tap.next()));
      baselineMs.push(await time(empty, (child) => once(child.stdout!, 'data')));
    }
    return [
      {
        work: 'Launch to a click on the stop button reaching a peer',
        baseline: 'launch to a click reaching an empty Electron window',
        target: 'within 1.5×',
        // The first of each fills the caches.
        oursMs: oursMs.slice(1),
        baselineMs: baselineMs.slice(1),
        met: (ours, baseline) => ours.median <= 1.5 * baseline.median,
      },
    ];
  });
}
