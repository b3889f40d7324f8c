import { z } from 'zod';
import { BLOB_NAME } from './blobs.ts';
import { EVENT, FILES, NEWLINE, parseEvent, timeOf, type EventHead } from './format.ts';
import type { Session } from './session.ts';

/** Payloads can be large, so an event only says where its line is. */
export interface LoggedEvent extends EventHead {
  at: number | null;
  start: number;
  end: number;
  /** The process that a checkpoint names as the session's writer. */
  writer: unknown;
}

const entrySchema = z.object({
  path: z.string(),
  blob: z.string().regex(BLOB_NAME, 'expected 64 lower-case hex digits').optional(),
  absent: z.boolean().optional(),
  skipped: z.boolean().optional(),
  bytes: z.number().int().min(0).optional(),
  mode: z.number().int().min(0).max(0xffff_ffff).optional(),
});
export type Entry = z.output<typeof entrySchema>;

const checkpointSchema = z.object({
  tool: z.string().default(''),
  files: z.array(entrySchema),
  /** Later versions of zero say which workspace the paths are in. */
  workspaceRoot: z.string().optional(),
  // The rest are ours. zero carries them unread.
  /** No path went through a link when it was captured. */
  resolved: z.boolean().optional(),
  /** Folders whose every file is in `files`, but for those at or under a path in `omitted`. */
  folders: z.array(z.string()).optional(),
  omitted: z.array(z.string()).optional(),
});
export type Checkpoint = z.output<typeof checkpointSchema>;

export class Log {
  readonly bytes: Buffer;
  readonly events: LoggedEvent[] = [];
  readonly #session: Session;

  constructor(session: Session, bytes = session.logBytes()) {
    this.#session = session;
    this.bytes = bytes;
    for (let start = 0, end: number, number = 1; start < bytes.length; start = end, number++) {
      end = bytes.indexOf(NEWLINE, start) + 1;
      const line = bytes.toString('utf8', start, end);
      if (line.trim() === '') continue;
      const event = parseEvent(line);
      if (!event) throw session.corrupt(`line ${number} of ${FILES.log} is not an event`);
      const { sequence, type, createdAt, payload } = event;
      if (sequence <= (this.events.at(-1)?.sequence ?? 0)) {
        throw session.corrupt(`line ${number} of ${FILES.log} repeats a sequence or goes back`);
      }
      const writer =
        type === EVENT.checkpoint ? (payload as { writer?: unknown } | null | undefined)?.writer : undefined;
      this.events.push({ sequence, type, at: timeOf(createdAt), start, end, writer });
    }
  }

  line({ start, end }: LoggedEvent): string {
    return this.bytes.toString('utf8', start, end);
  }

  decode(event: LoggedEvent): z.ZodSafeParseResult<Checkpoint> {
    return checkpointSchema.safeParse(parseEvent(this.line(event))?.payload);
  }

  /** Passing over a checkpoint that does not decode would let a later state stand in for it, so that is refused. */
  *checkpoints(events: LoggedEvent[]): Generator<[sequence: number, checkpoint: Checkpoint]> {
    for (const event of events.filter(({ type }) => type === EVENT.checkpoint)) {
      const { data, error } = this.decode(event);
      if (error) {
        const [issue] = error.issues;
        const where = ['payload', ...(issue?.path ?? [])].join('.');
        throw this.#session.corrupt(`checkpoint ${event.sequence} does not decode (${where}: ${issue?.message ?? ''})`);
      }
      yield [event.sequence, data];
    }
  }
}

/** Found in the text, so that a checkpoint which does not decode still keeps its blobs. */
export function blobsNamedIn(log: Buffer): Set<string> {
  return new Set(
    Array.from(log.toString('latin1').matchAll(/"blob"\s*:\s*"([0-9a-f]{64})"/g), ([, name = '']) => name),
  );
}
