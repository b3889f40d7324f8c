/** The proof of a launch. It lies in the agent's private folder, and only while the run lives. */
import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { StateFile } from '../state-files.ts';

const pid = z.number().int().min(2);

const runRecordSchema = z.object({
  runId: z.string().min(1),
  /** The project's digest, a dash, and a random part that is new at each launch. */
  tag: z.string().regex(/^[0-9a-f]{16}-[0-9a-f]{32}$/),
  bootId: z.string(),
  /** When pid 1 started. A container that is started again keeps the boot id, and changes this. */
  initStart: z.number().optional(),
  /** The command itself if there is a cgroup, and otherwise its keeper. */
  leader: z.object({ pid, startTime: z.number().int() }),
  cgroup: z.string().nullable(),
  window: z.object({ socket: z.string(), serverPid: pid, id: z.string().regex(/^@\d+$/) }).nullable(),
  startedAt: z.number(),
});
export type RunRecord = z.infer<typeof runRecordSchema>;

/** Every process of a run inherits this variable, set to the launch's tag. */
export const RUN_VARIABLE = 'ALLSTOP_RUN';

export const recordFileIn = (stateDir: string): StateFile<RunRecord> =>
  new StateFile(join(stateDir, 'run', 'record.json'), runRecordSchema);

/** A digest, so that no transport can mangle a tag into looking like none. */
export const projectOf = (stateDir: string): string =>
  createHash('sha256').update(realpathSync(stateDir)).digest('hex').slice(0, 16);
