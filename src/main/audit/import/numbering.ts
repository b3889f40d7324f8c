import type { ImportProblem, ImportReport } from '../../../shared/history-jobs.ts';
import type { RobotRow } from './robot-row.ts';

/**
 * A log may hold ten million rows, so each is kept as two numbers in a page of its neighbours: where it was read, and
 * the start of its id if it can be trusted. Zero stands for neither.
 */
const ROWS_A_PAGE = 32;
const LINES_A_FILE = 2 ** 32;
type Pages = Map<number, Float64Array>;

/** Finds the rows missing from each peer's `seq`. Order is ignored: robots write concurrent rows out of order. */
export class Numbering {
  readonly #peers = new Map<string, Pages>();
  readonly #files: string[] = [];
  readonly #counters: { peer: string; seq: number; file: string }[] = [];

  /** Returns a problem if a different row has the same number. */
  see({ peer, seq, id, complaint }: RobotRow, file: string, line: number): ImportProblem | null {
    if (seq === 0) return null;
    if (this.#files.at(-1) !== file) this.#files.push(file);
    const pages = this.#peers.get(peer) ?? new Map<number, Float64Array>();
    const slot = seq % ROWS_A_PAGE;
    const page = pages.get(seq - slot) ?? new Float64Array(2 * ROWS_A_PAGE);
    this.#peers.set(peer, pages.set(seq - slot, page));
    const earlier = page[ROWS_A_PAGE + slot];
    const trustedId = complaint === '' ? 1 + Buffer.from(id, 'base64url').readUIntBE(0, 6) : 0;
    if (!earlier) {
      page[slot] = (this.#files.length - 1) * LINES_A_FILE + line;
      page[ROWS_A_PAGE + slot] = trustedId;
    }
    if (!earlier || !trustedId || earlier === trustedId) return null;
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
    for (const [peer, pages] of this.#peers) {
      for (const [first, page] of [...pages].sort(([a], [b]) => a - b)) {
        for (const [slot, place] of page.subarray(0, ROWS_A_PAGE).entries()) {
          if (place === 0) continue;
          const seq = first + slot;
          const range = peers.get(peer) ?? { peer, firstSeq: seq, lastSeq: seq };
          gap(peer, range.lastSeq, seq - 1, this.#files[Math.floor(place / LINES_A_FILE)] ?? '', place % LINES_A_FILE);
          peers.set(peer, { ...range, lastSeq: seq });
        }
      }
    }
    for (const { peer, seq, file } of this.#counters) gap(peer, peers.get(peer)?.lastSeq ?? seq, seq, file, null);
    // Rotation drops a departed peer's rows and keeps its counter, so this is said but is no fault.
    const absent = new Set(this.#counters.flatMap(({ peer, seq }) => (seq > 0 && !peers.has(peer) ? peer : [])));
    return { gaps, peers: [...peers.values()].slice(0, 5000), absent: [...absent] };
  }
}
