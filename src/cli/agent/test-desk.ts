/** For tests and benchmarks: the console's side of recovery on a loopback mesh, and agents to go with it. */
import { spawn, type ChildProcess } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { freePort } from '../../demo/network.ts';
import type { NewRecord } from '../../main/audit/recorder.ts';
import { Recovery } from '../../main/recovery/recovery.ts';
import type { Link, Sample } from '../../mesh/link.ts';
import { resolveSettings, type MeshSettings } from '../../mesh/settings.ts';
import { signerOf, type Signer } from '../../mesh/signing.ts';
import type { Environment } from '../../shared/variables.ts';
import { WITNESS_SUBSCRIPTION } from '../../mesh/witness/desk.ts';
import { openLink } from '../../mesh/open-link.ts';

export const CLI = fileURLToPath(new URL('../main.ts', import.meta.url));

export const newSigner = (): Signer => signerOf(generateKeyPairSync('ed25519').privateKey);

export const freeEndpoint = async (): Promise<string> => `tcp/127.0.0.1:${await freePort()}`;

export function settingsFrom(env: Environment): MeshSettings {
  const { settings, problems } = resolveSettings(env, null);
  if (!settings) throw new Error(problems.join(' '));
  return settings;
}

export class Desk {
  signer = newSigner();
  readonly records: NewRecord[] = [];
  readonly alarms: string[] = [];
  readonly faults: unknown[] = [];
  readonly sent: { key: string; payload: string }[] = [];
  readonly heard: Sample[] = [];
  /** Says which messages the network loses, in either direction. */
  loses: (key: string) => boolean = () => false;
  /** What an agent needs in order to join. */
  readonly env: Environment;
  readonly recovery: Recovery;
  readonly link: Link;

  constructor(dir: string, endpoint: string) {
    const record = (entry: NewRecord): void => void this.records.push(entry);
    const onFault = (error: unknown): void => void this.faults.push(error);
    const mesh = { PATH: process.env.PATH, STRANDS_MESH_LOCAL_DEV: '1' };
    this.env = { ...process.env, ...mesh, ZENOH_CONNECT: endpoint };
    this.recovery = new Recovery({
      dir,
      operator: 'day-shift',
      history: {
        record,
        recordDurably: (entry) => Promise.resolve(entry).then(record),
        recordSample: (_, entry) => record(entry),
      },
      signer: () => Promise.resolve(this.signer),
      put: (key, payload) => {
        // Challenges come and go by themselves, and are no part of what a test asks.
        const isChallenge = payload.startsWith('{"challenge"');
        if (!isChallenge) this.sent.push({ key, payload });
        if (isChallenge || !this.loses(key)) this.link.put(key, payload, 'bulk');
      },
      onKeyChanged: (peer) => void this.alarms.push(peer),
      onFault,
    });
    const fleet = { key: 'strands/**', delivery: 'lossless' } as const;
    this.link = openLink(
      settingsFrom({ ...mesh, ZENOH_LISTEN: endpoint }),
      [...this.recovery.subscriptions, fleet, WITNESS_SUBSCRIPTION],
      {
        onSample: (sample) => {
          this.heard.push(sample);
          if (!this.loses(sample.key)) this.recovery.receive(sample);
        },
        onConnectivity: () => undefined,
        onFault,
      },
    );
  }

  close(): Promise<void> {
    this.recovery.close();
    return this.link.close();
  }
}

export interface AgentProcess {
  child: ChildProcess;
  printed: () => string;
  end: (signal?: NodeJS.Signals) => Promise<number | null>;
}

/** `allstop agent ARGS`, from the source and in a process group of its own. */
export function spawnAgent(args: string[], env: Environment): AgentProcess {
  const child = spawn(process.execPath, [CLI, 'agent', ...args], {
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const exited = once(child, 'exit');
  let printed = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk: Buffer) => (printed += chunk.toString()));
  return {
    child,
    printed: () => printed,
    async end(signal = 'SIGTERM') {
      child.kill(signal);
      await exited;
      return child.exitCode;
    },
  };
}
