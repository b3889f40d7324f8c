import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { upstreamPython, type UpstreamVersion } from './upstream.ts';

/** Runs upstream's own audit writer or verifier. `ms` is the time that the work took inside Python. */
export async function upstreamAudit(
  version: UpstreamVersion,
  variables: Record<string, string>,
  ...input: string[]
): Promise<{ ms: number; ok?: boolean; verified?: number; bad_signature?: number }> {
  const { python, env } = upstreamPython(version);
  const script = join(import.meta.dirname, 'audit-log.py');
  const { stdout } = await promisify(execFile)(python, [script, ...input], {
    env: { ...process.env, ...env, ...variables },
  });
  return JSON.parse(stdout) as { ms: number };
}
