/** What an agent is started with, and the checks made before it joins the mesh. */
import { createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { isPeerId } from '../mesh/keys.ts';
import type { Link, LinkEvents, Subscription } from '../mesh/link.ts';
import type { MeshSettings } from '../mesh/settings.ts';
import { signerOf, type Signer } from '../mesh/signing.ts';
import type { Environment } from '../shared/variables.ts';
import { agentIdSchema } from '../shared/recovery.ts';
import { Refusal } from '../shared/refusal.ts';
import type { AccessList } from './access.ts';
import { makePrivateFolder, StateFile } from './state-files.ts';
import { isWithin } from './versions/scope.ts';
import type { Versions } from './versions/versions.ts';

export const DEFAULT_GRACE_MS = 2000;
/** A console stops a newcomer as soon as it hears its presence. This leaves room for lost messages and rate filters. */
export const DEFAULT_LISTEN_MS = 2500;

export interface AgentOptions {
  id: string;
  home: string;
  /** Private to the agent: its key, lockout, proof of the run, versions and record. */
  stateDir: string;
  settings: MeshSettings;
  env: Environment;
  /** Empty for an agent that stands beside a peer which runs itself. */
  command: string[];
  access?: AccessList;
  statePaths?: string[];
  /** Where the sessions to rewind are kept. By default, where zero keeps its own. */
  sessionsDir?: string;
  task?: string;
  runAs?: string;
  tmuxSocket?: string;
  graceMs?: number;
  intervalMs?: number;
  /** Launch even a run that was stopped from the mesh. A lockout still prevents it. */
  startAgain?: boolean;
  /** How long to listen for a held stop before the first launch. 0 launches at once, link or no link. */
  listenMs?: number;
  /** Lays down a history before the first round, as the demo does. */
  seed?: (versions: Versions) => Promise<void>;
  connect?: (subscriptions: Subscription[], events: LinkEvents) => Link;
  onFault: (error: unknown) => void;
}

export function agentStateDir(dataDir: string, id: string): string {
  const checked = agentIdSchema.safeParse(id);
  if (!checked.success) throw new Refusal(checked.error.issues[0]?.message);
  if (!isPeerId(id)) throw new Refusal('The mesh keeps that id for itself. Choose another.');
  return join(dataDir, 'agents', id);
}

/** Where a path would really be, though its last parts may not exist yet. */
function realLocation(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realLocation(dirname(path)), basename(path));
}

/** Returns the real paths of both folders, having made the private one. */
export function prepareFolders(options: Pick<AgentOptions, 'home' | 'stateDir'>): { home: string; stateDir: string } {
  if (process.platform !== 'linux') {
    throw new Refusal('The agent runs only on Linux, where it can prove which processes are its own.');
  }
  if (!statSync(options.home, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Refusal(`The home ${options.home} is not a folder.`);
  }
  const home = realpathSync(options.home);
  const stateDir = realLocation(resolve(options.stateDir));
  if (isWithin(home, stateDir) || isWithin(stateDir, home)) {
    throw new Refusal(`The agent's own folder ${stateDir} must lie apart from the home. Give another --data-dir.`);
  }
  makePrivateFolder(stateDir);
  return { home, stateDir };
}

/** The key that signs the agent's status and replies. Consoles remember it. */
export function agentSigner(stateDir: string): Signer {
  const file = new StateFile(join(stateDir, 'key.json'), z.object({ pem: z.string() }));
  const kept = file.read();
  if (kept === 'unusable')
    throw new Refusal(`${file.path} is damaged. Delete it, then trust the new key in a console.`);
  if (kept !== 'missing') return signerOf(createPrivateKey(kept.pem));
  const { privateKey } = generateKeyPairSync('ed25519');
  file.write({ pem: String(privateKey.export({ format: 'pem', type: 'pkcs8' })) });
  return signerOf(privateKey);
}
