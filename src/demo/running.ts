/** Lets the command line find the demo that a console or `allstop demo` is running on the same data folder. */
import { join } from 'node:path';
import { z } from 'zod';
import { readJsonFile } from '../main/json-file.ts';

export const runningDemoPath = (demoDir: string): string => join(demoDir, 'running.json');

export function runningDemoPort(demoDir: string): number | null {
  try {
    const running = readJsonFile(runningDemoPath(demoDir), z.object({ pid: z.int().positive(), port: z.int() }));
    if (!running || running.pid === process.pid) return null;
    // Signal 0 sends nothing, and throws if the process is gone.
    process.kill(running.pid, 0);
    return running.port;
  } catch {
    return null;
  }
}
