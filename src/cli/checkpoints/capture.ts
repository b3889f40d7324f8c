/** `allstop checkpoint` runs before each of an agent's edits, so it loads nothing of the mesh or the console. */
import { resolve } from 'node:path';
import { capture } from '../../agent/checkpoints/capture.ts';
import { CheckpointRefusal } from '../../agent/checkpoints/refusal.ts';
import { defaultSessionsDir } from '../../agent/checkpoints/session/format.ts';
import { printLines, UsageError, type Outcome } from '../output.ts';

export interface CaptureFlags {
  session: string;
  tool: string;
  sessions?: string;
  workspace?: string;
  exclude?: string[];
  pid?: string;
  title?: string;
}

/** Prints nothing when all is well: some agents pass a hook's output on to their model. */
export function checkpoint(paths: string[], flags: CaptureFlags): Outcome {
  const { sessions = defaultSessionsDir(process.env), workspace = '.', pid, ...rest } = flags;
  const { ZERO_CHECKPOINTS, ZERO_CHECKPOINT_MAX_BYTES } = process.env;
  if (ZERO_CHECKPOINTS === 'off') return { value: { sequence: null, captured: 0, absent: 0, skipped: [] }, lines: [] };
  if (pid !== undefined && !positive(pid)) throw new UsageError('--pid takes a process id.');
  try {
    const places = { sessionsDir: resolve(sessions), from: resolve(workspace) };
    const value = capture({
      ...rest,
      ...places,
      paths,
      pid: positive(pid),
      maxBytes: positive(ZERO_CHECKPOINT_MAX_BYTES),
    });
    printLines(
      value.skipped.map(({ path, why }) => `Not captured: ${path}. ${why}`),
      process.stderr,
    );
    return { value, lines: [] };
  } catch (error) {
    throw error instanceof CheckpointRefusal && error.fault === 'invalid' ? new UsageError(error.message) : error;
  }
}

function positive(text = ''): number | undefined {
  return /^0*[1-9]\d*$/.test(text) ? Number(text) : undefined;
}
