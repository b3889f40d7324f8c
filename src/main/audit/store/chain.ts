import { Refusal } from '../../../shared/refusal.ts';
import { toEntry, type Entry } from '../entry.ts';
import { NEWLINE } from '../lines.ts';
import type { ChainKey, Secrets } from '../secrets.ts';
import type { Connection } from './database.ts';
import { macWith, type Mac } from './mac.ts';
import { AT, SEARCH_COLUMNS, SLOT_BITS, TALLY_SPANS } from './schema.ts';

export interface Link {
  seq: number;
  mac: string;
}
export const CHAIN_START: Link = { seq: 0, mac: '' };

const SLOT = `(position & ${2 ** SLOT_BITS - 1})`;
export const MAC = 'lower(hex(mac))';

/** The text that a record's MAC covers: every column but the MAC. `#insert` builds the same text in JavaScript. */
export const SIGNED_TEXT = `json_array(seq, key_id, ${AT}, ${SLOT}, kind, severity, peer, actor, incident, summary,
  wire_id, claimed_at, origin, detail, iif(raw IS NULL, NULL, lower(hex(raw))))`;

export const MAC_LENGTH = 64;
const PAGE = 2000;
const PAGE_BYTES = 32 * 1024 * 1024;

/** Takes the values of `SIGNED_TEXT` in its order, then the MAC. */
export const INSERT_RECORD = `INSERT INTO records (seq, key_id, position, kind, severity, peer, actor, incident, summary,
  wire_id, claimed_at, origin, detail, raw, mac)
  VALUES (?, ?, (? << ${SLOT_BITS}) + CAST(? AS INTEGER), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, unhex(?), unhex(?))`;

/** The next page of the chain. Each record is one string, its MAC and then the text that this covers. */
export function signedRows(connection: Connection, after: number, through = Infinity): string[] {
  const query = connection.statement(
    `SELECT concat(iif(length(mac) = 32, ${MAC}, '${'0'.repeat(MAC_LENGTH)}'), ${SIGNED_TEXT})
    FROM records INDEXED BY by_seq WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ${PAGE}`,
  );
  const rows: string[] = [];
  let size = 0;
  for (const row of query.pluck().iterate(after, through) as Iterable<string>) {
    rows.push(row);
    if ((size += row.length) > PAGE_BYTES) break;
  }
  return rows;
}

/**
 * The last link of the next page, if every record in it is in place and signed by this key. Null says nothing either
 * way. The page comes as one piece, because bringing each record from SQLite costs as much as hashing it does.
 */
export function soundPageAfter(connection: Connection, after: Link, keyId: string, macOf: Mac): Link | null {
  const page = connection.first<{ count: number; last: number | null; texts: Buffer; macs: Buffer }>(
    `SELECT count(*) AS count, max(seq) AS last, CAST(group_concat(${SIGNED_TEXT}, char(10)) AS BLOB) AS texts,
      CAST(group_concat(mac, '') AS BLOB) AS macs
    FROM records INDEXED BY by_seq WHERE seq > @seq AND seq <= @seq + ${PAGE} AND key_id = @keyId AND length(mac) = 32
    AND coalesce(octet_length(detail), 0) + 2 * coalesce(length(raw), 0) < ${Math.floor(PAGE_BYTES / PAGE)}`,
    { seq: after.seq, keyId },
  );
  if (!page || page.last !== after.seq + page.count) return null;
  const { texts } = page;
  const macs: string[] = [];
  let { mac } = after;
  for (let start = 0, end: number; start < texts.length; start = end + 1) {
    end = texts.indexOf(NEWLINE, start);
    if (end < 0) end = texts.length;
    macs.push((mac = macOf(mac, new Uint8Array(texts.buffer, texts.byteOffset + start, end - start))));
  }
  return macs.join('') === page.macs.toString('hex') ? { seq: page.last, mac } : null;
}

export function headOf(connection: Connection): (Link & { keyId: string }) | undefined {
  return connection.first(`SELECT seq, ${MAC} AS mac, key_id AS keyId FROM records ORDER BY seq DESC`);
}

export function holds(connection: Connection, { seq, mac }: Link): boolean {
  return connection.first<Link>(`SELECT ${MAC} AS mac FROM records WHERE seq = ?`, seq)?.mac === mac;
}

export interface Appended {
  head: Link;
  added: number;
}

/** A key that has signed nothing yet. It outlives a failed write, so that retries do not fill the key store. */
export interface SpareKey {
  key?: ChainKey;
}

/** Adds records to the chain. The head is read under the write lock, so several processes cannot fork it. */
export class Chain {
  readonly connection: Connection;
  readonly #secrets: Secrets;
  readonly #spare: SpareKey;
  #key: { id: string; macOf: Mac } | undefined;
  /** The head's key when that is lost, or null when there is no head: the cases in which a new key takes over. */
  #replaces: string | null | undefined;

