/** One line of a strands-robots `mesh_audit.jsonl`. */
import { createHmac, hash, type KeyObject } from 'node:crypto';
import { z } from 'zod';
import { canonicalJson, parseExactJson, parseJson } from '../../../mesh/python-json.ts';
import { END_OF_TIME, type Severity } from '../../../shared/history.ts';
import { toEntry, type Entry } from '../entry.ts';

const rowSchema = z.object({
  ts: z
    .number()
    .min(0)
    .lt(END_OF_TIME / 1000),
  event: z.string(),
  peer_id: z.string(),
  payload: z.unknown(),
  seq: z.number().int().min(0).optional(),
  sig: z.string().nullish(),
});

/** Python sorts the keys, so in a line that nobody has reformatted the signature is last but one. */
const SIGNATURE_FIELD = /,"sig":"[0-9a-f]{64}"(?=,"ts":[\d.]+\}$)/;

export interface RobotRow {
  peer: string;
  /** 0 where the robot could not number the row. */
  seq: number;
  signature: 'verified' | 'unchecked' | 'unsigned' | 'bad-signature';
  /** What is wrong with the signature; else empty. */
  complaint: string;
  /** The same for every way of writing the same row. */
  id: string;
  entry: Entry;
}

/** Returns the reason, if the line is not a row. */
export function readRow(text: string, key: KeyObject | null, file: string, line: number): RobotRow | string {
  try {
    const { data: row, error } = rowSchema.safeParse(parseJson(text));
    if (!row) {
      const field = error.issues[0]?.path[0];
      return field === undefined ? 'It is not a JSON object.' : `Its "${String(field)}" is missing or invalid.`;
    }
    const { canonical, signature, complaint } = judge(text, row.sig ?? null, key);
    const { peer_id: peer, seq = 0, event, payload, ts } = row;
    const id = hash('sha256', canonical, 'base64url').slice(0, 22);
    const entry = toEntry(
      {
        at: ts * 1000,
        claimedAt: ts * 1000,
        // Under a family of its own, so that a log cannot pass for the console's own records.
        kind: /^[a-z][a-z0-9_]{0,63}$/.test(event) ? `robot.${event}` : 'robot.event',
        severity: complaint === '' ? severityOf(event, payload) : 'critical',
        peer,
        summary: `${LABELS[signature]}${peer} logged ${event}`,
        detail: { payload, seq, signature, file, line },
        raw: Buffer.from(text),
      },
      `row:${id}`,
    );
    return { peer, seq, signature, complaint, id, entry };
  } catch (error) {
    if (error instanceof SyntaxError) return `It is not valid JSON, and may have been cut short (${error.message}).`;
    throw error;
  }
}

const LABELS = { verified: '', unchecked: 'Unchecked: ', unsigned: 'Unsigned: ', 'bad-signature': 'Bad signature: ' };

function judge(
  text: string,
  sig: string | null,
  key: KeyObject | null,
): Pick<RobotRow, 'signature' | 'complaint'> & { canonical: string } {
  const signs = (signed: string): boolean =>
    key !== null && createHmac('sha256', key).update(signed).digest('hex') === sig;
  const bare = text.replace(SIGNATURE_FIELD, '');
  if (bare !== text && signs(bare)) return { canonical: text, signature: 'verified', complaint: '' };

  const exact = parseExactJson(text) as Record<string, unknown>;
  const canonical = canonicalJson(exact);
  if (sig !== null && /^[A-Z_]{1,40}$/.test(sig)) {
    return { canonical, signature: 'bad-signature', complaint: `The robot could not sign it, and marked it ${sig}.` };
  }
  if (key === null) return { canonical, signature: 'unchecked', complaint: '' };
  if (sig === null) return { canonical, signature: 'unsigned', complaint: 'It has no signature.' };
  if (signs(canonicalJson({ ...exact, sig: undefined }))) return { canonical, signature: 'verified', complaint: '' };
  return { canonical, signature: 'bad-signature', complaint: 'It has been altered, or was signed with another key.' };
}

const claimedSeverity = z.object({ severity: z.enum(['warning', 'critical']) });

function severityOf(event: string, payload: unknown): Severity {
  const claimed = typeof payload === 'object' && payload !== null && 'severity' in payload;
  if (claimed) return claimedSeverity.safeParse(payload).data?.severity ?? 'info';
  return /rejected|refused|denied|failed/.test(event) ? 'warning' : 'info';
}
