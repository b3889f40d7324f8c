/** What consoles tell each other about approvals and drills: signed, dated, and repeated for as long as it holds. */
import type { z } from 'zod';
import { consoleKey } from '../../mesh/keys.ts';
import { finite, type Message } from '../../mesh/messages.ts';
import { signStatement, verifyStatement } from '../../mesh/signing.ts';
import type { SafetyContext } from '../safety/context.ts';

type Topic = 'approval' | 'drill';
/** One that has not been repeated for this long is over. */
export const FORGET_MS = 4000;

export interface Heard<Said> {
  said: Said;
  at: number;
  /** Null unless it is signed by a key that is believed here. */
  signer: { name: string; key: string } | null;
}

export function say({ link, credentials: { signer } }: SafetyContext, topic: Topic, said: object): void {
  const fields = { said, at: Date.now(), key: signer?.publicKey ?? null };
  link.put(consoleKey(topic), JSON.stringify({ ...fields, sig: signer && signStatement(topic, fields, signer) }));
}

/** Null if it is on another topic, malformed or out of date. */
export function hear<Said>(
  { credentials, settings }: SafetyContext,
  message: Message<'console'>,
  topic: Topic,
  schema: z.ZodType<Said>,
): Heard<Said> | null {
  if (message.topic !== topic) return null;
  const { data: said } = schema.safeParse(message.body.said);
  const at = finite(message.body.at);
  if (said === undefined || at === null || Math.abs(Date.now() - at) > settings.limits.freshnessS * 1000) return null;
  const key = typeof message.body.key === 'string' ? message.body.key : '';
  const name = credentials.operatorOf(key);
  const signed = name !== null && verifyStatement(topic, { said, at, key }, message.body.sig, key);
  return { said, at, signer: signed ? { name, key } : null };
}
