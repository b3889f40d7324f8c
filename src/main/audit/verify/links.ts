import { errorCode } from '../../../shared/error-code.ts';
import type { Problem } from '../../../shared/history-jobs.ts';
import { openArchive, pagesOf } from '../archive/file.ts';
import type { JobContext } from '../job-context.ts';
import type { Secrets } from '../secrets.ts';
import { CHAIN_START, headOf, MAC_LENGTH, signedRows, soundPageAfter, type Link } from '../store/chain.ts';
import type { Connection } from '../store/database.ts';
import { macWith, type Mac } from '../store/mac.ts';
import { firstLiveSeq, sealOf } from '../store/seals.ts';

export const MAX_PROBLEMS = 100;

/** Follows the chain through rows given in order, and carries on past a fault so as to show how far the damage goes. */
export class Links {
  readonly problems: Problem[] = [];
  /** Its MAC is null after records that could not be read, and the next link is then taken unchecked. */
  previous: { seq: number; mac: string | null };
  /** Hears of each record given to `take`. */
  onLink: (link: Link) => void = () => undefined;
  readonly #secrets: Secrets;
  readonly #usedKeys = new Set<string>();
  #keyId: string | undefined;
  #macOf: Mac | null = null;

  constructor(secrets: Secrets, after: Link) {
    this.#secrets = secrets;
    this.previous = after;
  }

  /** Each row is a MAC followed by the text that it covers. */
  async take(rows: string[]): Promise<void> {
    for (const row of rows) {
      const { previous } = this;
      const text = row.slice(MAC_LENGTH);
      let seq = previous.seq + 1;
      if (this.#keyId === undefined || !text.startsWith(`[${seq},"${this.#keyId}"`)) {
        const [foundSeq, foundKey, , , kind] = JSON.parse(text) as [number, string, ...unknown[]];
        if (foundSeq !== seq) this.report('broken', seq, missing(seq, foundSeq - 1));
        seq = foundSeq;
        if (foundKey !== this.#keyId) await this.#changeKey(seq, foundKey, kind);
      }
      const link = { seq, mac: row.slice(0, MAC_LENGTH) };
      if (this.#macOf && previous.mac !== null && seq === previous.seq + 1) {
        if (this.#macOf(previous.mac, text) !== link.mac)
          this.report('broken', seq, `Record ${seq} has been edited, moved or inserted.`);
      }
      this.previous = link;
      this.onLink(link);
    }
  }

  /** Takes the next page of the live records, and returns how many it held. */
  async takePage(connection: Connection): Promise<number> {
    const { seq, mac } = this.previous;
    const [keyId, macOf] = [this.#keyId, this.#macOf];
    const last = mac !== null && keyId !== undefined && macOf && soundPageAfter(connection, { seq, mac }, keyId, macOf);
    if (last) {
      this.previous = last;
      return last.seq - seq;
    }
    const rows = signedRows(connection, seq);
    await this.take(rows);
    return rows.length;
  }

  /** Passes over records that are out of reach, among which the key may have changed. */
  skipTo(link: Links['previous']): void {
    this.previous = link;
    this.#keyId = undefined;
  }

  report(verdict: Problem['verdict'], seq: number | null, message: string): void {
    if (this.problems.length < MAX_PROBLEMS) this.problems.push({ verdict, seq, message });
  }

  async #changeKey(seq: number, keyId: string, kind: unknown): Promise<void> {
    // A retired key may have leaked, so it must never come back.
    if (this.#keyId !== undefined && (kind !== 'key.rotated' || this.#usedKeys.has(keyId))) {
      this.report('broken', seq, `Record ${seq} changes key where no rotation was recorded.`);
    }
    this.#usedKeys.add((this.#keyId = keyId));
    const found = await this.#secrets.chainKey(keyId);
    this.#macOf = found && macWith(found.secret);
    if (!found) this.report('unverifiable', seq, `The key that signs from record ${seq} is not in the key store.`);
  }
}

export interface Walk {
  /** Live and archived. */
  records: number;
  archived: number;
  problems: Problem[];
  /** The MACs of the wanted records that were read in archives. */
  archivedMacs: Map<number, string>;
}

/** Walks the chain from its first record, through the archives and then the database. */
export async function checkLinks(connection: Connection, context: JobContext, wanted: Set<number>): Promise<Walk> {
  const { secrets, step, paths } = context;
  const links = new Links(secrets, CHAIN_START);
  const total = headOf(connection)?.seq ?? 0;
  const archivedMacs = new Map<number, string>();
  const unreadable: Problem[] = [];
  // Records that are sealed but not yet removed are what the screens show, so those are the copies to check.
  const beforeLive = firstLiveSeq(connection) - 1;

  links.onLink = ({ seq, mac }): void => {
    if (wanted.has(seq)) archivedMacs.set(seq, mac);
  };
  for (const archive of sealOf(connection).archives) {
    const path = await openArchive(paths, archive);
    const last = Math.min(archive.last, beforeLive);
    if (typeof path !== 'string') {
      unreadable.push(path);
      if (last > links.previous.seq) links.skipTo({ seq: last, mac: last === archive.last ? archive.lastMac : null });
      continue;
    }
    try {
      for await (const { rows } of pagesOf(path)) {
        step('Checking the archives', links.previous.seq, total);
        await links.take(rows.slice(0, Math.max(0, last - links.previous.seq)));
      }
    } catch (error) {
      // It has the hash that the seal names, so a seal that names anything but an archive is forged.
      if (!(error instanceof SyntaxError) && !errorCode(error).startsWith('Z_')) throw error;
      links.report('broken', archive.first, `${archive.name} is not an archive.`);
    }
  }
  links.onLink = (): void => undefined;

  const archived = links.previous.seq;
  let walked = 0;
  while (links.problems.length < MAX_PROBLEMS && Number.isSafeInteger(links.previous.seq)) {
    const taken = await links.takePage(connection);
    if (taken === 0) break;
    step('Checking the chain', archived + (walked += taken), total);
  }

  const stored = connection.number('SELECT count(*) FROM records NOT INDEXED') ?? 0;
  if (stored !== walked && links.problems.length === 0)
    links.report('broken', null, 'Some records stand outside the chain.');
  return { records: archived + stored, archived, problems: [...unreadable, ...links.problems], archivedMacs };
}

function missing(first: number, last: number): string {
  return first === last ? `Record ${first} is missing.` : `Records ${first} to ${last} are missing.`;
}
