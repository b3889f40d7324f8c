import type { Command } from 'commander';
import { ZodError } from 'zod';
import type { History } from '../../main/audit/history.ts';
import type { Control } from '../../main/audit/tasks.ts';
import { asRefusal } from '../../main/audit/thread.ts';
import { demoHome } from '../../main/data-dir.ts';
import { describeIssues } from '../../main/json-file.ts';
import { openWorkstation, type Workstation } from '../../main/workstation.ts';
import type { Progress } from '../../shared/history-jobs.ts';
import { plainText } from '../../shared/plain-text.ts';
import { commonOptions } from '../context.ts';
import { report, UsageError, type Outcome } from '../output.ts';
import { fleetTestimonies } from './witnesses.ts';

export interface Invocation {
  workstation: Workstation;
  history: History;
  dir: string;
  args: string[];
  options: Partial<
    Record<
      | 'from'
      | 'to'
      | 'peer'
      | 'operator'
      | 'incident'
      | 'limit'
      | 'publicKey'
      | 'format'
      | 'out'
      | 'reason'
      | 'archive'
      | 'before',
      string
    > &
      Record<'kind' | 'severity' | 'witness', string[]>
  >;
  yes: boolean;
  control: Control;
}

export async function runAuditCommand(
  command: Command,
  work: (invocation: Invocation) => Promise<Outcome>,
): Promise<number> {
  const common = commonOptions(command);
  const options = command.opts<Invocation['options']>();

  async function run(control: Control): Promise<Outcome> {
    const { dataDir, home, demo, yes } = common;
    const { dir, env } = demo ? demoHome(dataDir, process.env) : home;
    const workstation = openWorkstation(dir, env, {
      passive: true,
      askWitnesses: (publicKey) => fleetTestimonies(common, publicKey),
    });
    const { history } = workstation;
    // Here the records are the work, so one that cannot be saved on closing fails the command.
    return work({ workstation, history, dir, args: command.args, options, yes, control }).finally(() =>
      history.close(),
    );
  }

  return report(common.json, () =>
    cancellable(run).catch((error: unknown) => {
      throw error instanceof ZodError ? new UsageError(describeIssues(error)) : error;
    }),
  );
}

/** Shows the progress of long work, and lets Ctrl-C cancel it. */
export async function cancellable<Result>(work: (control: Control) => Promise<Result>): Promise<Result> {
  const abort = new AbortController();
  const cancel = (): void => abort.abort();
  process.once('SIGINT', cancel);
  try {
    return await work({ signal: abort.signal, onProgress: showProgress });
  } catch (error) {
    throw asRefusal(error);
  } finally {
    process.off('SIGINT', cancel);
    showProgress();
  }
}

/** With no argument, clears the line. */
function showProgress(progress?: Progress): void {
  if (!process.stderr.isTTY) return;
  const percent = progress?.total ? ` ${Math.floor((100 * progress.done) / progress.total)}%` : '';
  process.stderr.write(`\r\u001b[K${plainText(progress?.phase ?? '')}${percent}`);
}
