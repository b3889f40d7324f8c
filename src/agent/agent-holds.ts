/** The holds on this agent: a lockout of its own, which no fleet resume lifts. */
import { join } from 'node:path';
import { z } from 'zod';
import { HoldExchange } from '../mesh/holds/exchange.ts';
import { HoldLedger } from '../mesh/holds/ledger.ts';
import { holdEntrySchema, type HoldEntry } from '../mesh/holds/wire.ts';
import type { Body } from '../mesh/messages.ts';
import { messageOf } from '../shared/refusal.ts';
import type { Logbook } from './logbook.ts';
import { StateFile } from './state-files.ts';

const MAX_FILE_BYTES = 32 * 1024 * 1024;
/** Keeps a presence small. A console enforces any further hold itself. */
const MAX_ANNOUNCED = 32;

export interface AgentHoldsOptions {
  id: string;
  stateDir: string;
  logbook: Logbook;
  admits(key: string): boolean;
  put(key: string, payload: string): void;
  onChange(): void;
}

export class AgentHolds {
  problem: string | null = null;
  readonly #options: AgentHoldsOptions;
  readonly #file: StateFile<HoldEntry[]>;
  readonly #ledger: HoldLedger;
  readonly #exchange: HoldExchange;
  readonly #damaged: boolean;
  #savedVersion: number;

  constructor(options: AgentHoldsOptions) {
    this.#options = options;
    this.#ledger = new HoldLedger((key) => options.admits(key));
    this.#exchange = new HoldExchange(this.#ledger, { from: options.id, role: 'agent' }, (key, payload) =>
      options.put(key, payload),
    );
    this.#file = new StateFile(join(options.stateDir, 'holds.json'), z.array(holdEntrySchema), MAX_FILE_BYTES);
    const kept = this.#file.read();
    this.#damaged = kept === 'unusable';
    if (this.#damaged)
      this.problem = `${this.#file.path} is damaged, so it is taken as held. Delete it and restart the agent.`;
    for (const entry of typeof kept === 'string' ? [] : kept) this.#ledger.keep(entry);
    this.#savedVersion = this.#ledger.version;
  }

  /** Why nothing may start, or null. */
  get refusal(): string | null {
    const [first] = this.#ledger.open.values();
    if (first) return `It is held by ${first.hold.owner}: ${first.hold.reason}. Release the hold first.`;
    return this.#damaged ? this.problem : null;
  }

  get ids(): string[] {
    return [...this.#ledger.open.keys()].slice(0, MAX_ANNOUNCED);
  }

  take(body: Body): void {
    const { id, logbook } = this.#options;
    const { entry } = this.#exchange.read(body) ?? {};
    if (!entry || (entry.type === 'hold' && !entry.peers.includes(id))) return;
    const before = this.#ledger.open.size;
    if (!this.#ledger.hear(entry.type === 'hold' ? { ...entry, peers: [id] } : entry)) return;
    if (this.#ledger.open.size === before) return;
    // The stop goes before the disk is waited for.
    this.#options.onChange();
    this.#save();
    if (entry.type === 'hold') logbook.sample('hold.placed', entry.hold);
    else logbook.note('hold.released', entry.release);
  }

  tick(): void {
    this.#exchange.repeat(performance.now());
    this.#save();
  }

  #save(): void {
    if (this.#damaged || this.#savedVersion === this.#ledger.version) return;
    try {
      this.#file.write(this.#ledger.entries());
      this.#savedVersion = this.#ledger.version;
      this.problem = null;
    } catch (error) {
      this.problem = `Its holds may not survive a restart: ${messageOf(error)}`;
    }
  }
}