  constructor(connection: Connection, secrets: Secrets, spare: SpareKey = {}) {
    this.#spare = spare;
    this.connection = connection;
    this.#secrets = secrets;
  }

  /** `entries` is called once the write lock is held. */
  async append(entries: () => Entry[], rotateTo?: ChainKey): Promise<Appended> {
    for (;;) {
      const outcome = this.#underLock((): Appended | { needsKey: string | null } => {
        const head = headOf(this.connection);
        const keyId = head?.keyId ?? null;
        if (rotateTo) this.#use(rotateTo, keyId);
        const key = this.#key;
        if (!key || (key.id !== keyId && this.#replaces !== keyId)) return { needsKey: keyId };
        const notice = keyId !== null && key.id !== keyId && !rotateTo ? [lostKeyNotice(keyId)] : [];
        return this.#insert([...notice, ...entries()], head ?? CHAIN_START, key);
      });
      if ('head' in outcome) {
        if (outcome.added > 0) this.#replaces = this.#spare.key = undefined;
        return outcome;
      }
      const known = outcome.needsKey === null ? null : await this.#secrets.chainKey(outcome.needsKey);
      if (known) this.#use(known, undefined);
      else this.#use((this.#spare.key ??= await this.#secrets.newChainKey()), outcome.needsKey);
    }
  }

  #underLock<Result>(work: () => Result): Result {
    try {
      return this.connection.transaction('immediate', work);
    } catch (error) {
      this.#key = undefined;
      throw error;
    }
  }

  #use({ id, secret }: ChainKey, replaces: string | null | undefined): void {
    this.#key = { id, macOf: macWith(secret) };
    this.#replaces = replaces;
  }

  #insert(entries: Entry[], head: Link, key: { id: string; macOf: Mac }): Appended {
    const { connection } = this;
    const insert = connection.statement(INSERT_RECORD);
    let { seq, mac } = head;
    let slot = 0;
    let previousAt: number | undefined;
    for (const {
      at,
      kind,
      severity,
      peer,
      actor,
      incident,
      summary,
      wireId,
      claimedAt,
      origin,
      detail,
      raw,
    } of entries) {
      if (origin !== null && connection.number('SELECT 1 FROM records WHERE origin = ?', origin) !== null) continue;
      slot = at === previousAt ? slot + 1 : this.#freeSlot(at);
      previousAt = at;
      if (slot >= 2 ** SLOT_BITS) throw new Refusal('More than a million records claim the same millisecond.');
      const described = [kind, severity, peer, actor, incident, summary];
      const columns = [++seq, key.id, at, slot, ...described, wireId, claimedAt, origin, detail, raw];
      mac = key.macOf(mac, JSON.stringify(columns));
      if (insert.run(...columns, mac).changes !== 1) throw new Refusal('The history has been altered to drop records.');
    }
    if (seq > head.seq) indexAfter(connection, head.seq);
    return { head: { seq, mac }, added: seq - head.seq };
  }

  #freeSlot(at: number): number {
    const last = this.connection.number(
      `SELECT ${SLOT} FROM records WHERE position >= @at << ${SLOT_BITS} AND position < (@at + 1) << ${SLOT_BITS}
      ORDER BY position DESC LIMIT 1`,
      { at },
    );
    return last === null ? 0 : last + 1;
  }
}

/** The search index comes last, because each statement after it makes it write out what it has gathered. */
const INDEX_AFTER = [
  ...TALLY_SPANS.map(
    (span) => `INSERT OR FAIL INTO tallies SELECT ${span}, ${AT} / ${span} * ${span}, kind, severity, count(*)
    FROM records INDEXED BY by_seq WHERE seq > ? GROUP BY 2, 3, 4
    ON CONFLICT DO UPDATE SET count = count + excluded.count`,
  ),
  // The unary plus keeps SQLite on the `seq` index; the full-text index is fastest when fed in row id order.
  `INSERT INTO search (rowid, ${SEARCH_COLUMNS})
  SELECT position, ${SEARCH_COLUMNS} FROM searchable WHERE seq > ? ORDER BY +position`,
];

/** Adds the records after `afterSeq` to the search index and the tallies. */
export function indexAfter(connection: Connection, afterSeq: number): void {
  for (const sql of INDEX_AFTER) connection.statement(sql).run(afterSeq);
}

function lostKeyNotice(keyId: string): Entry {
  return toEntry({
    kind: 'key.rotated',
    severity: 'critical',
    summary: `History key ${keyId} is lost, so the records it signed cannot be verified. A new key signs from here.`,
    detail: { lostKey: keyId },
  });
}
