import { setTimeout as sleep } from 'node:timers/promises';
import { LISTEN_MS } from '../../main/recovery/recovery.ts';
import { until } from '../../mesh/until.ts';
import { countOf } from '../../shared/plain-text.ts';
import type { AgentView, Diff } from '../../shared/recovery.ts';
import type { CommonOptions } from '../context.ts';
import { printLines, table, type Outcome } from '../output.ts';
import { confirm, requireConsentPossible } from '../prompt.ts';
import { request, withAgents } from './ask.ts';
import { noteLines, printText, timeOf } from './print.ts';

interface Flags {
  limit?: string;
  before?: string;
  revert?: boolean;
  reason?: string;
  key?: string;
}
type Work = (options: CommonOptions, words: string[], flags: Flags) => Promise<Outcome | number>;

const short = (id: string): string => id.slice(0, 7);

function fileLines({ files, fileCount }: Diff): string[] {
  const more = fileCount > files.length ? [`  and ${fileCount - files.length} more`] : [];
  return [...files.map(({ change, path }) => `  ${change.padEnd(8)}  ${path}`), ...more];
}

function troublesOf({ peer, offeredKey, versioningOff, warnings, notCovered }: AgentView): string[] {
  return [
    ...(offeredKey === null ? [] : [`${peer}: its key has changed to ${offeredKey}`]),
    ...(versioningOff === null ? [] : [`${peer}: versioning off: ${versioningOff}`]),
    ...warnings.map((warning) => `${peer}: ${warning}`),
    ...noteLines(`${peer}: not covered:`, notCovered),
  ];
}

export const agents: Work = (options) =>
  withAgents(
    options,
    async (_, recovery) => {
      await sleep(LISTEN_MS);
      const heard = recovery.view();
      const rows = heard.map(({ peer, run, lastVersionAt, enrolledKeys }) => [
        peer,
        run?.state ?? '-',
        timeOf(lastVersionAt),
        String(enrolledKeys),
      ]);
      const lines = [...table(['PEER', 'RUN', 'LAST VERSION', 'KEYS'], rows), ...heard.flatMap(troublesOf)];
      const failed = heard.length === 0 || heard.some((agent) => (agent.offeredKey ?? agent.versioningOff) !== null);
      return { value: heard, lines: heard.length > 0 ? lines : ['No agent was heard.'], failed };
    },
    { signs: false },
  );

export const versions: Work = (options, [peer], { limit, before }) => {
  const listing = request('listVersions', peer, { before, limit: limit === undefined ? undefined : Number(limit) });
  return withAgents(options, async (ask) => {
    const value = await ask(listing);
    const rows = value.versions.map(({ id, at, subject }) => [short(id), timeOf(at), subject.replace(/^\S+Z /, '')]);
    const more = value.more ? [`For older ones, add --before ${rows.at(-1)?.[0] ?? ''}`] : [];
    return { value, lines: [...table(['VERSION', 'TIME', 'WHAT'], rows), ...more] };
  });
};

export const diff: Work = (options, [peer, revision], { revert }) => {
  const asking = request(revert ? 'previewRevert' : 'diffVersion', peer, { revision });
  return withAgents(options, async (ask) => {
    const value = await ask(asking);
    const heading = [
      `${revert ? 'A revert to' : 'Version'} ${short(value.version.id)}: ${value.version.subject}`,
      ...('notRestored' in value ? noteLines('Not simply restored:', value.notRestored) : []),
      ...fileLines(value.diff),
      '',
    ];
    const cut = value.diff.patchCut ? '[The diff is too large to show whole, and is cut here.]\n' : '';
    return printText(options.json, value, heading, value.diff.patch + cut);
  });
};

export const revert: Work = (options, [peer = '', revision], { reason }) => {
  const reverting = request('revert', peer, { revision, reason });
  requireConsentPossible(options.yes);
  return withAgents(options, async (ask) => {
    if (!options.yes) {
      const preview = await ask(request('previewRevert', peer, { revision }));
      printLines(
        [...noteLines('Not simply restored:', preview.notRestored), ...fileLines(preview.diff)],
        process.stderr,
      );
      await confirm(`Change ${countOf(preview.diff.fileCount, 'file')} on ${peer}?`, 'revert');
    }
    const value = await ask(reverting);
    const summary =
      value.status === 'noop'
        ? ['Nothing was changed: the versioned files already matched.']
        : [
            `Reverted ${peer}: ${countOf(value.fileCount, 'file')} changed, as version ${short(value.head)}.`,
            `To undo: allstop revert ${peer} ${short(value.previous)} --reason TEXT`,
          ];
    return { value, lines: [...noteLines('Not simply restored:', value.notRestored), ...summary] };
  });
};

export const start: Work = (options, [peer = ''], { reason }) => {
  const starting = request('startRun', peer, { reason });
  requireConsentPossible(options.yes);
  return withAgents(options, async (ask) => {
    if (!options.yes)
      await confirm(`Start "${(await ask(request('runOutput', peer, {}))).command}" on ${peer}?`, 'start');
    const value = await ask(starting);
    return { value, lines: [`Started ${peer}, as pid ${value.pid}.`] };
  });
};

export const output: Work = (options, [peer]) => {
  const asking = request('runOutput', peer, {});
  return withAgents(options, async (ask) => {
    const value = await ask(asking);
    return printText(options.json, value, [], value.output);
  });
};

export const trust: Work = (options, [peer = ''], { key = '' }) =>
  withAgents(options, async (_, recovery) => {
    await until(() => recovery.view().some((agent) => agent.peer === peer && agent.offeredKey === key), LISTEN_MS);
    await recovery.trust(peer, key);
    return { value: { peer, key }, lines: [`The agent on ${peer} is now known by ${key}`] };
  });
