import { isDeepStrictEqual } from 'node:util';
import type { PeerRow } from '../shared/fleet.ts';
import type { AgentView } from '../shared/recovery.ts';
import type { Summary, Update } from '../shared/view.ts';
import type { AlarmBoard } from './alarms/board.ts';

/** Often enough to look instant, and seldom enough that drawing never competes with a stop. */
const GAP = { leastMs: 50, msPerRow: 0.2, mostMs: 200 };
const HEARTBEAT_MS = 500;
/** A page reads each part of an update in one task, and a press waits behind it. A stop changes every row at once. */
export const ROWS_PER_UPDATE = 200;

export interface Scene {
  summary: Summary;
  rows: PeerRow[];
  board: AlarmBoard | null;
  agents?: AgentView[];
}

/** Sends the screens what has changed. */
export class Publisher {
  readonly #scene: () => Scene;
  readonly #listeners = new Set<(update: Update) => void>();
  readonly #heartbeat = setInterval(() => this.changed(), HEARTBEAT_MS);
  readonly #rows = new Map<string, PeerRow>();
  #alarms: { board: AlarmBoard | null; version: number } = { board: null, version: -1 };
  #agents: AgentView[] = [];
  #sentAt = -Infinity;
  #timer: NodeJS.Timeout | null = null;

  constructor(scene: () => Scene) {
    this.#scene = scene;
  }

  subscribe(listener: (update: Update) => void): () => void {
    // The others are brought up to date first, so that one list of sent rows serves all.
    const { now, summary } = this.#send();
    listener({
      now,
      summary,
      full: true,
      peers: [...this.#rows.values()],
      removedPeers: [],
      alarms: viewOf(this.#alarms.board),
      agents: this.#agents,
    });
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  changed(): void {
    if (this.#listeners.size === 0) return;
    const gapMs = Math.min(GAP.mostMs, Math.max(GAP.leastMs, this.#rows.size * GAP.msPerRow));
    this.#timer ??= setTimeout(
      () => {
        this.#timer = null;
        this.#send();
      },
      Math.max(0, this.#sentAt + gapMs - performance.now()),
    );
  }

  close(): void {
    clearInterval(this.#heartbeat);
    if (this.#timer) clearTimeout(this.#timer);
    this.#listeners.clear();
  }

  #send(): Update {
    const { summary, rows, board, agents = [] } = this.#scene();
    const peers = rows.filter((row) => differs(row, this.#rows.get(row.id)));
    for (const row of peers) this.#rows.set(row.id, row);
    const alarmsChanged = board !== this.#alarms.board || (board?.version ?? 0) !== this.#alarms.version;
    this.#alarms = { board, version: board?.version ?? 0 };
    const update: Update = {
      now: Date.now(),
      summary,
      full: false,
      peers,
      removedPeers: this.#forgetAllBut(rows),
      ...(alarmsChanged && { alarms: viewOf(board) }),
      ...(!isDeepStrictEqual(agents, this.#agents) && { agents }),
    };
    this.#agents = agents;
    this.#sentAt = performance.now();
    for (const part of inParts(update)) for (const listener of this.#listeners) listener(part);
    return update;
  }

  #forgetAllBut(rows: PeerRow[]): string[] {
    if (this.#rows.size === rows.length) return [];
    const present = new Set(rows.map(({ id }) => id));
    const gone = [...this.#rows.keys()].filter((id) => !present.has(id));
    for (const id of gone) this.#rows.delete(id);
    return gone;
  }
}

/** The parts go one straight after another, so no row is shown any later for it. */
function* inParts(update: Update): Generator<Update> {
  const { now, summary, peers } = update;
  const from = (start: number): Pick<Update, 'peers' | 'continues'> => ({
    peers: peers.slice(start, start + ROWS_PER_UPDATE),
    continues: start + ROWS_PER_UPDATE < peers.length,
  });
  yield { ...update, ...from(0) };
  for (let start = ROWS_PER_UPDATE; start < peers.length; start += ROWS_PER_UPDATE) {
    yield { now, summary, full: false, removedPeers: [], ...from(start) };
  }
}

/** A row's `stop` and `resume` are replaced when they change, never altered, so identity is enough for them. */
function differs(row: PeerRow, sent: PeerRow | undefined): boolean {
  if (sent?.warnings.length !== row.warnings.length) return true;
  let field: keyof PeerRow;
  for (field in row) if (field !== 'warnings' && row[field] !== sent[field]) return true;
  return row.warnings.some((warning, index) => warning !== sent.warnings[index]);
}

function viewOf(board: AlarmBoard | null): NonNullable<Update['alarms']> {
  return board?.view() ?? { alarms: [], flood: false, sounding: false };
}
