import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { PATIENCE_MS } from '../bench/waiting.ts';
import { endProcess } from '../e2e/support/hosts.ts';
import type { Orders } from './crowd-process.ts';

/** A flood grows with the fleet, so that a small run suits a small or busy machine. */
export const FLOOD_PER_PEER_S = 2;

export interface CrowdOptions {
  peers: number;
  /** How often each peer reports its motion. */
  motionHz: number;
  /** Where the hub listens. With 0 there is none, and the peers are shared among the routers in ZENOH_CONNECT. */
  port: number;
  /** Where the console listens, if it is to be flooded. */
  consolePort?: number;
  resumeKey: string;
}

export type Crowd = ReturnType<typeof startCrowd>;

/** Simulated peers in another process. Give it one order at a time. */
export function startCrowd(options: CrowdOptions, env = process.env) {
  const child = fork(join(import.meta.dirname, 'crowd-process.ts'), [JSON.stringify(options)], { env });
  return {
    pid: child.pid!,
    async order<Name extends keyof Orders>(name: Name, ...input: Parameters<Orders[Name]>) {
      child.send([name, input]);
      const [[answer]] = await once(child, 'message', { signal: AbortSignal.timeout(PATIENCE_MS) });
      return answer as Awaited<ReturnType<Orders[Name]>>;
    },
    close: () => endProcess(child, 'SIGKILL'),
  };
}
