/**
 * The diagnostic log of this process. A note only joins a list in memory, and never throws, so it may be made anywhere,
 * even on the way to a stop. The history is the record of what was done; this is for finding out why Allstop failed.
 */
import { knownSecretsIn, redact } from '../../shared/secrets.ts';
import { plainLines, plainText } from '../../shared/plain-text.ts';
import { appendLog, appendLogNow, logFolder } from './log-files.ts';

export type LogEvent = 'start' | 'end' | 'fleet' | 'link' | 'alarm' | 'fault' | 'screen-fault' | 'crash';

const WRITE_AFTER_MS = 500;
const RETRY_AFTER_MS = 5000;
const MAX_TEXT = 4000;
/** The notes that wait in memory while the disk is full or hung. */
const MAX_WAITING = 100;
/** For each kind of event, so that a fault in a loop cannot push out the lines that led up to it. */
export const NOTES_A_MINUTE = 20;

/** A webhook's address is a secret in its path and query, and sometimes in its host. */
const WEB_SECRETS = /\bhttps?:\/\/\S+|\bwhsec_\S+|\bAGE-SECRET-KEY-\S+/g;

export function withoutSecrets(text: string): string {
  return redact(text, knownSecretsIn(process.env)).replace(WEB_SECRETS, '[redacted]');
}

/** An error's other properties are left out, since libraries put their input there. */
export function describeFault(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return typeof error === 'string' ? error : `A thrown ${typeof error}`;
  const cause = error.cause === undefined || depth > 2 ? '' : `\nCaused by ${describeFault(error.cause, depth + 1)}`;
  return (error.stack ?? error.message) + cause;
}

interface Entry {
  at: Date;
  event: LogEvent;
  text: string;
  /** How many notes since the previous one were past a limit. */
  leftOutBefore?: number;
}

function lineOf({ at, event, text, leftOutBefore }: Entry): string {
  // Cut after blanking, or the cut could leave a piece of a secret that is no longer recognised.
  const safe = withoutSecrets(text).slice(0, MAX_TEXT);
  return `${plainText(JSON.stringify({ at, pid: process.pid, event, text: safe, leftOutBefore }))}\n`;
}

export class DiagnosticLog {
  readonly #folder: string;
  readonly #minutes = new Map<LogEvent, { since: number; notes: number }>();
  #waiting: Entry[] = [];
  #leftOut = 0;
  #failed = false;
  #writing = false;

  constructor(folder: string) {
    this.#folder = folder;
  }

  note(event: LogEvent, text: string, at = new Date()): void {
    if (!this.#withinRate(event) || this.#waiting.length >= MAX_WAITING) {
      this.#leftOut++;
      return;
    }
    this.#waiting.push({ at, event, text: text.slice(0, MAX_TEXT * 4), leftOutBefore: this.#leftOut || undefined });
    this.#leftOut = 0;
    this.#writeSoon();
  }

  /** Resolves once what was waiting is on disk, or has been kept for another try. */
  async flush(): Promise<void> {
    if (this.#waiting.length === 0) return;
    let taken: Entry[] = [];
    await appendLog(this.#folder, () => this.#textOf((taken = this.#waiting.splice(0)))).then(
      () => (this.#failed = false),
      () => {
        this.#failed = true;
        this.#waiting = [...taken, ...this.#waiting];
      },
    );
  }

  flushNow(): void {
    try {
      appendLogNow(this.#folder, this.#textOf(this.#waiting.splice(0)));
    } catch {
      // The process is ending, and its exit code must go on saying what became of its job.
    }
  }

  /** A failed write may have left half a line. */
  #textOf(entries: Entry[]): string {
    return (this.#failed ? '\n' : '') + entries.map(lineOf).join('');
  }

  /** One write at a time, so that a hung disk holds at most one of Node's few file threads. */
  #writeSoon(): void {
    const write = async (): Promise<void> => {
      await this.flush();
      this.#writing = false;
      if (this.#waiting.length > 0) this.#writeSoon();
    };
    if (this.#writing) return;
    this.#writing = true;
    setTimeout(() => void write(), this.#failed ? RETRY_AFTER_MS : WRITE_AFTER_MS).unref();
  }

  #withinRate(event: LogEvent): boolean {
    const now = performance.now();
    const last = this.#minutes.get(event);
    const minute = last && now - last.since < 60_000 ? last : { since: now, notes: 0 };
    this.#minutes.set(event, minute);
    return ++minute.notes <= NOTES_A_MINUTE;
  }
}

let wanted: { dataDir: string; program: string } | undefined;
let log: DiagnosticLog | undefined;

/** Says where this process logs. It touches no file, and a process that never makes a note leaves no trace. */
export function useLog(dataDir: string, program: string): void {
  wanted = { dataDir, program };
}

export function note(event: LogEvent, text: string): void {
  if (!wanted) return;
  if (!log) {
    const opened = (log = new DiagnosticLog(logFolder(wanted.dataDir)));
    opened.note('start', wanted.program, new Date(performance.timeOrigin));
    process.once('exit', (code) => {
      opened.note('end', `Exit code ${code}`);
      opened.flushNow();
    });
  }
  log.note(event, text);
}

export function noteFault(error: unknown): void {
  note('fault', describeFault(error));
}

/** Logs a bug of ours and prints it. Its message may quote a peer, so that is not left to Node. */
export function printFault(error: unknown): void {
  noteFault(error);
  process.stderr.write(`Fault: ${plainLines(withoutSecrets(describeFault(error)))}\n`);
}

export async function flushLog(): Promise<void> {
  await log?.flush();
}
