/** Unmodified strands-robots peers on loopback, with their rate filters on. */
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { freePort } from '../src/demo/network.ts';
import { kill } from '../test-support/child.ts';
import { tlsVariables } from './certificates.ts';
import { upstreamPython, type UpstreamVersion } from './upstream.ts';

export type StubKind = 'arm' | 'nan-joint' | 'no-telemetry' | 'cannot-stop' | 'keeps-moving' | 'camera';

/** What the peer's own process says of itself. Times are Unix seconds. */
export interface PeerState {
  stops: number[];
  moving: boolean;
  locked: boolean;
  lockedAt: number;
  failedResumes: number;
  peers: string[];
}

/** From `at`, in milliseconds on the machine's monotonic clock, until the next change. */
export interface PeerChange {
  at: number;
  moving: boolean;
  locked: boolean;
}

export class RealPeer {
  readonly id: string;
  readonly process: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string>;
  readonly #auditDir: string;
  #queue: Promise<unknown>;
  #errors = '';

  /** `prefix` is put before the command, to run the peer on another host of a test network. */
  constructor(
    id: string,
    kind: StubKind,
    version: UpstreamVersion,
    variables: Record<string, string>,
    prefix: string[] = [],
  ) {
    const { python, env } = upstreamPython(version);
    this.id = id;
    this.#auditDir = variables.STRANDS_MESH_AUDIT_DIR!;
    const [program, ...words] = [...prefix, python, join(import.meta.dirname, 'peer.py'), id, kind];
    this.process = spawn(program, words, { env: { ...env, ...variables } });
    this.process.stderr.on('data', (chunk) => (this.#errors = (this.#errors + String(chunk)).slice(-4000)));
    this.#lines = createInterface({ input: this.process.stdout })[Symbol.asyncIterator]();
    this.#queue = this.#read();
  }

  call<Result>(name: string, input: object = {}): Promise<Result> {
    const result = this.#queue.then(() => {
      this.process.stdin.write(`${JSON.stringify([name, input])}\n`);
      return this.#read() as Promise<Result>;
    });
    this.#queue = result;
    return result;
  }

  state(): Promise<PeerState> {
    return this.call('state');
  }

  changes(): Promise<PeerChange[]> {
    return this.call('changes');
  }

  auditEvents(): string[] {
    const rows = readFileSync(join(this.#auditDir, 'mesh_audit.jsonl'), 'utf8').split('\n').slice(0, -1);
    return rows.map((row) => (JSON.parse(row) as { event: string }).event);
  }

  kill(): Promise<void> {
    return kill(this.process);
  }

  async #read(): Promise<unknown> {
    const line = await this.#lines.next();
    if (line.done) throw new Error(`${this.id} ended:\n${this.#errors}`);
    return JSON.parse(line.value);
  }
}

export interface FleetOptions {
  tls?: boolean;
  /** `hub` is upstream's default: the first process listens and the rest are its clients. In a `mesh` all are peers. */
  topology?: 'hub' | 'mesh';
  version?: UpstreamVersion;
  env?: Record<string, string>;
}

export class RealFleet {
  readonly folder = mkdtempSync(join(tmpdir(), 'allstop-fleet-'));
  readonly peers = new Map<string, RealPeer>();
  readonly options: FleetOptions;
  readonly #port: number;
  #hubId: string | undefined;

  static async create(options: FleetOptions = {}): Promise<RealFleet> {
    return new RealFleet(options, await freePort());
  }

  private constructor(options: FleetOptions, port: number) {
    this.options = options;
    this.#port = port;
  }

  /** The fleet's own variables, as a console on it would be given them. */
  variables(name = 'console'): Record<string, string> {
    const security = this.options.tls
      ? { ...tlsVariables(join(this.folder, 'tls'), name), STRANDS_MESH_ACCEPT_PERMISSIVE_ACL: '1' }
      : { STRANDS_MESH_LOCAL_DEV: '1' };
    return { ...security, STRANDS_MESH_NAMESPACE: `test-${this.#port}`, STRANDS_MESH_PORT: String(this.#port) };
  }

  async add(
    id: string,
    kind: StubKind = 'arm',
    changes: Pick<FleetOptions, 'version' | 'env'> = {},
  ): Promise<RealPeer> {
    const at = (port: number) => `${this.options.tls ? 'tls' : 'tcp'}/127.0.0.1:${port}`;
    const links: Record<string, string> =
      (this.#hubId ??= id) === id
        ? { ZENOH_LISTEN: at(this.#port) }
        : { ZENOH_LISTEN: at(0), ZENOH_CONNECT: at(this.#port) };
    const peer = new RealPeer(id, kind, changes.version ?? this.options.version ?? '0.5.3', {
      ...this.variables(id),
      ...(this.options.topology === 'hub' ? {} : links),
      STRANDS_MESH_AUDIT_DIR: join(this.folder, 'audit', id),
      ...this.options.env,
      ...changes.env,
    });
    this.peers.set(id, peer);
    await peer.state();
    return peer;
  }

  /** The first is up before the rest start, since they connect to it. */
  async addAll(kinds: Record<string, StubKind>): Promise<void> {
    const [first, ...rest] = Object.entries(kinds);
    await this.add(...first!);
    await Promise.all(rest.map(([id, kind]) => this.add(id, kind)));
  }

  peer(id: string): RealPeer {
    return this.peers.get(id)!;
  }

  states(except: string[] = []): Promise<PeerState[]> {
    return Promise.all([...this.peers.values()].filter(({ id }) => !except.includes(id)).map((peer) => peer.state()));
  }

  async work(): Promise<void> {
    await Promise.all([...this.peers.values()].map((peer) => peer.call('work')));
  }

  async close(): Promise<void> {
    await Promise.all([...this.peers.values()].map((peer) => peer.kill()));
    rmSync(this.folder, { recursive: true, force: true });
  }
}
