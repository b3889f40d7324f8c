import type { ImportProblem, ImportReport } from '../../../shared/history-jobs.ts';
import type { RobotRow } from './robot-row.ts';

interface Seen {
  id: string;
  trusted: boolean;
  file: string;
  line: number;
}

/** Finds the rows missing from each peer's `seq`. Order is ignored: robots write concurrent rows out of order. */
export class Numbering {
  readonly #peers = new Map<string, Map<number, Seen>>();
  readonly #counters: { peer: string; seq: number; file: string }[] = [];

  /** Returns a problem if a different row has the same number. */
  see({ peer, seq, id, complaint }: RobotRow, file: string, line: number): ImportProblem | null {
    if (seq === 0) return null;
    const rows = this.#peers.get(peer) ?? new Map<number, Seen>();
    this.#peers.set(peer, rows);
    const earlier = rows.get(seq);
    const trusted = complaint === '';
    if (!earlier?.trusted) rows.set(seq, { id, trusted, file, line });
    if (!earlier?.trusted || !trusted || earlier.id === id) return null;
    return { kind: 'reused-seq', file, line, message: `${peer} has two different rows numbered ${seq}.` };
  }

  /** A robot's own counter, which shows rows cut from the end of its log. */
  expect(peer: string, seq: number, file: string): void {
    this.#counters.push({ peer, seq, file });
  }

  finish(): { gaps: ImportProblem[]; peers: ImportReport['peers']; absent: string[] } {
    const gaps: ImportProblem[] = [];
    const peers = new Map<string, ImportReport['peers'][number]>();
    const gap = (peer: string, after: number, last: number, file: string, line: number | null): void => {
      if (last <= after) return;
      const rows = after + 1 === last ? `Row ${last} of ${peer} is` : `Rows ${after + 1} to ${last} of ${peer} are`;
      gaps.push({ kind: 'gap', file, line, message: `${rows} missing.` });
    };
    for (const [peer, rows] of this.#peers) {
      for (const [seq, { file, line }] of [...rows].sort(([a], [b]) => a - b)) {
        const range = peers.get(peer) ?? { peer, firstSeq: seq, lastSeq: seq };
        gap(peer, range.lastSeq, seq - 1, file, line);
        peers.set(peer, { ...range, lastSeq: seq });
      }
    }
    for (const { peer, seq, file } of this.#counters) gap(peer, peers.get(peer)?.lastSeq ?? seq, seq, file, null);
    // Rotation drops a departed peer's rows and keeps its counter, so this is said but is no fault.
    const absent = new Set(this.#counters.flatMap(({ peer, seq }) => (seq > 0 && !peers.has(peer) ? peer : [])));
    return { gaps, peers: [...peers.values()].slice(0, 5000), absent: [...absent] };
  }
}
