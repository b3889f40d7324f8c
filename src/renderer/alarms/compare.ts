import type { Evidence } from '../../shared/alarms.ts';
import { formatExactTime } from '../ui/format.ts';

export interface Comparison {
  label: string;
  differs: boolean;
  /** For each message, its text in pieces; a piece is marked when some other message lacks it. */
  cells: { text: string; marked: boolean }[][];
}

const FIELDS: Record<string, (evidence: Evidence) => string[]> = {
  Issuer: ({ issuer }) => [issuer ?? 'None named'],
  'Zenoh id': ({ wireId }) => [wireId ?? 'None seen'],
  'Signed by': ({ signedBy }) => [signedBy ?? 'No enrolled operator'],
  'Claimed time': ({ claimedAt }) => [claimedAt === null ? 'None' : formatExactTime(claimedAt)],
  Received: ({ receivedAt }) => [formatExactTime(receivedAt)],
  Key: ({ key }) => [key],
  // Cut at punctuation rather than parsed: a payload may be truncated or not JSON, and must be shown as it came.
  Payload: ({ payload }) => payload.split(/([{},] ?)/).filter(Boolean),
};

export function compareEvidence(messages: Evidence[]): Comparison[] {
  return Object.entries(FIELDS).map(([label, piecesOf]) => {
    const pieces = messages.map(piecesOf);
    const sets = pieces.map((own) => new Set(own));
    return {
      label,
      differs: new Set(pieces.map((own) => own.join(''))).size > 1,
      cells: pieces.map((own) => own.map((text) => ({ text, marked: sets.some((other) => !other.has(text)) }))),
    };
  });
}
