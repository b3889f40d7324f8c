/** For tests: messages as they come off the wire, and links on loopback. */
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { LinkEvents, Sample, WireId } from './link.ts';
import { decode, type Message } from './messages.ts';
import { canonicalJson } from './python-json.ts';
import { resolveSettings, type MeshSettings } from './settings.ts';
import { signerOf, type Signer } from './signing.ts';
import type { Environment } from '../shared/variables.ts';

export function sampleOf(key: string, body: object | string, wireId: WireId): Sample {
  return { key, payload: Buffer.from(typeof body === 'string' ? body : canonicalJson(body)), wireId };
}

export function messageOn(key: string, body: object | string, wireId: WireId): Message {
  const message = decode(sampleOf(key, body, wireId));
  if (typeof message === 'string') throw new Error(`The message was dropped: ${message}`);
  return message;
}

export function newSigner(): Signer {
  return signerOf(generateKeyPairSync('ed25519').privateKey);
}

export function settingsFrom(env: Environment): MeshSettings {
  const { settings, problems } = resolveSettings(env, null);
  if (!settings) throw new Error(problems.join(' '));
  return settings;
}

export function tempDir(): string {
  const dir = mkdtempSync(join(tmpdir(), 'allstop-mesh-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Rejects if the port is taken. With 0, finds one that is not. */
export async function vacantPort(wanted = 0): Promise<number> {
  const server = createServer().listen(wanted, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export class Heard implements LinkEvents {
  readonly samples: Sample[] = [];
  readonly connectivity: boolean[] = [];
  readonly faults: unknown[] = [];

  onSample(sample: Sample): void {
    this.samples.push(sample);
  }

  onConnectivity(up: boolean): void {
    this.connectivity.push(up);
  }

  onFault(error: unknown): void {
    this.faults.push(error);
  }

  find(text: string): Sample | undefined {
    return this.samples.find(({ payload }) => payload?.toString() === text);
  }
}
