/**
 * Hosts on a switch, each a network namespace of this run's own, and the ways in which their links fail. No namespace
 * has a name or a way out: each lasts as long as the processes in it, and they die with this one, however it ends.
 */
import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { until } from './time.ts';

/** Reserved for documentation, so it is nobody's. */
const SUBNET = '192.0.2';
/** No host's own. It is held by one at a time, as VRRP would arrange. */
export const FLOATING_ADDRESS = `${SUBNET}.100`;
const DIE_WITH_PARENT = ['setpriv', '--pdeathsig', 'KILL'];
const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;

export class Namespace {
  /** Words that run a command in this namespace, until this process ends. */
  readonly prefix: string[];
  readonly holder: ChildProcess;

  /** `cleanUp` is a shell command for when this process has gone. */
  static async create(cleanUp = ':', folder = ''): Promise<Namespace> {
    const words = ['--net', 'sh', '-c', `echo; cat; ${cleanUp}`, folder];
    // In a session of its own, so that it outlives a Ctrl-C for long enough to clean up.
    const holder = spawn('unshare', words, { stdio: ['pipe', 'pipe', 'inherit'], detached: true });
    await Promise.race([once(holder.stdout, 'data'), once(holder, 'exit')]);
    if (holder.exitCode !== null) throw new Error('The fault runs make network namespaces, which takes root.');
    return new Namespace(holder);
  }

  private constructor(holder: ChildProcess) {
    this.holder = holder;
    this.prefix = [...DIE_WITH_PARENT, 'nsenter', `--net=/proc/${holder.pid}/ns/net`, '--'];
  }

  async shell(script: string): Promise<string> {
    const [program, ...words] = [...this.prefix, 'sh', '-ec', script];
    return (await promisify(execFile)(program, words, { env: { PATH } })).stdout;
  }

  spawn(...command: string[]): ChildProcess {
    const [program, ...words] = [...this.prefix, ...command];
    return spawn(program!, words, { stdio: ['pipe', 'ignore', 'ignore'], env: { PATH } });
  }

  async close(): Promise<void> {
    this.holder.stdin?.end();
    if (this.holder.exitCode === null) await once(this.holder, 'exit');
  }
}

export interface Host {
  name: string;
  address: string;
  /** Its port on the switch. */
  port: string;
  namespace: Namespace;
}

/** Packets that vanish at the switch with no word to either end. Leaving out `from` or `to` means every host. */
export interface Loss {
  from?: Host;
  to?: Host;
  percent?: number;
}

export function bothWays(host: Host, percent?: number): Loss[] {
  return [
    { from: host, percent },
    { to: host, percent },
  ];
}

export class Network {
  /** Removed with the network. */
  readonly folder: string;
  readonly #switch: Namespace;
  readonly #hosts: Host[] = [];
  #holder: Host | undefined;

  static async create(): Promise<Network> {
    const folder = mkdtempSync(join(tmpdir(), 'allstop-faults-'));
    // Processes that are being killed may still be writing there.
    const namespace = await Namespace.create('rm -rf "$0" 2>/dev/null || { sleep 1; rm -rf "$0"; }', folder);
    await namespace.shell(`ip link add switch up type bridge
      nft 'add table bridge faults; add chain bridge faults lose { type filter hook forward priority 0; }'`);
    return new Network(folder, namespace);
  }

  private constructor(folder: string, namespace: Namespace) {
    this.folder = folder;
    this.#switch = namespace;
  }

  /** One at a time. Its only link has IPv4 alone, so that there is no way round a fault. */
  async addHost(name: string): Promise<Host> {
    const number = this.#hosts.length + 1;
    const host = { name, address: `${SUBNET}.${number}`, port: `port${number}`, namespace: await Namespace.create() };
    this.#hosts.push(host);
    await this.#switch.shell(`ip link add ${host.port} type veth peer name eth0 netns ${host.namespace.holder.pid}
      ip link set ${host.port} master switch addrgenmode none up`);
    // One packet at a time, as on a real wire, so that a loss takes one packet and not a whole burst.
    await host.namespace.shell(`ip link set lo up; ip link set eth0 addrgenmode none gso_max_segs 1
      ip address add ${host.address}/24 dev eth0; ip link set eth0 up`);
    return host;
  }

  /** Gives the floating address to this host. The others forget who had it, as its announcement would make them. */
  async float(holder: Host): Promise<void> {
    await this.#holder?.namespace.shell(`ip address delete ${FLOATING_ADDRESS}/32 dev eth0`);
    this.#holder = holder;
    await holder.namespace.shell(`ip address add ${FLOATING_ADDRESS}/32 dev eth0`);
    await Promise.all(this.#hosts.map(({ namespace }) => namespace.shell(`ip neighbour flush to ${FLOATING_ADDRESS}`)));
  }

  /** From now on, only packets to or from one of these hosts pass, as where each cell has a network of its own. */
  async passOnlyThrough(hosts: Host[]): Promise<void> {
    const set = `{ ${[FLOATING_ADDRESS, ...hosts.map(({ address }) => address)].join(', ')} }`;
    await this.#switch.shell(`nft 'add chain bridge faults wall { type filter hook forward priority 1; }
      add rule bridge faults wall ip saddr != ${set} ip daddr != ${set} drop'`);
  }

  /** Replaces the losses in force, all at once. With none, the network is whole again. */
  async lose(...losses: Loss[]): Promise<void> {
    const rules = losses.map(({ from, to, percent }) =>
      [
        'add rule bridge faults lose ether type ip',
        from ? `ip saddr ${from.address}` : '',
        to ? `ip daddr ${to.address}` : '',
        percent === undefined ? '' : `numgen random mod 100 < ${percent}`,
        'drop',
      ].join(' '),
    );
    await this.#switch.shell(`nft '${['flush chain bridge faults lose', ...rules].join('; ')}'`);
  }

  /** Delays each direction of the host's link, and returns what undoes that. It needs no netem in the kernel. */
  async delay({ port }: Host, ms: number, jitterMs: number): Promise<() => Promise<void>> {
    const [near, far, detour] = [`${port}near`, `${port}far`, `${port}detour`];
    const socket = mkdtempSync(join(this.folder, 'vde-'));
    const hasCarrier = async (tap: string): Promise<boolean> =>
      (await this.#switch.shell(`ip link show ${tap}`)).includes('LOWER_UP');
    await this.#switch.shell(`ip link add ${detour} up type bridge
      ip tuntap add ${near} mode tap; ip link set ${near} master ${detour} up
      ip tuntap add ${far} mode tap; ip link set ${far} master switch up`);
    const hub = this.#switch.spawn('vde_switch', '--hub', '--tap', near, '--sock', socket);
    await until('the hub to start', () => hasCarrier(near));
    const wire = this.#switch.spawn('wirefilter', '-v', `${socket}:tap://${far}`, '-d', `${ms}+${jitterMs}`);
    await until('the slow wire to start', () => hasCarrier(far));
    await this.#switch.shell(`ip link set ${port} master ${detour}`);
    return async () => {
      await this.#switch.shell(`ip link set ${port} master switch; for link in ${near} ${far} ${detour}
        do ip link delete $link; done`);
      for (const child of [wire, hub]) child.kill('SIGKILL');
    };
  }

  async close(): Promise<void> {
    await Promise.all(this.#hosts.map(({ namespace }) => namespace.close()));
    await this.#switch.close();
  }
}
