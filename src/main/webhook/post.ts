/** One attempt to deliver one message, in the Standard Webhooks format. */
import { createHmac, randomUUID } from 'node:crypto';
import { lookup } from 'node:dns';
import type { IncomingMessage } from 'node:http';
import type { LookupFunction } from 'node:net';
import { errorCode } from '../../shared/error-code.ts';
import { SECRET_PREFIX, type Target } from './target.ts';

const TIMEOUT_MS = 15_000;

export interface Message {
  /** The same in every attempt, so that a receiver can tell a repeat. */
  id: string;
  type: string;
  body: string;
}

export interface Failure {
  /** Never holds any of the address, or the receiver's own words. */
  why: string;
  /** The receiver has asked for no more messages. */
  gone?: boolean;
  retryAfterMs?: number;
}

/** `text` is what chat services show, and they obey markup in it, so it must hold nothing that a peer wrote. */
export function newMessage(type: string, text: string, data: object): Message {
  const body = JSON.stringify({ type, timestamp: new Date().toISOString(), text, data });
  return { id: `msg_${randomUUID().replaceAll('-', '')}`, type, body };
}

function headersFor({ secret }: Target, { id, body }: Message): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const key = Buffer.from(secret.slice(SECRET_PREFIX.length), 'base64');
  return {
    'content-type': 'application/json',
    'user-agent': 'Allstop',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`,
  };
}

let lookingUp: Promise<void> = Promise.resolve();

/** A look-up cannot be cancelled, and holds one of the four threads that also save a stop. So they take turns. */
function lookUpInTurn(signal: AbortSignal): LookupFunction {
  return (host, options, answer) => {
    const look = (done: () => void): void =>
      lookup(host, options, (...found) => {
        done();
        answer(...found);
      });
    lookingUp = lookingUp.then(() => (signal.aborted ? undefined : new Promise<void>(look)));
  };
}

/** Null once the receiver has taken it. Follows no redirect, and reads no more of the answer than its headers. */
export async function post(
  target: Target,
  message: Message,
  { cancel, timeoutMs = TIMEOUT_MS }: { cancel?: AbortSignal; timeoutMs?: number } = {},
): Promise<Failure | null> {
  const { request } = target.url.startsWith('https:') ? await import('node:https') : await import('node:http');
  const late = AbortSignal.timeout(timeoutMs);
  const signal = cancel ? AbortSignal.any([cancel, late]) : late;
  const headers = headersFor(target, message);
  return new Promise((resolve) => {
    request(target.url, { method: 'POST', headers, signal, agent: false, lookup: lookUpInTurn(signal) })
      .on('response', (response) => {
        resolve(failureIn(response));
        response.destroy();
      })
      .on('error', (error) => {
        // The error's message may name the host.
        const why = late.aborted
          ? `The receiver did not answer within ${timeoutMs / 1000} s.`
          : `The receiver was not reached (${errorCode(error) || 'no reason given'}).`;
        resolve({ why });
      })
      .on('close', () => resolve({ why: 'The receiver hung up without an answer.' }))
      .end(message.body);
  });
}

function failureIn({ statusCode: status = 0, headers }: IncomingMessage): Failure | null {
  if (status >= 200 && status < 300) return null;
  if (status >= 300 && status < 400)
    return { why: `The receiver answered with a redirect (${status}), which is not followed. Set the final address.` };
  if (status === 410)
    return { why: 'The receiver wants no more messages (410). Set the webhook again to restart it.', gone: true };
  const asked = headers['retry-after'] ?? '';
  const retryAfterMs = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return { why: `The receiver answered ${status}.`, retryAfterMs: retryAfterMs > 0 ? retryAfterMs : 0 };
}
