/** Consoles ask each other whether they still believe certain keys, and sign their answers. */
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { newHexId } from '../../mesh/ids.ts';
import { consoleKey } from '../../mesh/keys.ts';
import type { Message } from '../../mesh/messages.ts';
import { TokenBucket } from '../../mesh/rate-limit.ts';
import { publicKeyText, signStatement, verifyStatement } from '../../mesh/signing.ts';
import type { Station } from '../station.ts';

const PURPOSE = 'trust-answer';
const ROUNDS = 3;
const ROUND_MS = 600;
const MAX_ANSWERS = 500;

const keysSchema = z.array(z.string().max(44)).max(200);
const questionSchema = z.object({ question: z.string().max(64), keys: keysSchema });
const answerSchema = z.object({
  answer: z.string().max(64),
  consoleId: z.string().max(200),
  /** Repeated, so that the answer to a question about other keys cannot be passed off as this one's. */
  asked: keysSchema,
  believed: keysSchema,
  key: z.string().max(44).nullable(),
  sig: z.string().max(128).nullable(),
});

export interface TrustAnswer {
  consoleId: string;
  believed: string[];
  /** Null if it was not signed, as while nobody is signed in there. */
  signedBy: string | null;
}

export function believes({ credentials }: Station, key: string): boolean {
  const authority = credentials.authority();
  const resumeKeys = authority.scheme === 'signed-assertion' ? authority.keys.map(publicKeyText) : [];
  return credentials.operatorOf(key) !== null || resumeKeys.includes(key);
}

export function answerTrustQuestions(station: Station): void {
  const limit = new TokenBucket(12, 1);
  station.consoleListeners.add(({ topic, body }) => {
    const asked = topic === 'trust' ? questionSchema.safeParse(body).data : undefined;
    if (!asked || limit.take()) return;
    const { signer } = station.credentials;
    const fields = {
      answer: asked.question,
      consoleId: station.consoleId,
      asked: asked.keys,
      believed: asked.keys.filter((key) => believes(station, key)),
      key: signer?.publicKey ?? null,
    };
    const sig = signer && signStatement(PURPOSE, fields, signer);
    station.link.put(consoleKey('trust'), JSON.stringify({ ...fields, sig }), 'bulk');
  });
}

export async function askConsoles(station: Station, keys: string[]): Promise<TrustAnswer[]> {
  const question = newHexId();
  const answers = new Map<string, TrustAnswer>();
  const listen = ({ topic, body }: Message<'console'>): void => {
    const heard = topic === 'trust' ? answerSchema.safeParse(body).data : undefined;
    if (heard?.answer !== question || heard.asked.join() !== keys.join() || answers.size >= MAX_ANSWERS) return;
    const { sig, ...fields } = heard;
    const { consoleId, believed, key } = fields;
    const answer = { consoleId, believed, signedBy: verifyStatement(PURPOSE, fields, sig, key) ? key : null };
    // Known by all that it says, so that a forgery cannot take the place of a true answer.
    answers.set(JSON.stringify(answer), answer);
  };
  station.consoleListeners.add(listen);
  for (let round = 0; round < ROUNDS; round++) {
    station.link.put(consoleKey('trust'), JSON.stringify({ question, keys }), 'bulk');
    await sleep(ROUND_MS);
  }
  station.consoleListeners.delete(listen);
  return [...answers.values()];
}
