/** Keeps in touch with the process that starts the console again if it crashes or freezes. */
import { spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import { app } from 'electron';
import type { ConsoleService } from '../../shared/contract.ts';
import { LIFELINE, SUPERVISOR } from '../../shared/transport.ts';
import { printFault } from '../diagnostics/log.ts';
import { appCommand, appResources } from '../installation.ts';

/** Started from the desktop, the installed app has no such parent. So it leaves a guard holding a pipe. */
function postGuard(resources: string, dataDir: string): Writable {
  const [node, script] = appCommand(resources, 'guard.worker');
  const guard = spawn(node, [script, dataDir, String(process.pid)], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    windowsHide: true,
  });
  guard.on('error', printFault).stdin.on('error', printFault);
  return guard.stdin;
}

export function holdLifeline(service: ConsoleService, dataDir: string): void {
  const resources = appResources();
  const pipe = process.env[SUPERVISOR] ? process.stdout : resources && postGuard(resources, dataDir);
  if (!pipe) return;
  const say = (line: string): void => {
    if (pipe.writable) pipe.write(`${line}\n`);
  };
  let alive = '';
  service.subscribe(({ summary }) => {
    const line = LIFELINE.alive + (summary.fleetId ?? LIFELINE.demo);
    if (line !== alive) say((alive = line));
  });
  setInterval(() => say(alive), LIFELINE.beatMs);
  app.once('will-quit', () => say(LIFELINE.quitting));
}
