/** A console, a simulated fleet and one real agent with a real run. */
import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openRig, scratchFolder, type Defer } from '../bench/electron-rig.ts';
import { waitFor } from '../bench/waiting.ts';
import { ALLSTOP, endProcess } from '../e2e/support/hosts.ts';
import { usage, type Usage } from './usage.ts';

const AGENT = 'soak-agent';

export type Site = Awaited<ReturnType<typeof openSite>>;
export type Costs = Record<'console' | 'agent', Usage>;

/** `simulated` peers, and the agent as one more. */
export async function openSite(defer: Defer, simulated: number, motionHz: number) {
  const rig = await openRig(defer, { peers: simulated, motionHz });
  const dir = scratchFolder(defer);
  const home = join(dir, 'home');
  mkdirSync(home);
  writeFileSync(join(home, 'notes.md'), 'State to keep versions of.\n');
  const flags = {
    'data-dir': join(dir, 'data'),
    sessions: join(dir, 'sessions'),
    home,
    id: AGENT,
    owner: rig.resumeKey,
  };
  const words = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  const agent = spawn(process.execPath, [ALLSTOP, 'agent', ...words, '--', 'sleep', '3600'], {
    env: rig.env,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  defer(() => endProcess(agent));
  await rig.until('the agent', ({ peers }) => peers.live === simulated + 1);
  let runPid: number | null = null;

  return {
    ...rig,
    simulated,
    costs: (): Costs => ({ console: usage(rig.pid), agent: usage(agent.pid!) }),
    async startRun(): Promise<void> {
      await waitFor(
        "the agent's run to start",
        async () => {
          const outcome = await rig.act('startRun', { peer: AGENT, args: { reason: 'Next round' } });
          if (outcome.ok) runPid = outcome.value.pid;
          return outcome.ok;
        },
        500,
      );
    },
    isRunAlive: (): boolean => runPid !== null && existsSync(`/proc/${runPid}`),
  };
}
