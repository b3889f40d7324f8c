import { errorCode } from '../../../shared/error-code.ts';
import type { Problem } from '../../../shared/history-jobs.ts';
import { messageOf, Refusal } from '../../../shared/refusal.ts';

/** A plain SQLITE_ERROR is what a dropped table, index or column gives. */
export function isDamage(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB|ERROR)/.test(errorCode(error));
}

/** Damage that stops the reading is a finding, and so is a key store that will not open. Anything else is thrown on. */
export function problemFrom(error: unknown): Problem {
  if (isDamage(error))
    return { verdict: 'broken', seq: null, message: `The database is damaged (${messageOf(error)}).` };
  if (error instanceof Refusal) return { verdict: 'unverifiable', seq: null, message: messageOf(error) };
  throw error;
}
