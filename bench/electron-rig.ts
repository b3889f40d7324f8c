/** The built console in its real window, on a data folder and a loopback fleet of its own. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { endProcess, startElectron } from '../e2e/support/hosts.ts';
import { startCrowd } from '../soak/crowd.ts';
import { DEMO_NAMESPACE, freePort } from '../src/demo/network.ts';
import { openKeyStore } from '../src/main/keys/open-key-store.ts';
import { storedSigner } from '../src/main/operator/stored-keys.ts';
import type { ActionInput, ActionName, ActionResults, PreloadBridge, Reply } from '../src/shared/contract.ts';
import type { Summary } from '../src/shared/view.ts';
import { inTime, waitFor } from './waiting.ts';

declare const window: { allstop: PreloadBridge; latest: string; unfollow: () => void };

/** A smaller one serves for profiling on a busy machine. */
export const LARGE_FLEET = Number(process.env.ALLSTOP_BENCH_PEERS ?? 1000);

/** Takes what must be done at the end. The last that it is given is done first. */
export type Defer = (cleanUp: () => unknown) => void;

export async function withCleanUp<Result>(work: (defer: Defer) => Promise<Result>): Promise<Result> {
  const steps: (() => unknown)[] = [];
  try {
    return await work((step) => void steps.unshift(step));
  } finally {
    for (const step of steps) await inTime('a clean-up', Promise.try(step)).catch(console.error);
  }
}

export function scratchFolder(defer: Defer): string {
  const dir = mkdtempSync(join(tmpdir(), 'allstop-bench-'));
  defer(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

export const loopback = (port: number): string => `tcp/127.0.0.1:${port}`;

export function meshVariables(...ports: number[]): Record<string, string> {
  const mesh = { STRANDS_MESH_LOCAL_DEV: '1', STRANDS_MESH_NAMESPACE: DEMO_NAMESPACE };
  return { ...process.env, ...mesh, ZENOH_CONNECT: ports.map(loopback).join() };
}

export interface RigOptions {
  peers: number;
  motionHz: number;
  /** Other ports for the console to connect to. */
  taps?: number[];
  /** Fills the data folder before the console opens it. */
  prepare?: (dataDir: string) => Promise<void>;
}

export type Rig = Awaited<ReturnType<typeof openRig>>;

/** Resolves once the screen shows every peer as live. */
export async function openRig(defer: Defer, { peers, motionHz, taps = [], prepare }: RigOptions) {
  const dataDir = scratchFolder(defer);
  const resumeKey = (await storedSigner(openKeyStore(dataDir, process.env))).publicKey;
  await prepare?.(dataDir);
  const [port, consolePort] = [await freePort(), await freePort()];
  const crowd = startCrowd({ peers, motionHz, port, consolePort, resumeKey });
  defer(crowd.close);
  await crowd.order('truth');

  const env = { ...meshVariables(port, ...taps), STRANDS_MESH_RESUME_PUBLIC_KEY: resumeKey };
  const host = await startElectron({
    args: ['--data-dir', dataDir],
    env: { ...env, ZENOH_LISTEN: loopback(consolePort) },
    // Chromium's own complaints about a desktop with no bus or GPU begin with its process id.
    log: (text) =>
      void (
        /libnotify|ALSA lib|snd_|cannot find card|Unknown PCM|error evaluating|Evaluate error|^(\[\d+:|\s*$|Debugger|For help|Waiting for the debugger)/.test(
          text,
        ) || console.error(text)
      ),
  });
  const close = () =>
    inTime('the console to close', endProcess(host.process), 20_000).finally(() => host.process.kill('SIGKILL'));
  defer(close);
  const { page } = host;
  const follow = (): Promise<void> =>
    page.evaluate(() => void (window.unfollow = window.allstop.subscribe((json) => (window.latest = json))));
  /** Each subscriber costs the page a copy of every update, so ours is taken away while the page is measured. */
  async function unobserved<Result>(work: () => Promise<Result>): Promise<Result> {
    await page.evaluate(() => window.unfollow());
    return work().finally(follow);
  }
  await follow();

  const summary = (): Promise<Summary> =>
    inTime(
      'the screen',
      page.evaluate(() => window.latest && JSON.parse(window.latest).summary),
    );
  async function until(what: string, holds: (shown: Summary) => boolean): Promise<void> {
    let shown: Summary | undefined;
    await waitFor(what, async () => Boolean((shown = await summary()) && holds(shown)), 100).catch((error: Error) => {
      const state = [`${shown?.peers.live} peers live`, shown?.stop?.headline, shown?.resumeBlocked];
      throw new Error(`${error.message} (${state.filter(Boolean).join('; ')})`, { cause: error });
    });
  }
  async function act<Name extends ActionName>(name: Name, input?: ActionInput<Name>): Promise<ActionResults[Name]> {
    const call = ([action, given]) => window.allstop[action](given);
    const reply = (await inTime(name, page.evaluate(call, [name, input]))) as Reply<ActionResults[Name]>;
    if (!reply.ok) throw new Error(`${name}: ${reply.error}`);
    return reply.value;
  }
  await until('the peers', (shown) => shown.peers.live === peers);
  return {
    app: host.app!,
    page,
    pid: host.process.pid!,
    dataDir,
    env,
    resumeKey,
    crowd,
    summary,
    until,
    unobserved,
    act,
    close,
  };
}
