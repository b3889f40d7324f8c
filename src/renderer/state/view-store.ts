import type { AlarmBoard } from '../../shared/alarms.ts';
import type { PeerRow } from '../../shared/fleet.ts';
import type { AgentView } from '../../shared/recovery.ts';
import type { Summary, Update } from '../../shared/view.ts';

/** Whether the screen is hearing from its console. */
export type Contact = 'waiting' | 'live' | 'lost';
type Listener = () => void;

/** What is left to say of a peer once the console has gone quiet: who it is, and nothing about its state. */
function withoutState(row: PeerRow, lastUpdateAt: number): PeerRow {
  return {
    ...row,
    liveness: 'unknown',
    lastHeardAt: row.lastHeardAt ?? lastUpdateAt,
    activity: 'unknown',
    lockout: 'unknown',
    motion: 'unverified',
    stop: null,
    resume: null,
  };
}

/** A picture of the fleet built from updates, live or recorded. A row's listeners hear only of that row. */
export class ViewStore {
  contact: Contact = 'waiting';
  summary: Summary | null = null;
  board: AlarmBoard = { alarms: [], flood: false, sounding: false };
  /** The console's clock. */
  now = 0;
  /** A new array whenever a row changes, and only then. */
  rows: readonly PeerRow[] = [];
  /** By peer. A new map whenever an agent changes, and only then. */
  agents: ReadonlyMap<string, AgentView> = new Map();

  readonly #reported = new Map<string, PeerRow>();
  #shown = this.#reported;
  /** The beginning of an update whose end has not come yet. */
  readonly #parts: Update[] = [];
  readonly #listeners = new Set<Listener>();
  readonly #rowListeners = new Map<string, Set<Listener>>();

  readonly subscribe = (listener: Listener): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  subscribeToRow(id: string, listener: Listener): () => void {
    const listeners = this.#rowListeners.get(id) ?? new Set();
    this.#rowListeners.set(id, listeners.add(listener));
    return () => {
      listeners.delete(listener);
      if (listeners.size === 0) this.#rowListeners.delete(id);
    };
  }

  row(id: string): PeerRow | undefined {
    return this.#shown.get(id);
  }

  apply(update: Update): void {
    this.#parts.push(update);
    if (update.continues) return;
    const parts = this.#parts.splice(0);
    const everyRow = this.contact !== 'live' || parts.some(({ full }) => full);
    const changed: string[] = [];
    for (const { full, peers, removedPeers, alarms, agents } of parts) {
      if (full) this.#reported.clear();
      for (const row of peers) this.#reported.set(row.id, row);
      for (const id of removedPeers) this.#reported.delete(id);
      changed.push(...peers.map(({ id }) => id), ...removedPeers);
      this.board = alarms ?? this.board;
      if (agents) this.agents = new Map(agents.map((agent) => [agent.peer, agent]));
    }
    this.#shown = this.#reported;
    this.contact = 'live';
    this.now = update.now;
    this.summary = update.summary;
    this.#announce(everyRow ? 'all' : changed);
  }

  /** Shows nothing as live until the next update. Called again, it moves the clock on so that ages keep growing. */
  loseContact(now: number): void {
    const justLost = this.contact !== 'lost';
    if (justLost) this.#shown = new Map([...this.#reported].map(([id, row]) => [id, withoutState(row, this.now)]));
    this.contact = 'lost';
    this.now = now;
    this.#announce(justLost ? 'all' : []);
  }

  #announce(changed: string[] | 'all'): void {
    if (changed === 'all' || changed.length > 0) this.rows = [...this.#shown.values()];
    for (const id of changed === 'all' ? [...this.#rowListeners.keys()] : changed) {
      this.#rowListeners.get(id)?.forEach((listener) => {
        listener();
      });
    }
    for (const listener of this.#listeners) listener();
  }
}
