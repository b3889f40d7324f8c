import type { Command } from 'commander';
import { useLog } from '../main/diagnostics/log.ts';
import { commonOptions, type CommonOptions } from './context.ts';
import { report, type Outcome } from './output.ts';

type Work = (options: CommonOptions, command: Command) => Promise<Outcome | number>;

/** A command's action, which reports its work and sets the exit code. */
export function run(work: Work): (this: Command) => Promise<void> {
  return async function () {
    const options = commonOptions(this);
    useLog(options.dataDir, `The command "${this.name()}"`);
    process.exitCode = await report(options.json, () => work(options, this));
  };
}

/** For an option that may be given more than once. */
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
