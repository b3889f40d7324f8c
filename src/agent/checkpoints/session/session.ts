import fs, { constants } from 'node:fs';
import { LosslessNumber, parse } from 'lossless-json';
import { isTooDeep } from '../../../shared/nesting.ts';
import { Folder, readAt, uniqueSuffix } from '../disk/folder.ts';
import { closing, libc, LOCK_EX_NOW } from '../disk/libc.ts';
import { LOCK_WAIT_MS, MAX_LOG_BYTES, MAX_METADATA_BYTES, sizeText } from '../limits.ts';
import { CheckpointRefusal, orNull } from '../refusal.ts';
import {
  checkSessionId,
  eventLine,
  FILES,
  goJson,
  NEWLINE,
  parseEvent,
  parseObject,
  timestamp,
  wholeLines,
  type EventHead,
} from './format.ts';

export type Metadata = Record<string, unknown>;

export function textOf(field: unknown): string {
  return typeof field === 'string' ? field : '';
}

export function countOf(field: unknown): number {
  const count = field instanceof LosslessNumber ? Number(field.value) : 0;
  // Short of the largest, so that the next event's number is exact too.
  return Number.isInteger(count) && count > 0 && count < Number.MAX_SAFE_INTEGER ? count : 0;
}

/** One session's folder. Its writer may be less trusted than we are, so no link in it is followed. */
export class Session {
  readonly id: string;
  readonly folder: Folder;

  private constructor(id: string, folder: Folder) {
    this.id = id;
    this.folder = folder;
  }

  static use<Result>(sessionsDir: string, id: string, work: (session: Session) => Result): Result {
    checkSessionId(id);
    const folder = orNull(() => Folder.open(sessionsDir).use((root) => root.child(id)), 'ENOENT', 'ENOTDIR');
    if (!folder) throw new CheckpointRefusal('unknown-session', `There is no session "${id}" in ${sessionsDir}.`);
    return folder.use(() => work(new Session(id, folder)));
  }

  /** Builds a session under a name that no reader lists, then shows it whole. False if the id is taken. */
  static create(
    sessionsDir: string,
    id: string,
    fields: Metadata,
    now: Date,
    fill?: (session: Session) => void,
  ): boolean {
    checkSessionId(id);
    fs.mkdirSync(sessionsDir, { recursive: true, mode: 0o700 });
    return Folder.open(sessionsDir).use((root) => {
      if (root.stat(id)) return false;
      const draft = `.${id}.tmp-${uniqueSuffix()}`;
      try {
        root.ensureChild(draft, 0o700).use((folder) => {
          const time = timestamp(now);
          folder.create(FILES.log, '', fs.fsyncSync);
          folder.replace(
            FILES.metadata,
            goJson({ sessionId: id, ...fields, createdAt: time, updatedAt: time, eventCount: 0 }, 2),
          );
          fill?.(new Session(id, folder));
        });
        if (orNull(() => root.rename(draft, id), 'ENOTEMPTY', 'EEXIST') === null) return false;
        root.sync();
        return true;
      } finally {
        if (root.stat(draft)) root.removeFolder(draft, true);
      }
    });
  }

  /** Holds zero's own lock during `work`, which must not take it again. It ends with the process, however that ends. */
  locked<Result>(work: () => Result, waitMs = LOCK_WAIT_MS): Result {
    const nothing = (): void => undefined;
    if (!this.folder.stat(FILES.lock)) orNull(() => this.folder.create(FILES.lock, '', nothing), 'EEXIST');
    return closing(this.folder.open(FILES.lock, constants.O_RDWR), (fd) => {
      const deadline = performance.now() + waitMs;
      while (orNull(() => libc().flock(fd, LOCK_EX_NOW), 'EAGAIN', 'EINTR') === null) {
        if (performance.now() > deadline) {
          const message = `Another process has held the lock of session "${this.id}" for ${waitMs / 1000} s. Nothing was changed.`;
          throw new CheckpointRefusal('lock-timeout', message);
        }
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
      }
      return work();
    });
  }

