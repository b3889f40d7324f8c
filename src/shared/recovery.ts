/** What a console can ask of a peer's agent. A new request is one entry in `agentRequests` and one handler. */
import { z } from 'zod';
import { keyListSchema, keyRevokedSchema, operatorKeySchema } from './agent-keys.ts';
import { checkpointArguments, previewSchema, rewindResultSchema } from './checkpoints.ts';
import { sessionListSchema, sessionSummarySchema, timelineSchema } from './checkpoints.ts';
import { Refusal } from './refusal.ts';

/** Each way that a request can fail, with its heading on the screen. */
export const PROBLEMS = {
  invalid: 'Invalid request',
  forbidden: 'Forbidden',
  'rate-limited': 'Too many requests',
  'unknown-agent': 'No agent on this peer',
  unreachable: 'Peer unreachable',
  'outcome-unknown': 'Outcome unknown',
  'not-applied': 'Not applied',
  'key-changed': 'Agent key changed',
  'too-large': 'Too large',
  'agent-fault': 'Fault in the agent',
  'unknown-revision': 'Unknown revision',
  'not-an-ancestor': 'Not an ancestor',
  'git-failed': 'Git failed',
  'versioning-off': 'Versioning off',
  blocked: 'Something is in the way',
  'still-running': 'Still running',
  locked: 'Locked out',
  held: 'Held',
  'launch-failed': 'Launch failed',
  'unknown-session': 'Unknown session',
  'session-exists': 'Session exists',
  'no-workspace': 'Workspace not usable',
  'unknown-point': 'No such point',
  corrupt: 'Damaged session',
  'lock-timeout': 'Session busy',
  'writer-unknown': 'Writer may be running',
  'stale-preview': 'Preview out of date',
  'io-failed': 'Disk trouble',
} as const;
export type ProblemCode = keyof typeof PROBLEMS;

export const problemSchema = z.object({
  code: z.enum(Object.keys(PROBLEMS) as ProblemCode[]),
  message: z.string(),
});
export type Problem = z.infer<typeof problemSchema>;
export type Outcome<Value> = { ok: true; value: Value } | ({ ok: false } & Problem);

export class RecoveryError extends Refusal {
  readonly code: ProblemCode;

  constructor(code: ProblemCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function failure(code: ProblemCode, message: string): Outcome<never> {
  return { ok: false, code, message };
}

export const agentIdSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,127}$/, 'A peer id is letters, digits, ".", "_" and "-", led by a letter or digit.');
export const revisionSchema = z.string().regex(/^[0-9a-f]{7,40}$/i, 'A revision is 7 to 40 hexadecimal digits.');
export const reasonSchema = z.string().trim().min(1, 'Give a reason.').max(2000);

const time = z.number().min(0).max(8e15);
const count = z.number().int().min(0);

const version = z.object({ id: revisionSchema, author: z.string(), email: z.string(), at: time, subject: z.string() });
export type Version = z.infer<typeof version>;

const fileChange = z.object({ path: z.string(), change: z.enum(['added', 'modified', 'deleted', 'mode']) });
export type FileChange = z.infer<typeof fileChange>;

export const diffSchema = z.object({
  /** The first of `fileCount`. */
  files: z.array(fileChange),
  fileCount: count,
  /** A unified patch, with secrets blanked. */
  patch: z.string(),
  patchCut: z.boolean(),
});
export type Diff = z.infer<typeof diffSchema>;

const pathNote = z.object({ path: z.string(), why: z.string() });
export type PathNote = z.infer<typeof pathNote>;

/** The first few paths, and how many there are. */
const pathNotes = z.object({ first: z.array(pathNote), count });
export type PathNotes = z.infer<typeof pathNotes>;

const runStatus = z.object({
  /** `unproven` means that something may be running, but the agent cannot prove that it is its own. */
  state: z.enum(['not-started', 'running', 'stopping', 'stopped', 'exited', 'unproven']),
  detail: z.string().max(1000),
  since: time.nullable(),
});
export type RunStatus = z.infer<typeof runStatus>;

/** What an agent tells everyone, once a second. Times are on its own clock. */
export const agentStatusSchema = z.object({
  /** Null beside a peer that runs itself. */
  run: runStatus.nullable(),
  locked: z.boolean(),
  /** Why versioning is off, or null while it is on. */
  versioningOff: z.string().max(1000).nullable(),
  lastVersionAt: time.nullable(),
  notCovered: pathNotes,
  /** How many keys may ask. With none, every request is forbidden. */
  enrolledKeys: count,
  warnings: z.array(z.string().max(1000)).max(10),
});
export type AgentStatus = z.infer<typeof agentStatusSchema>;

