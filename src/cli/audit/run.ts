import { readFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import type { Command } from 'commander';
import { ZodError } from 'zod';
import { openHistory, type History } from '../../main/audit/history.ts';
import type { Control } from '../../main/audit/tasks.ts';
import { asRefusal } from '../../main/audit/thread.ts';
import type { Testimony } from '../../main/audit/verify/verify.ts';
import { storageDir } from '../../main/data-dir.ts';
import { openKeyStore } from '../../main/keys/open-key-store.ts';
import { isObject } from '../../mesh/python-json.ts';
import { jsonOrUndefined } from '../../mesh/witness/checkpoint.ts';
import type { Progress } from '../../shared/history-jobs.ts';
import { plainText } from '../../shared/plain-text.ts';
import { Refusal } from '../../shared/refusal.ts';
import { commonOptions, EXIT } from '../context.ts';

/** A mistake in the command itself. */
export class UsageError extends Refusal {}

export interface Invocation {
  history: History;
  dir: string;
  args: string[];
  options: Partial<
    Record<
      'from' | 'to' | 'peer' | 'operator' | 'incident' | 'limit' | 'publicKey' | 'format' | 'out' | 'reason',
      string
    > &
      Record<'kind' | 'severity' | 'witness', string[]>
  >;
  yes: boolean;
  control: Control;
}

export interface Outcome {
  /** Printed with --json. */
  value: unknown;
  lines: string[];
  failed?: boolean;
}

export async function runAuditCommand(
  command: Command,
  work: (invocation: Invocation) => Promise<Outcome>,
): Promise<number> {
  const { dataDir, demo, json, yes } = commonOptions(command);
  const dir = storageDir(dataDir, demo);
  const options = command.opts<Invocation['options']>();
  const abort = new AbortController();
  const cancel = (): void => {
    abort.abort();
  };
  process.once('SIGINT', cancel);
  try {
    const testimonies = (await Promise.all((options.witness ?? []).map(readTestimonies))).flat();
    const history = openHistory({
      dir,
      keys: openKeyStore(dir, process.env),
      actor: userInfo().username,
      passive: true,
      askWitnesses: () => Promise.resolve(testimonies),
    });
    const control = { signal: abort.signal, onProgress: showProgress };
    const outcome = await work({ history, dir, args: command.args, options, yes, control }).finally(async () => {
      showProgress();
      await history.close();
    });
    process.stdout.write(
      json ? `${JSON.stringify(outcome.value)}\n` : outcome.lines.map((line) => `${plainText(line)}\n`).join(''),
    );
    return outcome.failed === true ? EXIT.unconfirmed : EXIT.confirmed;
  } catch (thrown) {
    const issues =
      thrown instanceof ZodError ? thrown.issues.map(({ path, message }) => `${path.join('.')}: ${message}`) : null;
    const error = issues ? new UsageError(issues.join('; ')) : asRefusal(thrown);
    if (!(error instanceof Refusal)) throw error;
    if (json) process.stdout.write(`${JSON.stringify({ error: error.message })}\n`);
    process.stderr.write(`${plainText(error.message)}\n`);
    return error instanceof UsageError ? EXIT.usage : EXIT.unconfirmed;
  } finally {
    process.off('SIGINT', cancel);
  }
}

/** Takes what `audit checkpoint` printed, any number of times, or a witness's own file. */
async function readTestimonies(path: string): Promise<Testimony[]> {
  const lines = (await readFile(path, 'utf8')).split('\n').filter((line) => line.trim() !== '');
  const values = lines.flatMap((line) => jsonOrUndefined(line.trim()));
  if (values.length === 0 || !values.every(isObject))
    throw new UsageError(`${path} does not hold checkpoints, one to a line.`);
  return values.map((value) => ({ witness: path, checkpoint: value.checkpoint ?? value }));
}

/** With no argument, clears the line. */
function showProgress(progress?: Progress): void {
  if (!process.stderr.isTTY) return;
  const percent = progress?.total ? ` ${Math.floor((100 * progress.done) / progress.total)}%` : '';
  process.stderr.write(`\r\u001b[K${plainText(progress?.phase ?? '')}${percent}`);
}