  corrupt(what: string): CheckpointRefusal {
    return new CheckpointRefusal('corrupt', `Session "${this.id}" is damaged: ${what}. Nothing was changed.`);
  }

  metadata(): Metadata {
    const text = this.#read(FILES.metadata, MAX_METADATA_BYTES).toString();
    if (!parseObject(text)) throw this.corrupt(`${FILES.metadata} is missing or is not a JSON object`);
    return parseExactly(text);
  }

  /** The log's whole lines. */
  logBytes(): Buffer {
    return wholeLines(this.#read(FILES.log, MAX_LOG_BYTES));
  }

  /** Under the lock. Reads only the end of the log, so a long session costs no more than a short one. */
  append(type: string, payload: object, now: Date): number {
    const counted = countOf(this.metadata().eventCount);
    const { O_RDWR, O_APPEND, O_CREAT } = constants;
    const head = closing(this.folder.open(FILES.log, O_RDWR | O_APPEND | O_CREAT, 0o600), (fd) => {
      const { start, bytes } = readTail(fd);
      const whole = wholeLines(bytes);
      const lastLine = whole.toString().trimEnd().split('\n').at(-1) ?? '';
      const last = lastLine === '' ? 0 : parseEvent(lastLine)?.sequence;
      if (last === undefined) throw this.corrupt(`the last line of ${FILES.log} is not an event`);
      const next = { sequence: Math.max(last, counted) + 1, type };
      const line = (whole.length > bytes.length ? '\n' : '') + eventLine(this.id, next, timestamp(now), payload);
      if (start + whole.length + Buffer.byteLength(line) > MAX_LOG_BYTES)
        throw this.#tooLarge(FILES.log, MAX_LOG_BYTES);
      // Appending to a torn write would spoil this line as well.
      if (whole.length < bytes.length) fs.ftruncateSync(fd, start + whole.length);
      fs.writeFileSync(fd, line);
      fs.fsyncSync(fd);
      return next;
    });
    this.noteLastEvent(head, now);
    return head.sequence;
  }

  /** Under the lock. Brings the metadata in step with the log, and keeps every other field as it is. */
  noteLastEvent(last: EventHead | undefined, now: Date): void {
    const fields = { updatedAt: timestamp(now), eventCount: last?.sequence ?? 0, lastEventType: last?.type };
    this.folder.replace(FILES.metadata, goJson({ ...this.metadata(), ...fields }, 2));
  }

  #read(name: string, maxBytes: number): Buffer {
    const found = this.folder.read(name, maxBytes);
    if (found.kind === 'file') return found.content;
    if (found.kind === 'missing') return Buffer.alloc(0);
    throw found.kind === 'large' ? this.#tooLarge(name, maxBytes) : this.corrupt(`${name} is not a regular file`);
  }

  #tooLarge(name: string, maxBytes: number): CheckpointRefusal {
    const message = `${name} of session "${this.id}" is past its limit of ${sizeText(maxBytes)}. Start a new session.`;
    return new CheckpointRefusal('too-large', message);
  }
}

/** For an object that will be written again: its numbers keep every digit. */
export function parseExactly(text: string): Record<string, unknown> {
  try {
    const value = parse(text, null, { onDuplicateKey: ({ newValue }) => newValue });
    if (!isTooDeep(value)) return value as Record<string, unknown>;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  throw new CheckpointRefusal('too-large', 'The session holds JSON that is nested too deeply.');
}

/** Enough of the end of a log to hold its last whole line, and whatever follows that. */
function readTail(fd: number): { start: number; bytes: Buffer } {
  const { size } = fs.fstatSync(fd);
  for (let length = 64 * 1024; ; length *= 8) {
    if (length >= size) return { start: 0, bytes: readAt(fd, 0, size) };
    const bytes = readAt(fd, size - length, length);
    const first = bytes.indexOf(NEWLINE) + 1;
    if (bytes.toString('latin1', first, bytes.lastIndexOf(NEWLINE) + 1).trim() !== '') {
      return { start: size - length + first, bytes: bytes.subarray(first) };
    }
  }
}
