/** `allstop checkpoint` runs before each of an agent's edits, so it loads nothing of the mesh or the console. */
import { resolve } from 'node:path';
import { capture } from '../agent/checkpoints/capture.ts';
import { CheckpointRefusal } from '../agent/checkpoints/refusal.ts';
import { defaultSessionsDir } from '../agent/checkpoints/session/format.ts';
import { plainText } from '../shared/plain-text.ts';
import { EXIT } from './context.ts';

export interface CheckpointOptions {
  session: string;
  tool: string;
  sessions?: string;
  workspace?: string;
  exclude?: string[];
  pid?: number;
  title?: string;
  json?: boolean;
}

/** Prints nothing when all is well: some agents pass a hook's output on to their model. */
export function checkpoint(paths: string[], options: CheckpointOptions): number {
  const { sessions = defaultSessionsDir(process.env), workspace = '.', json = false, ...rest } = options;
  const { ZERO_CHECKPOINTS, ZERO_CHECKPOINT_MAX_BYTES = '' } = process.env;
  const warn = (text: string): void => console.error(plainText(text));
  try {
    const maxBytes = /^0*[1-9]\d*$/.test(ZERO_CHECKPOINT_MAX_BYTES) ? Number(ZERO_CHECKPOINT_MAX_BYTES) : undefined;
    const result =
      ZERO_CHECKPOINTS === 'off'
        ? { sequence: null, captured: 0, absent: 0, skipped: [] }
        : capture({ ...rest, paths, sessionsDir: resolve(sessions), from: resolve(workspace), maxBytes });
    if (json) console.log(JSON.stringify(result));
    for (const { path, why } of result.skipped) warn(`Not captured: ${path}. ${why}`);
    return EXIT.confirmed;
  } catch (error) {
    if (!(error instanceof CheckpointRefusal)) throw error;
    if (json) console.log(JSON.stringify({ error: error.message }));
    warn(error.message);
    return error.fault === 'invalid' ? EXIT.usage : EXIT.unconfirmed;
  }
}
