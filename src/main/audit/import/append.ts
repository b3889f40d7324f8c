import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from '../../../shared/error-code.ts';
import type { Entry } from '../entry.ts';
import type { Chain } from '../store/chain.ts';

/** Records for each hold of the write lock. */
export const BATCH = 4000;
/** Kinds fill the screen's filter, so a file cannot bring any number of them. */
export const MAX_KINDS = 200;

/** Returns how many were new. */
export async function appendPatiently(chain: Chain, entries: Entry[]): Promise<number> {
  if (entries.length === 0) return 0;
  for (let attempt = 1; ; attempt++) {
    try {
      return (await chain.append(() => entries)).added;
    } catch (error) {
      // The console's own records come first, and a large stop can keep the lock for a while.
      if (!errorCode(error).startsWith('SQLITE_BUSY') || attempt === 10) throw error;
      await sleep(100);
    }
  }
}
