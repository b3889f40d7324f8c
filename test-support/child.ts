import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';

/** Ends a process as a crash would, and waits until it has gone. */
export async function kill(child: ChildProcess | undefined): Promise<void> {
  if (child?.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  child.kill('SIGKILL');
  await once(child, 'exit');
}
