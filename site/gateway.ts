/** The real zenoh-bridge-remote-api, started from the configuration that we ship. */
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../src/demo/network.ts';
import { kill } from '../test-support/child.ts';
import { GATEWAY } from './programs.ts';

const SHIPPED = join(import.meta.dirname, '..', 'packaging', 'gateway');

async function accepting(port: number, child: ChildProcess): Promise<void> {
  while (child.exitCode === null && child.signalCode === null) {
    const socket = connect(port, '127.0.0.1');
    const accepted = await once(socket, 'connect').then(Boolean, () => false);
    socket.destroy();
    if (accepted) return;
    await sleep(20);
  }
  throw new Error(`${child.spawnfile} ended before it listened.`);
}

export class Gateway {
  readonly port: number;
  readonly url: string;
  process: ChildProcess | undefined;
  readonly #words: string[];

  /** Joins the mesh that listens on `meshPort`, with the certificate in the fleet's variables if they have one. */
  static async start(meshPort: number | string, fleet: Record<string, string> = {}, mode = 'client'): Promise<Gateway> {
    const gateway = new Gateway(await freePort(), meshPort, fleet, mode);
    await gateway.restart();
    return gateway;
  }

  private constructor(port: number, meshPort: number | string, fleet: Record<string, string>, mode: string) {
    const { STRANDS_MESH_TLS_CA: ca, STRANDS_MESH_TLS_CERT: cert, STRANDS_MESH_TLS_KEY: key } = fleet;
    const protocol = ca ? 'tls' : 'tcp';
    const files = {
      root_ca_certificate: ca,
      connect_certificate: cert,
      connect_private_key: key,
    };
    const overrides = ca
      ? Object.entries(files).map(([name, path]) => `transport/link/tls/${name}:${JSON.stringify(path)}`)
      : ['transport/link/protocols:["tcp"]', 'transport/link/tls:{}'];
    this.port = port;
    this.url = `ws://127.0.0.1:${port}/`;
    this.#words = [
      ...['--config', join(SHIPPED, 'gateway.json5'), '--ws-port', `127.0.0.1:${port}`],
      ...['--mode', mode],
      ...['--cfg', `connect/endpoints:{client:["${protocol}/127.0.0.1:${meshPort}"]}`],
      ...overrides.flatMap((override) => ['--cfg', override]),
    ];
  }

  async restart(): Promise<void> {
    await this.kill();
    this.process = spawn(GATEWAY, this.#words, { stdio: 'ignore' });
    await once(this.process, 'spawn');
    await accepting(this.port, this.process);
  }

  kill(): Promise<void> {
    return kill(this.process);
  }
}

/** A TCP relay that can lose its connections without telling either end, as a dead network does. */
export async function startRelay(toPort: number) {
  const pairs = new Set<[Socket, Socket]>();
  let dead = false;
  const swallow = (pair: [Socket, Socket]) => pair.forEach((socket) => socket.unpipe().resume());
  const server = createServer({ allowHalfOpen: true }, (near) => {
    const far = connect({ port: toPort, host: '127.0.0.1', allowHalfOpen: true });
    const pair: [Socket, Socket] = [near, far];
    pairs.add(pair);
    for (const socket of pair) socket.on('error', () => undefined);
    near.on('close', () => (pairs.delete(pair), far.destroy()));
    near.pipe(far).pipe(near);
    if (dead) swallow(pair);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    connections: () => pairs.size,
    blackhole(): void {
      dead = true;
      pairs.forEach(swallow);
    },
    /** New connections work again. The old ones stay half open. */
    heal: (): void => void (dead = false),
    close(): void {
      server.close();
      for (const [near] of pairs) near.destroy();
    },
  };
}
