/** Sessions, checkpoints and rewinds as the console sees them. Times are Unix milliseconds on the peer's clock. */
import { z } from 'zod';
import { countOf, plainText } from './plain-text.ts';

const count = z.number().int().min(0);
const time = z.number().min(0).max(8e15);
const text = z.string();

export const sessionSummarySchema = z.object({
  id: text,
  title: text,
  workspace: text,
  updatedAt: time.nullable(),
  events: count,
  forkedFrom: text.nullable(),
});
export type SessionSummary = z.output<typeof sessionSummarySchema>;

export const sessionListSchema = z.object({
  /** Most recently changed first. */
  sessions: z.array(sessionSummarySchema),
  total: count,
  /** Sessions that are not listed because their workspace is outside the agent's home. */
  elsewhere: count,
});
export type SessionList = z.output<typeof sessionListSchema>;

/** Whether the process that writes a session has ended. Where it is `unknown`, the operator must say so. */
export const writerSchema = z.object({ state: z.enum(['running', 'stopped', 'unknown']), detail: text });
export type Writer = z.output<typeof writerSchema>;

export const timelinePointSchema = z.object({
  sequence: count,
  /** The sequence to rewind to, to return to just before this point. */
  before: count,
  kind: z.enum(['checkpoint', 'damaged', 'rewind', 'fork']),
  at: time.nullable(),
  tool: text,
  files: count,
  /** The first few. */
  paths: z.array(text),
});
export type TimelinePoint = z.output<typeof timelinePointSchema>;

/** A rewind or an undo that was carried out. What it overwrote or cut is kept under its number. */
export const savedRewindSchema = z.object({
  id: count,
  kind: z.enum(['rewind', 'undo', 'interrupted']),
  at: time,
  /** For a rewind, the sequence that it went to; for an undo, the number of what it undid. */
  target: count,
  files: count,
  /** `superseded`: a later rewind has cut the log further back, and must be undone first. */
  state: z.enum(['undoable', 'undone', 'superseded']),
});
export type SavedRewind = z.output<typeof savedRewindSchema>;

export const timelineSchema = z.object({
  session: sessionSummarySchema,
  writer: writerSchema,
  /** Newest first. */
  points: z.array(timelinePointSchema),
  /** Whether there are older points than these. */
  more: z.boolean(),
  /** The latest, newest first. */
  rewinds: z.array(savedRewindSchema),
});
export type Timeline = z.output<typeof timelineSchema>;

export const previewFileSchema = z.object({
  path: text,
  /** `leave` should change but cannot, which makes a result partial. `unnamed` is new and in no checkpoint. */
  action: z.enum(['restore', 'delete', 'leave', 'unnamed']),
  why: text,
  /** A unified diff from the file as it is to the file as it would be; empty if none can be shown. */
  patch: z.string(),
  /** Why the patch is missing or incomplete; else empty. */
  note: text,
});
export type PreviewFile = z.output<typeof previewFileSchema>;

export const previewSchema = z.object({
  /** Stands for the log and the files as they were previewed. The rewind is refused if either has changed. */
  token: text,
  writer: writerSchema,
  eventsCut: count,
  counts: z.object({ restore: count, delete: count, leave: count, unnamed: count, unchanged: count }),
  /** One page, with the files that would be left first. */
  files: z.array(previewFileSchema),
  nextOffset: count.nullable(),
});
export type Preview = z.output<typeof previewSchema>;

export const rewindResultSchema = z.object({
  outcome: z.enum(['complete', 'partial']),
  /** The number to undo it by. */
  id: count,
  restored: count,
  deleted: count,
  unchanged: count,
  eventsCut: count,
  leftCount: count,
  left: z.array(z.object({ path: text, why: text })),
});
export type RewindResult = z.output<typeof rewindResultSchema>;

/** Where to go: back to an event, named by its sequence or its id, or to just before an earlier rewind. */
export const destinationSchema = z.union([
  z.strictObject({ sequence: count.optional(), eventId: z.string().max(200).optional() }),
  z.strictObject({ undo: count }),
]);
export type Destination = z.output<typeof destinationSchema>;

const session = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,127}$/, 'A session id is letters, digits, "_" and "-", led by a letter or digit.');
const limit = z.number().int().min(1).max(200).default(50);
const page = { offset: count.default(0), limit };

/** These join `agentRequests`, which brings the rule for a reason. */
export const checkpointArguments = {
  listSessions: z.strictObject(page),
  /** `before` is the sequence of the last point of the previous page. */
  listCheckpoints: z.strictObject({ session, before: count.optional(), limit }),
  previewRewind: z.strictObject({ session, to: destinationSchema, ...page }),
  rewind: z.strictObject({
    session,
    to: destinationSchema,
    /** From the preview. */
    token: z.string().max(64),
    /** The operator's word that the session's writer has ended, for when that cannot be seen. */
    writerStopped: z.boolean().default(false),
  }),
  /** Copies the session through `sequence`, or all of it. */
  forkSession: z.strictObject({ session, name: session, sequence: count.optional() }),
};

export const NOT_RECORDED =
  'Only files that a checkpoint names are changed. Edits made without a checkpoint first, such as by a shell command, ' +
  'are not covered. Links, owners and times are not recorded, and new empty folders stay.';

export const ACTION_WORDS: Record<PreviewFile['action'], string> = {
  restore: 'Restore',
  delete: 'Delete',
  leave: 'Leave',
  unnamed: 'Keep',
};

export function pointTitle({ kind, tool }: TimelinePoint): string {
  return { checkpoint: tool || 'checkpoint', damaged: 'damaged checkpoint', rewind: 'rewound', fork: 'forked' }[kind];
}

export function rewindTitle({ kind, target }: SavedRewind): string {
  const to = target === 0 ? 'the start' : `#${target}`;
  return { rewind: `Rewound to ${to}`, undo: `Undid rewind ${target}`, interrupted: 'Cut short, then edited' }[kind];
}

/** For the history: the session and the point that a request is about, in brackets; empty if it is about none. */
export function placeText(args: object): string {
  const { session, to } = args as { session?: string; to?: Destination };
  if (session === undefined) return '';
  const where = to && ('undo' in to ? `undoing rewind ${to.undo}` : `to ${to.eventId ?? `#${String(to.sequence)}`}`);
  return ` (${session}${where ? `, ${where}` : ''})`;
}

export function previewText({ counts, eventsCut }: Preview): string {
  return `${countOf(counts.restore, 'file')} to restore, ${counts.delete.toLocaleString('en-US')} to delete, ${countOf(eventsCut, 'event')} to cut`;
}

export function resultText({ restored, deleted, leftCount, eventsCut }: RewindResult): string {
  const left = leftCount === 0 ? '' : `, ${countOf(leftCount, 'file')} not put back`;
  return `${countOf(restored, 'file')} restored, ${deleted.toLocaleString('en-US')} deleted, ${countOf(eventsCut, 'event')} cut${left}`;
}

/** The diffs of a page as one patch, headed as git heads them. */
export function patchOf(files: PreviewFile[]): string {
  return files
    .filter(({ patch }) => patch !== '')
    .map(({ path, patch }) => `diff --git a/${plainText(path)} b/${plainText(path)}\n${patch}`)
    .join('');
}
