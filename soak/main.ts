/** `npm run soak [-- --minutes 30 --peers 1000 --hz 10 --json]`: a long run on loopback, on Linux. Exits 1 on a miss. */
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import '../scripts/isolate-tests.ts';
import { withCleanUp } from '../bench/electron-rig.ts';
import { inTime } from '../bench/waiting.ts';
import { table } from '../src/cli/output.ts';
import { messageOf } from '../src/shared/refusal.ts';
import { costChecks, historyChecks, idleChecks, stopChecks, type Check } from './checks.ts';
import { Rounds } from './rounds.ts';
import { openSite, type Costs } from './site.ts';

const IDLE = { simulated: 11, motionHz: 10, settleS: 15, measureS: 20 };
const REPORT_MS = 30_000;

const { values } = parseArgs({
  options: {
    minutes: { type: 'string', default: '30' },
    peers: { type: 'string', default: '1000' },
    hz: { type: 'string', default: '10' },
    json: { type: 'boolean' },
  },
});

function option(name: 'minutes' | 'peers' | 'hz', least: number, most: number): number {
  const value = Number(values[name]);
  if (value >= least && value <= most) return value;
  console.error(`--${name} takes a number from ${least} to ${most}.`);
  process.exit(2);
}
const minutes = option('minutes', 0.5, 720);
const peers = Math.round(option('peers', 2, 2000));
const motionHz = Math.round(option('hz', 1, 10));
const checks: Check[] = [];

/** A part that cannot go on is a miss, and what was found until then is still shown. */
async function attempt(what: string, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    checks.push({ what, found: messageOf(error), target: 'runs to its end', met: false });
  }
}

const idle = (): Promise<void> =>
  withCleanUp(async (defer) => {
    const site = await openSite(defer, IDLE.simulated, IDLE.motionHz);
    await sleep(IDLE.settleS * 1000);
    const before = site.costs();
    await sleep(IDLE.measureS * 1000);
    checks.push(...idleChecks(before, site.costs(), IDLE.measureS));
  });

const endure = (): Promise<void> =>
  withCleanUp(async (defer) => {
    const site = await openSite(defer, peers - 1, motionHz);
    const rounds = new Rounds(site);
    const samples: Costs[] = [];
    const startedAt = performance.now();
    let reportedAt = startedAt;
    await attempt('The rounds', async () => {
      while (performance.now() - startedAt < minutes * 60_000) {
        await rounds.next();
        const costs = site.costs();
        samples.push(costs);
        if (performance.now() - reportedAt < REPORT_MS) continue;
        reportedAt = performance.now();
        const each = Object.entries(costs).map(
          ([name, cost]) => `${name} ${cost.residentMb} MB, ${cost.handles} handles`,
        );
        console.error(
          `${Math.round((reportedAt - startedAt) / 1000)} s, ${rounds.resumed.size} rounds: ${each.join('; ')}`,
        );
      }
      const { motion, flood } = await site.crowd.order('truth');
      console.error(`The fleet published ${motion} motion reports and ${flood} replayed stops.`);
    });
    checks.push(...stopChecks(rounds), ...costChecks(samples));
    await site.close();
    checks.push(...(await inTime('the history', historyChecks(site.dataDir, rounds, peers), 600_000)));
  });

await attempt('The idle run', idle);
await attempt('The long run', endure);

if (values.json) console.log(JSON.stringify({ minutes, peers, motionHz, checks }, null, 2));
else {
  const rows = checks.map(({ what, found, target, met }) => [what, found, `${target}: ${met ? 'met' : 'MISSED'}`]);
  const heading = `${peers} peers at ${motionHz} Hz for ${minutes} minutes`;
  console.log([heading, ...table(['CHECK', 'FOUND', 'TARGET'], rows)].join('\n'));
}
process.exitCode = checks.every(({ met }) => met) ? 0 : 1;
