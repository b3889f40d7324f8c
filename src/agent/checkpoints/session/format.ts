/** The session format of the coding agent zero. Nothing here loads a schema, so that a hook starts quickly. */
import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'lossless-json';
import { jsonOrUndefined } from '../../../shared/json.ts';
import { CheckpointRefusal, orNull } from '../refusal.ts';

export const FILES = {
  metadata: 'metadata.json',
  log: 'events.jsonl',
  lock: 'session.lock',
  blobs: 'checkpoints/blobs',
} as const;

export const EVENT = {
  checkpoint: 'session_checkpoint',
  rewind: 'session_rewind',
  fork: 'session_fork',
  usage: 'provider_usage',
} as const;

export const NEWLINE = 0x0a;

/** Where zero keeps its own, unless the agent has told its run otherwise. */
export function defaultSessionsDir(env: Record<string, string | undefined>): string {
  if (env.ALLSTOP_SESSIONS_DIR) return env.ALLSTOP_SESSIONS_DIR;
  const dataHome = env.XDG_DATA_HOME?.trim() ?? '';
  return join(dataHome === '' ? join(homedir(), '.local', 'share') : dataHome, 'zero', 'sessions');
}

function isSessionId(id: string): boolean {
  return /^[A-Za-z0-9][\w-]{0,127}$/.test(id);
}

export function sessionIdsIn(folder: string): string[] {
  return (orNull(() => readdirSync(folder), 'ENOENT') ?? []).filter(isSessionId);
}

export function checkSessionId(id: string): void {
  if (isSessionId(id)) return;
  throw new CheckpointRefusal(
    'invalid',
    `"${id.slice(0, 200)}" is not a session id. Use up to 128 letters, digits, "_" and "-", starting with a letter or digit.`,
  );
}

export function timestamp(at: Date): string {
  return at.toISOString().replace(/\.\d+Z$/, 'Z');
}

export function timeOf(text: unknown): number | null {
  const time = typeof text === 'string' ? Date.parse(text) : NaN;
  return time >= 0 && time <= 8e15 ? time : null;
}

/** JSON as Go writes it, with a newline. Numbers that came from `lossless-json` keep every digit. */
export function goJson(value: object, indent?: number): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${String(stringify(value, null, indent)).replace(/[<>&\u2028\u2029]/g, escape)}\n`;
}

export interface EventHead {
  sequence: number;
  type: string;
}

export function eventLine(
  sessionId: string,
  { sequence, type }: EventHead,
  createdAt: unknown,
  payload: unknown,
): string {
  return goJson({ id: `${sessionId}:${sequence}`, sessionId, sequence, type, createdAt, payload });
}

export function parseObject(text: string): Record<string, unknown> | null {
  const value = jsonOrUndefined(text);
  return typeof value === 'object' && !Array.isArray(value) ? (value as Record<string, unknown> | null) : null;
}

export type Event = EventHead & { createdAt?: unknown; payload?: unknown };

export function parseEvent(line: string): Event | null {
  const event = parseObject(line);
  const sound = typeof event?.type === 'string' && Number.isSafeInteger(event.sequence) && Number(event.sequence) > 0;
  return sound ? (event as unknown as Event) : null;
}

/** Drops a torn write from the end of a log, and ends a whole last line with its newline. */
export function wholeLines(log: Buffer): Buffer {
  const end = log.lastIndexOf(NEWLINE) + 1;
  const tail = log.toString('utf8', end);
  // Lines that end in a bare carriage return are no torn write, and dropping them would lose the whole log.
  const whole = tail !== '' && (parseObject(tail) !== null || /\r\S/.test(tail));
  return whole ? Buffer.concat([log, Buffer.of(NEWLINE)]) : log.subarray(0, end);
}
