import { resolve } from 'node:path';
import { inTemporaryFolder } from '../../main/audit/archive/unpack.ts';
import { openHistory } from '../../main/audit/history.ts';
import { isoTime } from '../../shared/history-filter.ts';
import { describeArchiving, sizeText } from '../../shared/history-jobs.ts';
import { table, UsageError, type Outcome } from '../output.ts';
import { signIn } from '../shift/sign-in.ts';
import { parseTime } from './filter.ts';
import type { Invocation } from './run.ts';

type Work = (invocation: Invocation) => Promise<Outcome>;

export function archiveNumber({ archive: given }: Invocation['options']): number | undefined {
  if (given === undefined) return undefined;
  if (!/^[1-9]\d{0,5}$/.test(given)) throw new UsageError('--archive takes a number from "allstop audit archives".');
  return Number(given);
}

/** With --archive, gives the command that archive as its history. */
export function reading(work: Work): Work {
  return async (invocation) => {
    const { workstation, options, control } = invocation;
    const number = archiveNumber(options);
    if (number === undefined) return work(invocation);
    return inTemporaryFolder(async (dir) => {
      await invocation.history.tasks.unpackArchive(number, dir, control);
      const history = openHistory({ dir, keys: workstation.keys, actor: workstation.operator, passive: true });
      return work({ ...invocation, history }).finally(() => history.close());
    });
  };
}

export async function archive({ workstation, history, options, control }: Invocation): Promise<Outcome> {
  await signIn(workstation);
  const folder = options.out === undefined ? null : resolve(options.out);
  const report = await history.tasks.archive(parseTime(options.before) ?? 0, folder, control);
  return { value: report, lines: [describeArchiving(report)] };
}

export async function archives({ history }: Invocation): Promise<Outcome> {
  const found = await history.tasks.archives();
  const rows = found.map(({ number, first, last, from, to, bytes, path, name }) => [
    String(number),
    `${first}-${last}`,
    isoTime(from),
    isoTime(to),
    sizeText(bytes),
    path ?? `MISSING: ${name}`,
  ]);
  return {
    value: found,
    lines:
      rows.length > 0 ? table(['ARCHIVE', 'RECORDS', 'FROM', 'TO', 'SIZE', 'FILE'], rows) : ['There is no archive.'],
    failed: found.some(({ path }) => path === null),
  };
}
