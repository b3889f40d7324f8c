import { KeyExpr } from '@eclipse-zenoh/zenoh-ts';
import type { Backlog } from './backlog.ts';
import { Circuit, type Watch } from './circuit.ts';
import type { Terms } from './messages.ts';
import { withNamespace } from './namespace.ts';

const REDIAL_MS = 400;
const MAX_ATTEMPTS = 16;

/**
 * Keeps one circuit open. Attempts overlap, each at the next gateway in turn, and the first to open wins: one that
 * hangs in a dead network or at a dead gateway does not delay the next.
 */
export class Dialler {
  circuit: Circuit | null = null;
  readonly #terms: Terms;
  readonly #backlog: Backlog;
  readonly #attempts = new Set<Circuit>();
  readonly #watches = new Map<number, Watch>();
  readonly #problems = new Map<string, string>();
  #timer: NodeJS.Timeout | undefined;
  #turn = 0;

  constructor(terms: Terms, backlog: Backlog) {
    this.#terms = terms;
    this.#backlog = backlog;
    for (const { key } of terms.subscriptions) this.#checkKey(key);
    this.#dial();
  }

  watch(watch: Watch): void {
    if (!this.#checkKey(watch.key)) return;
    this.#watches.set(watch.watch, watch);
    this.circuit?.watch(watch);
  }

  unwatch(watch: number): void {
    this.#watches.delete(watch);
    this.circuit?.unwatch(watch);
  }

  async finish(): Promise<void> {
    this.#stopDialling();
    await this.circuit?.flush();
  }

  /** A bad key is a bug of ours, and would otherwise pass for a fault of the network. */
  #checkKey(key: string): boolean {
    try {
      return Boolean(new KeyExpr(withNamespace(this.#terms.namespace, key)));
    } catch (cause) {
      this.#backlog.add({ kind: 'fault', error: new Error(`${key} is not a Zenoh key`, { cause }) });
      return false;
    }
  }

  #dial(): void {
    this.#timer = setTimeout(() => this.#dial(), REDIAL_MS);
    const { urls } = this.#terms;
    const url = urls[this.#turn++ % urls.length];
    if (url === undefined || this.#attempts.size >= MAX_ATTEMPTS || this.#backlog.isFull) return;
    const attempt: Circuit = new Circuit(url, this.#terms, this.#backlog, {
      onOpen: () => this.#adopt(attempt),
      onEnd: (why) => this.#drop(attempt, url, why),
    });
    this.#attempts.add(attempt);
  }

  #adopt(circuit: Circuit): void {
    this.#attempts.delete(circuit);
    this.#stopDialling();
    this.#problems.clear();
    this.circuit = circuit;
    this.#backlog.add({ kind: 'up' });
    for (const watch of this.#watches.values()) circuit.watch(watch);
  }

  #drop(circuit: Circuit, url: string, why: string): void {
    this.#attempts.delete(circuit);
    const problem = `No link through the gateway ${url}: ${why}.`;
    if (this.#problems.get(url) !== problem) {
      this.#problems.set(url, problem);
      this.#backlog.add({ kind: 'down', problem: [...this.#problems.values()].join(' ') });
    }
    if (circuit !== this.circuit) return;
    this.circuit = null;
    this.#dial();
  }

  #stopDialling(): void {
    clearTimeout(this.#timer);
    for (const attempt of this.#attempts) attempt.close();
    this.#attempts.clear();
  }
}
