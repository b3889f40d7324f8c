/** `npm run faults`: stages every fault, prints the table of docs/sites.md, and fails if a run broke a rule. */
import { parseArgs } from 'node:util';
import { messageOf } from '../../src/shared/refusal.ts';
import { FAULTS } from './faults.ts';
import { Run } from './run.ts';
import { Site } from './site.ts';

const WITHIN_MS = 2000;

const { values, positionals: chosen } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: 'string', default: '1' },
    untuned: { type: 'boolean', default: false },
  },
});
const ids = FAULTS.map(({ id }) => id);
if (!/^\d+$/.test(values.seed) || chosen.some((id) => !ids.includes(id))) {
  console.error(`Usage: npm run faults -- [--seed NUMBER] [--untuned] [RUN...]\nRuns: ${ids.join(', ')}`);
  process.exit(2);
}

const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;
const printRow = (...cells: string[]): void => console.log(`| ${cells.join(' | ')} |`);
printRow('Run', 'Fault', 'Press to locked', 'Link back to locked', 'Link back to confirmed', 'Verdict');
printRow(...Array<string>(6).fill('---'));

let site: Site | undefined;
for (const fault of FAULTS.filter(({ id }) => chosen.length === 0 || chosen.includes(id))) {
  if (site?.routers.length !== fault.routers) {
    await site?.close();
    site = await Site.start({ routers: fault.routers, tuned: !values.untuned });
  }
  let figures = ['', '', ''];
  let problems: string[];
  try {
    const { violations, fromPressMs, fromBackMs, confirmedMs } = await Run.of(fault, site, Number(values.seed));
    figures = [fromPressMs, fromBackMs, confirmedMs].map(seconds);
    problems = [...violations, ...(fromBackMs > WITHIN_MS ? ['over 2 s'] : [])];
  } catch (error) {
    problems = [messageOf(error)];
    await site.close();
    site = undefined;
  }
  printRow(`\`${fault.id}\``, fault.title, ...figures, problems.join('; ') || 'passed');
  if (problems.length > 0) process.exitCode = 1;
}
await site?.close();
