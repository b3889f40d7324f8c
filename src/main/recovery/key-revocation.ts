/** Revoking an operator's key on many agents. */
import type { Recovery } from './recovery.ts';

export type KeyHandlers = Record<never, never>;

export const keyRevocationHandlers: (current: () => Recovery) => KeyHandlers = () => ({});