/**
 * `changes` marks a request that alters the peer. Both ends record it before it happens, and it is applied at most
 * once. `title` names it in the history.
 */
export const agentRequests = {
  listVersions: {
    title: 'list versions',
    changes: false,
    /** `before` is the last version of the previous page. */
    args: z.strictObject({ before: revisionSchema.optional(), limit: z.number().int().min(1).max(200).default(50) }),
    result: z.object({ versions: z.array(version), more: z.boolean() }),
  },
  diffVersion: {
    title: 'show a version',
    changes: false,
    args: z.strictObject({ revision: revisionSchema }),
    result: z.object({ version, diff: diffSchema }),
  },
  previewRevert: {
    title: 'preview a revert',
    changes: false,
    args: z.strictObject({ revision: revisionSchema }),
    result: z.object({ version, diff: diffSchema, unsavedWork: z.boolean(), notRestored: pathNotes }),
  },
  revert: {
    title: 'revert',
    changes: true,
    args: z.strictObject({ revision: revisionSchema, reason: reasonSchema }),
    result: z.object({
      status: z.enum(['reverted', 'noop']),
      /** The newest version now. */
      head: revisionSchema,
      /** The state just before. Reverting to it undoes this revert. */
      previous: revisionSchema,
      fileCount: count,
      notRestored: pathNotes,
    }),
  },
  runOutput: {
    title: "read the run's output",
    changes: false,
    args: z.strictObject({}),
    result: z.object({ command: z.string(), output: z.string() }),
  },
  startRun: {
    title: 'start the run',
    changes: true,
    args: z.strictObject({ reason: reasonSchema }),
    result: z.object({ pid: count }),
  },
  listKeys: { title: 'list the enrolled keys', changes: false, args: z.strictObject({}), result: keyListSchema },
  revokeKey: {
    title: 'revoke an operator key',
    changes: true,
    args: z.strictObject({ key: operatorKeySchema, reason: reasonSchema }),
    result: keyRevokedSchema,
  },
  listSessions: {
    title: 'list sessions',
    changes: false,
    args: checkpointArguments.listSessions,
    result: sessionListSchema,
  },
  listCheckpoints: {
    title: 'list checkpoints',
    changes: false,
    args: checkpointArguments.listCheckpoints,
    result: timelineSchema,
  },
  previewRewind: {
    title: 'preview a rewind',
    changes: false,
    args: checkpointArguments.previewRewind,
    result: previewSchema,
  },
  rewind: {
    title: 'rewind',
    changes: true,
    args: checkpointArguments.rewind.extend({ reason: reasonSchema }),
    result: rewindResultSchema,
  },
  forkSession: {
    title: 'fork a session',
    changes: true,
    args: checkpointArguments.forkSession.extend({ reason: reasonSchema }),
    result: sessionSummarySchema,
  },
} as const;

export type RequestName = keyof typeof agentRequests;
export type RequestInput<Name extends RequestName> = z.input<(typeof agentRequests)[Name]['args']>;
export type RequestArguments<Name extends RequestName> = z.output<(typeof agentRequests)[Name]['args']>;
export type RequestResult<Name extends RequestName> = z.output<(typeof agentRequests)[Name]['result']>;

export const REQUEST_NAMES = Object.keys(agentRequests) as RequestName[];

/** The latest change asked of an agent from this console whose reply was lost. */
export interface Doubt {
  title: string;
  /** Null while the console is still finding out. */
  finding: { applied: boolean; text: string } | null;
}

export interface AgentView extends AgentStatus {
  peer: string;
  /** False once it has been silent for a few seconds; the rest is then its last word. */
  reachable: boolean;
  key: string;
  /** Another key that has spoken as this agent. Nothing is sent to it until an operator trusts it. */
  offeredKey: string | null;
  doubt: Doubt | null;
}

type RequestActions = {
  [Name in RequestName]: z.ZodType<
    { peer: string; args: RequestArguments<Name> },
    { peer: string; args: RequestInput<Name> }
  >;
};

/** Each request is also an action of the console, taking `{ peer, args }`. */
export const recoveryActions = {
  ...(Object.fromEntries(
    REQUEST_NAMES.map((name) => [name, z.strictObject({ peer: agentIdSchema, args: agentRequests[name].args })]),
  ) as unknown as RequestActions),
  trustAgentKey: z.strictObject({ peer: agentIdSchema, key: z.string().max(100) }),
};

export type RecoveryResults = { [Name in RequestName]: Outcome<RequestResult<Name>> } & { trustAgentKey: null };
