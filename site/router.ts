/** The real zenohd, started from the configurations that we ship. */
import { spawn, type ChildProcess } from 'node:child_process';
import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { kill } from '../test-support/child.ts';
import { ZENOHD } from './programs.ts';

export const SHIPPED_CONFIGS = join(import.meta.dirname, '..', 'packaging', 'zenohd');

export interface RouterOptions {
  /** Its working folder, which is made if need be. */
  folder: string;
  /** Its certificate, as `TestAuthority.issue` gives it. Left out when the folder has the PEM files already. */
  tls?: Record<string, string>;
  /** In place of the file's own, which is every address of the machine. */
  listen?: string;
  /** The first router's endpoint, which makes this one the second of two. */
  partner?: string;
  /** A file to use in place of the shipped one. */
  config?: string;
  /** Settings on top of the file, by Zenoh's own paths, such as `access_control`. */
  overrides?: Record<string, unknown>;
  /** Words to put before the command, to run it on another host of a test network. */
  prefix?: string[];
}

export class Router {
  /** The end of what it has printed. */
  log = '';
  readonly #options: RouterOptions;
  #process: ChildProcess | undefined;

  /** Resolves once it listens. */
  static async start(options: RouterOptions): Promise<Router> {
    const { folder, tls } = options;
    mkdirSync(folder, { recursive: true });
    const files = { CA: 'ca.pem', CERT: 'router.pem', KEY: 'router.key' };
    for (const [variable, name] of tls ? Object.entries(files) : [])
      copyFileSync(tls![`STRANDS_MESH_TLS_${variable}`]!, join(folder, name));
    const router = new Router(options);
    await router.restart();
    return router;
  }

  private constructor(options: RouterOptions) {
    this.#options = options;
  }

  get pid(): number | undefined {
    return this.#process?.pid;
  }

  async restart(): Promise<void> {
    await this.kill();
    const { folder, listen, partner, config, overrides = {}, prefix = [] } = this.#options;
    const [program, ...words] = [
      ...prefix,
      ZENOHD,
      ...['--config', config ?? join(SHIPPED_CONFIGS, partner ? 'second-router.json5' : 'router.json5')],
      ...(listen ? ['--listen', listen] : []),
      ...(partner ? ['--connect', partner] : []),
      ...Object.entries(overrides).flatMap(([path, value]) => ['--cfg', `${path}:${JSON.stringify(value)}`]),
    ];
    const env = { ...process.env, NO_COLOR: '1', RUST_LOG: 'z=info,zenoh::net::runtime::orchestrator=debug' };
    const child = (this.#process = spawn(program!, words, { cwd: folder, env, stdio: ['ignore', 'pipe', 'pipe'] }));
    this.log = '';
    await new Promise<void>((resolve, reject) => {
      const read = (chunk: Buffer): void => {
        const text = this.log + String(chunk);
        if (text.includes('Listener added')) resolve();
        this.log = text.slice(-20_000);
      };
      child.stdout.on('data', read);
      child.stderr.on('data', read);
      child.on('error', reject);
      child.on('close', () => reject(new Error(`zenohd ended:\n${this.log}`)));
    });
  }

  /** As a crash does: it says goodbye to nobody. */
  kill(): Promise<void> {
    return kill(this.#process);
  }
}
