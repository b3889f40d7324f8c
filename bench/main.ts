/** `npm run bench [-- GROUP...] [--full] [--json]`: each piece of work beside its baseline, in the same run. */
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { table } from '../src/cli/output.ts';
import '../scripts/isolate-tests.ts';
import type { Row, Stats } from './row.ts';

type Scale = 'quick' | 'full';

const GROUPS: Record<string, (scale: Scale) => Promise<Row[]>> = {
  stop: async (scale) => (await import('./stop.ts')).stopRows(scale),
  command: async (scale) => (await import('./command.ts')).commandRows(scale),
  scale: async (scale) => (await import('./scale.ts')).scaleRows(scale),
  routers: async (scale) => (await import('./routers.ts')).routerRows(scale),
  checkpoints: async (scale) => (await import('./checkpoints.ts')).checkpointRows(scale),
  audit: async (scale) => (await import('./audit.ts')).auditRows(scale),
  recovery: async (scale) => (await import('./recovery.ts')).recoveryRows(scale),
  search: async (scale) => (await import('./audit-search.ts')).searchRows(scale),
  safety: async (scale) => (await import('./safety.ts')).safetyRows(scale),
  breadth: async (scale) => (await import('./breadth.ts')).breadthRows(scale),
  press: async (scale) => (await import('./press.ts')).pressRows(scale),
  load: async (scale) => (await import('./press.ts')).loadedPressRows(scale),
  screen: async (scale) => (await import('./screen.ts')).screenRows(scale),
  launch: async (scale) => (await import('./launch.ts')).launchRows(scale),
  screens: async (scale) => (await import('./screen-breadth.ts')).screenBreadthRows(scale),
};

function statsOf(samples: number[]): Stats {
  const sorted = samples.toSorted((left, right) => left - right);
  const at = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? NaN;
  return { median: at(0.5), p99: at(0.99) };
}

const { values, positionals } = parseArgs({
  options: { json: { type: 'boolean' }, full: { type: 'boolean' } },
  allowPositionals: true,
});
const unknown = positionals.filter((name) => !(name in GROUPS));
if (unknown.length > 0) {
  console.error(`There is no group "${unknown.join()}". The groups are: ${Object.keys(GROUPS).join(', ')}.`);
  process.exit(2);
}

const results = [];
for (const [name, measure] of Object.entries(GROUPS)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  console.error(`Measuring: ${name}`);
  // The groups before and after one that fails are still worth having.
  const rows = await measure(values.full ? 'full' : 'quick').catch((error: unknown) => {
    console.error(`The group "${name}" failed:`, error);
    process.exitCode = 1;
    return [];
  });
  for (const { work, baseline, target, oursMs, baselineMs, met } of rows) {
    const [ours, theirs] = [statsOf(oursMs), statsOf(baselineMs)];
    results.push({
      work,
      ours,
      baseline,
      theirs,
      ratio: ours.median / theirs.median,
      runs: oursMs.length,
      target,
      met: met(ours, theirs),
    });
  }
}

const machine = `${cpus().length} × ${cpus()[0]?.model ?? 'unknown'}, Node ${process.versions.node}`;
if (values.json) console.log(JSON.stringify({ machine, results }, null, 2));
else {
  const figure = (value: number): string => String(Number(value.toPrecision(3)));
  const times = ({ median, p99 }: Stats): string => `${figure(median)} / ${figure(p99)}`;
  const rows = results.map(({ work, ours, baseline, theirs, ratio, target, met }) => [
    work,
    times(ours),
    baseline,
    times(theirs),
    ratio < 1 ? `${figure(1 / ratio)}× faster` : `${figure(ratio)}× as long`,
    `${target}: ${met ? 'met' : 'MISSED'}`,
  ]);
  console.log(
    [machine, ...table(['WORK', 'MEDIAN / P99 MS', 'BASELINE', 'MEDIAN / P99 MS', 'RATIO', 'TARGET'], rows)].join('\n'),
  );
}
