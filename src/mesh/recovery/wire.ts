/** The three messages between a console and an agent. Their keys are clear of the fleet's rate filters. */
import { z } from 'zod';
import { jsonOrUndefined } from '../../shared/json.ts';
import { agentIdSchema, problemSchema } from '../../shared/recovery.ts';
import type { Sample } from '../link.ts';
import { signText, parsePublicKey, verifyText, type Signer } from '../signing.ts';

export const AGENTS_ROOT = 'allstop/agents/';
export const statusKey = (peer: string): string => `${AGENTS_ROOT}status/${peer}`;
export const requestKey = (peer: string): string => `${AGENTS_ROOT}request/${peer}`;
export const answerKey = (asker: string): string => `${AGENTS_ROOT}reply/${asker}`;

const hexId = z.string().regex(/^[0-9a-f]{32}$/);
const rawKey = z.string().regex(/^[\w-]{43}$/);

/** A request names one launch of the agent and a time on that launch's steady clock, so it is good nowhere else. */
const session = z.object({ launch: hexId, clock: z.number() });
export type Session = z.infer<typeof session>;

export const MAX_ECHOES = 32;
/** Anyone may send one to an agent's request key. It proves nothing and is only repeated in a status. */
export const challengeSchema = z.strictObject({ challenge: hexId });

const MESSAGES = {
  status: z.object({
    peer: agentIdSchema,
    session,
    wallClock: z.number(),
    status: z.unknown(),
    /** The challenges heard since the last status. */
    echoes: z.array(hexId).max(MAX_ECHOES),
  }),
  request: z.object({
    peer: agentIdSchema,
    session,
    /** The same on every attempt, so that a change is applied once. */
    id: hexId,
    /** New on every attempt, so that a captured one is of no use. */
    nonce: hexId,
    /** Since the first attempt. */
    ageMs: z.number().min(0),
    action: z.string().max(64),
    args: z.unknown(),
    /** As the signer names itself, for the record. */
    operator: z.string().max(300),
    asker: hexId,
    sealTo: rawKey,
  }),
  reply: z.object({ peer: agentIdSchema, nonce: hexId, sealedBy: rawKey, sealed: z.string() }),
};
type Kind = keyof typeof MESSAGES;
export type WireMessage<Of extends Kind> = z.infer<(typeof MESSAGES)[Of]>;

export const outcomeSchema = z.union([
  z.object({ ok: z.literal(true), value: z.unknown() }),
  problemSchema.extend({ ok: z.literal(false) }),
]);

/** What a reply holds under its seal. */
export const replySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('answer'), outcome: outcomeSchema }),
  z.object({ kind: z.literal('working') }),
  /** This attempt was turned away. `begun` says that an earlier one was not. */
  z.object({ kind: z.literal('refused'), problem: problemSchema, begun: z.boolean() }),
  z.object({ kind: z.literal('out-of-date'), session }),
]);
export type ReplyBody = z.infer<typeof replySchema>;

/** Asks what became of the request with the same id. If it never arrived, it is barred from arriving later. */
export const FIND_OUT = 'findOut';
/** How long an agent can answer that. */
export const KEEP_OUTCOMES_MS = 90 * 86_400_000;

const envelope = z.object({ key: z.string().regex(/^[\w-]{43}=$/), body: z.string(), sig: z.string() });

// The body travels as text, so the bytes that are checked are the bytes that are read.
const signedText = (kind: Kind, body: string): string => `allstop/agent-${kind}-1\n${body}`;

export function signMessage<Of extends Kind>(kind: Of, message: WireMessage<Of>, signer: Signer): string {
  const body = JSON.stringify(message);
  return JSON.stringify({ key: signer.publicKey, body, sig: signText(signedText(kind, body), signer.privateKey) });
}

export interface Received<Of extends Kind> {
  /** The key that claims to have signed it. */
  key: string;
  message: WireMessage<Of>;
  /** This costs more than all the rest, so a reader makes its cheap checks first. */
  isGenuine(): boolean;
}

export function readMessage<Of extends Kind>(kind: Of, sample: Sample): Received<Of> | null {
  const outer = envelope.safeParse(jsonOrUndefined(String(sample.payload))).data;
  const message = outer && MESSAGES[kind].safeParse(jsonOrUndefined(outer.body)).data;
  if (!outer || !message) return null;
  return {
    key: outer.key,
    message: message as WireMessage<Of>,
    isGenuine() {
      const key = parsePublicKey(outer.key);
      return key !== null && verifyText(signedText(kind, outer.body), outer.sig, key);
    },
  };
}
