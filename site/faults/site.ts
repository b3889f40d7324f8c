/** A small site as docs/sites.md sets one up: routers, strands-robots peers and a console, each on its own host. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RealPeer, type PeerChange } from '../../interop/fleet.ts';
import { QUICK_REDIAL } from '../../src/main/site/member-files.ts';
import { TestAuthority } from '../../src/mesh/test-certificates.ts';
import { Router, SHIPPED_CONFIGS } from '../router.ts';
import { ConsoleProcess, libfaketime } from './console-process.ts';
import { FLOATING_ADDRESS, Network, type Host } from './network.ts';
import { now, until } from './time.ts';

export interface SiteOptions {
  routers: 1 | 2;
  /** False leaves the robots' endpoints and every host's TCP as they come. */
  tuned: boolean;
}

export class Robot {
  readonly host: Host;
  /** What its processes have said of themselves, oldest first. */
  readonly #past: PeerChange[] = [];
  readonly #variables: Record<string, string>;
  #peer: RealPeer | null = null;

  constructor(host: Host, variables: Record<string, string>) {
    this.host = host;
    this.#variables = variables;
  }

  get id(): string {
    return this.host.name;
  }

  /** It comes up unlocked and moving. */
  async start(): Promise<void> {
    const variables = { PATH: process.env.PATH!, ...this.#variables };
    this.#peer = new RealPeer(this.id, 'arm', '0.5.3', variables, this.host.namespace.prefix);
    await this.#peer.state();
  }

  async work(): Promise<void> {
    await this.#peer!.call('work');
  }

  async changes(): Promise<PeerChange[]> {
    return [...this.#past, ...((await this.#peer?.changes()) ?? [])];
  }

  async isSafe(): Promise<boolean> {
    const { moving, locked } = await this.#peer!.state();
    return locked && !moving;
  }

  async kill(): Promise<void> {
    const peer = this.#peer;
    this.#peer = null;
    // One that has crashed has nothing more to say, and whoever asks after it finds that out.
    this.#past.push(...((await peer?.changes().catch(() => [])) ?? []));
    await peer?.kill();
  }
}

export class Site {
  readonly network: Network;
  /** The first holds the floating address, which is the one that robots dial. */
  readonly routers: { host: Host; process: Router }[] = [];
  readonly robots: Robot[] = [];
  console!: ConsoleProcess;
  consoleHost!: Host;
  readonly #options: SiteOptions;
  readonly #authority: TestAuthority;

  static async start(options: SiteOptions): Promise<Site> {
    const site = new Site(await Network.create(), options);
    try {
      await site.#build();
    } catch (error) {
      await site.close();
      throw error;
    }
    return site;
  }

  private constructor(network: Network, options: SiteOptions) {
    this.network = network;
    this.#options = options;
    this.#authority = backdated(() => new TestAuthority(network.folder));
  }

  /** Waits until the console, in a frame newer than this call, shows every robot in this way. */
  async untilShown(motion: 'moving' | 'still'): Promise<void> {
    const since = now();
    await until(`the console to show every robot live and ${motion}`, () => {
      const { at, rows } = this.console.shown;
      const matching = rows.filter((row) => row.liveness === 'live' && row.motion === motion);
      return at > since && matching.length === this.robots.length;
    });
  }

  /** Waits until the console has a connection to every router, and they to each other, by their own hosts' account. */
  async untilLinked(): Promise<void> {
    const hosts = [this.consoleHost, ...this.routers.map(({ host }) => host)];
    for (const { host } of this.routers) {
      await until(`everyone to reach ${host.name}`, async () => {
        const sockets = await host.namespace.shell('ss --no-header --numeric --tcp state established');
        const remotes = new Set(sockets.match(/[\d.]+(?=:\d+\s*$)/gm));
        return hosts.every((other) => other === host || remotes.has(other.address));
      });
    }
    // Routes are worked out a moment after the links are there.
    await sleep(1000);
  }

  async close(): Promise<void> {
    const processes = [...this.routers.map((router) => router.process), ...this.robots];
    await Promise.all([this.console?.kill(), ...processes.map((member) => member.kill())]);
    await this.network.close();
  }

  async #build(): Promise<void> {
    const { folder } = this.network;
    const endpoints: string[] = [];
    for (const name of ['router-a', 'router-b'].slice(0, this.#options.routers)) {
      const host = await this.#addHost(name);
      const process = await Router.start({
        folder: join(folder, name),
        tls: this.#certificate(host),
        partner: endpoints[0],
        prefix: host.namespace.prefix,
      });
      this.routers.push({ host, process });
      endpoints.push(`tls/${host.address}:7447`);
    }
    await this.network.float(this.routers[0]!.host);
    await this.network.passOnlyThrough(this.routers.map(({ host }) => host));
    const joining = (host: Host, through: string[]): Record<string, string> => ({
      ...this.#certificate(host),
      STRANDS_MESH_ACCEPT_PERMISSIVE_ACL: '1',
      ZENOH_CONNECT: through.join(),
    });

    this.consoleHost = await this.#addHost('console');
    const variables = { ...joining(this.consoleHost, endpoints), ALLSTOP_ROUTERS: '1' };
    this.console = new ConsoleProcess(join(folder, 'data'), variables, this.consoleHost.namespace.prefix);
    await this.console.start();
    const { resumePublicKey } = await this.console.do('settings');

    for (const name of ['arm-1', 'arm-2', 'arm-3']) {
      const host = await this.#addHost(name);
      const robot = new Robot(host, {
        ...joining(host, [`tls/${FLOATING_ADDRESS}:7447${this.#options.tuned ? QUICK_REDIAL : ''}`]),
        STRANDS_MESH_AUDIT_DIR: join(folder, 'audit', name),
        STRANDS_MESH_RESUME_PUBLIC_KEY: resumePublicKey!,
      });
      this.robots.push(robot);
    }
    await Promise.all(this.robots.map((robot) => robot.start()));
    await this.untilLinked();
  }

  async #addHost(name: string): Promise<Host> {
    const host = await this.network.addHost(name);
    const settings = readFileSync(join(SHIPPED_CONFIGS, 'sysctl.conf'), 'utf8');
    // These belong to the namespace. One that this kernel does not have is passed over, as it is at boot.
    for (const [, key = '', value] of this.#options.tuned ? settings.matchAll(/^-?(net\.ipv4\.\w+) = (\d+)$/gm) : []) {
      const path = `/proc/sys/${key.replaceAll('.', '/')}`;
      await host.namespace.shell(`[ ! -e ${path} ] || echo ${value} > ${path}`);
    }
    return host;
  }

  #certificate({ name, address }: Host): Record<string, string> {
    return backdated(() => this.#authority.issue(name, { hosts: `IP:${address},IP:${FLOATING_ADDRESS}` }));
  }
}

/** Has openssl work a day ago. To a clock that is set back an hour, a certificate made just now is not valid yet. */
function backdated<Result>(issue: () => Result): Result {
  const { env } = process;
  process.env = { ...env, LD_PRELOAD: libfaketime(), FAKETIME: '-1d' };
  try {
    return issue();
  } finally {
    process.env = env;
  }
}
