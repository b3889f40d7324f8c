/** Holds and their releases, as consoles and agents send and keep them. */
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { holdTargetSchema, peerIdSchema, type HoldTarget } from '../../shared/roster.ts';
import { newHexId } from '../ids.ts';
import { consoleKey } from '../keys.ts';
import { canonicalJson } from '../python-json.ts';
import { signStatement, verifyStatement, type Signer } from '../signing.ts';

export const HOLDS_KEY = consoleKey('holds');
/** Everyone repeats the holds that they keep this often, and is answered with any release that they lack. */
export const REPEAT_HOLDS_MS = 2000;
export const PEERS_PER_MESSAGE = 1000;

const statement = {
  reason: z.string().max(500),
  at: z.number().int().min(0).max(8e15),
  /** Null when no key was at hand. */
  key: z.string().max(64).nullable(),
  sig: z.string().max(128).nullable(),
};
const holdSchema = z
  .object({ owner: z.string().max(200), nonce: z.string().max(64), ...statement })
  .and(holdTargetSchema);
const releaseSchema = z.object({ hold: z.string().regex(/^[0-9a-f]{32}$/), by: z.string().max(200), ...statement });
export type Hold = z.infer<typeof holdSchema>;
export type Release = z.infer<typeof releaseSchema>;

export const holdEntrySchema = z.discriminatedUnion('type', [
  /** Groups are each console's own, so a hold carries the peers that it is known to cover. */
  z.object({ type: z.literal('hold'), hold: holdSchema, peers: z.array(peerIdSchema) }),
  z.object({ type: z.literal('release'), release: releaseSchema }),
]);
export type HoldEntry = z.infer<typeof holdEntrySchema>;

export const holdSenderSchema = z.object({ from: peerIdSchema, role: z.enum(['console', 'command', 'agent']) });
export type HoldSender = z.infer<typeof holdSenderSchema>;

/** A hold's id is its digest, so nobody can alter one, or make a new one that an old release lifts. */
export function digestOf(value: Hold | HoldEntry): string {
  return createHash('sha256').update(canonicalJson(value)).digest('hex').slice(0, 32);
}

function signed<Facts extends object>(
  purpose: string,
  facts: Facts,
  signer: Signer | null,
): Facts & Pick<Release, 'at' | 'key' | 'sig'> {
  const fields = { ...facts, at: Date.now(), key: signer?.publicKey ?? null };
  return { ...fields, sig: signer && signStatement(purpose, fields, signer) };
}

export function makeHold(target: HoldTarget, owner: string, reason: string, signer: Signer | null): Hold {
  return signed('hold', { ...target, owner, reason, nonce: newHexId() }, signer);
}

export function makeRelease(hold: string, by: string, reason: string, signer: Signer | null): Release {
  return signed('hold-release', { hold, by, reason }, signer);
}

export function isSigned({ sig, ...fields }: Hold | Release): boolean {
  return verifyStatement('hold' in fields ? 'hold-release' : 'hold', fields, sig, fields.key);
}
