/** One message, over real Zenoh, to a strands-robots peer and to ours, and what each made of it. */
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { ESTOP_KEY, RESUME_KEY } from '../src/mesh/keys.ts';
import { MeshPeer, peerSubscriptions } from '../src/mesh/mesh-peer.ts';
import { NativeLink } from '../src/mesh/native/native-link.ts';
import { Heard, newSigner, settingsFrom, tempDir, vacantPort } from '../src/mesh/test-support.ts';
import { zenohConfig } from '../src/mesh/zenoh-config.ts';
import { upstreamPython, type UpstreamVersion } from './upstream.ts';

export const CODE = 'example-override-code-01';
export const SIGNER = newSigner();
/** Two sessions that stamp their ids, and one that stamps none. */
export const SENDERS = ['first', 'second', 'unstamped'] as const;
export type Sender = (typeof SENDERS)[number];

export interface Sent {
  from: Sender;
  key: string;
  text: string;
}

export async function startRig(version: UpstreamVersion, variables: Record<string, string> = {}) {
  const [theirAddress, ourAddress] = [`tcp/127.0.0.1:${await vacantPort()}`, `tcp/127.0.0.1:${await vacantPort()}`];
  const fleet = {
    STRANDS_MESH_LOCAL_DEV: '1',
    STRANDS_MESH_SAFETY_RATE_HZ: '1000',
    STRANDS_MESH_OVERRIDE_CODE: CODE,
    STRANDS_MESH_RESUME_PUBLIC_KEY: SIGNER.publicKey,
    STRANDS_MESH_AUDIT_DIR: tempDir(),
    ...variables,
  };
  const dialling = zenohConfig(settingsFrom({ ...fleet, ZENOH_CONNECT: `${theirAddress},${ourAddress}` }));
  const reports = { theirs: [], ours: [] };

  const { python, env } = upstreamPython(version);
  const child = spawn(python, [join(import.meta.dirname, 'receiver.py'), JSON.stringify(dialling)], {
    env: { ...process.env, ...env, ...fleet, ZENOH_LISTEN: theirAddress },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  let log = '';
  child.stderr.on('data', (chunk) => (log = (log + chunk).slice(-2000)));
  createInterface(child.stdout).on('line', (line) => reports.theirs.push(JSON.parse(line)));

  const settings = settingsFrom({ ...fleet, ZENOH_LISTEN: ourAddress });
  const events = [];
  const heard = new Heard();
  const peer = new MeshPeer({
    id: 'arm-1',
    limits: settings.limits,
    authority: () =>
      version === '0.5.3'
        ? { scheme: 'signed-assertion', keys: settings.resumeKeys }
        : { scheme: 'override-code', code: CODE },
    publish: (_key, { type }) => events.push(type),
    perform: () => ({ result: {} }),
    onFault: (error) => heard.onFault(error),
  });
  heard.onSample = (sample) => {
    peer.receive(sample);
    reports.ours.push({ text: sample.payload.toString(), locked: peer.lockout !== null, events: events.splice(0) });
  };
  const open = (options) => {
    const link = new NativeLink(options, heard);
    onTestFinished(() => link.close());
    return link;
  };
  open({ config: zenohConfig(settings), subscriptions: peerSubscriptions('arm-1') });
  const sending = { config: dialling, subscriptions: [], polled: true };
  const links = { first: open(sending), second: open(sending) };

  const put = ({ from, key, text }: Sent) =>
    from === 'unstamped' ? child.stdin.write(`${JSON.stringify([key, text])}\n`) : links[from].put(key, text);
  const about = (side, texts) => reports[side].filter(({ text }) => texts.includes(text));
  const bothHave = (texts) => {
    expect(child.exitCode, log).toBeNull();
    return ['theirs', 'ours'].every((side) => about(side, texts).length >= texts.length);
  };

  for (const from of SENDERS) {
    for (const key of [ESTOP_KEY, RESUME_KEY]) {
      const text = JSON.stringify([from, key]);
      await expect.poll(() => (put({ from, key, text }), bothHave([text])), { timeout: 120_000 }).toBe(true);
    }
  }

  return {
    wireIdOf: (from: Sender): string | undefined => links[from]?.wireId,
    /** Sends the messages together. Each side's outcome is its lockout, then its events in alphabetical order. */
    async send(...messages: Sent[]): Promise<{ theirs: string; ours: string }> {
      // Clear of the peer's rate filter, and of the millisecond that the last message was dated in.
      await sleep(5);
      reports.theirs.length = reports.ours.length = 0;
      messages.forEach(put);
      const texts = messages.map(({ text }) => text);
      await expect.poll(() => bothHave(texts), { interval: 2 }).toBe(true);
      expect(heard.faults).toEqual([]);
      const outcome = (side) => {
        const seen = about(side, texts);
        return [seen.at(-1).locked ? 'locked' : 'free', ...seen.flatMap((report) => report.events).sort()].join(' ');
      };
      return { theirs: outcome('theirs'), ours: outcome('ours') };
    },
  };
}
