import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { scratch, snapshot, writeFiles } from '../../agent/test-support.ts';
import { Desk, freeEndpoint, spawnAgent } from './test-desk.ts';

const KILLS = Number(process.env.ALLSTOP_TEST_KILLS ?? 6);
const SEED = Number(process.env.ALLSTOP_TEST_SEED ?? 5);

/** Two states that differ by changed, added and deleted files, by modes, and by a file that becomes a folder. */
function lay(home, name) {
  fs.rmSync(join(home, 'workspace'), { recursive: true, force: true });
  const paths = Array.from({ length: 150 }, (_, index) => `workspace/${index % 7}/${index % 3 ? '' : name}${index}`);
  paths.push(name === 'old' ? 'workspace/swap' : 'workspace/swap/inner');
  writeFiles(home, Object.fromEntries(paths.map((path) => [path, `${name} ${path}`])));
  for (const path of paths.slice(0, 20)) fs.chmodSync(join(home, path), name === 'old' ? 0o600 : 0o750);
  return snapshot(home);
}

test(
  'killed at any point in a revert, the agent comes back with the old state or the new, and says which',
  { timeout: 60_000 + KILLS * 20_000 },
  async () => {
    const [home, dataDir] = [scratch(), scratch()];
    const desk = new Desk(scratch(), await freeEndpoint());
    const args = [
      '--id',
      'bot',
      '--home',
      home,
      '--data-dir',
      dataDir,
      '--sessions',
      scratch(),
      `--owner=${desk.signer.publicKey}`,
    ];
    const start = async () => {
      agent = spawnAgent(args, desk.env);
      await expect.poll(() => agent.printed()).toContain('Versioning on');
    };
    let agent;
    onTestFinished(() => Promise.all([agent.end(), desk.close()]));
    const target = lay(home, 'old');
    await start();
    const [{ id: revision }] = (await desk.recovery.ask('bot', 'listVersions', {})).value.versions;
    const revert = (to) =>
      desk.recovery.ask('bot', 'revert', { revision: to, reason: 'test' }, { waitMs: 60_000, onDoubt() {} });
    const journal = join(dataDir, 'agents/bot/revert.json');

    lay(home, 'first');
    const began = performance.now();
    await revert(revision);
    const spanMs = performance.now() - began;

    const seen = { applied: 0, notApplied: 0, midway: 0 };
    const points = await fc.sample(fc.noBias(fc.nat(999)), { seed: SEED, numRuns: KILLS });
    for (const [round, point] of points.entries()) {
      const before = lay(home, `new${round}`);
      const reverting = revert(revision);
      // Every other kill is aimed at the short stretch in which files are being replaced.
      let ended = false;
      void reverting.then(() => (ended = true));
      while (round % 2 === 0 && !ended && !fs.existsSync(journal)) await sleep(1);
      await sleep((point / 1000) * (round % 2 === 0 ? spanMs / 3 : spanMs));
      // Half of the time its git is left running, as after a crash of the agent alone.
      if (round % 4 < 2) process.kill(-agent.child.pid, 'SIGKILL');
      await agent.end('SIGKILL');
      seen.midway += Number(fs.existsSync(journal));
      await start();
      const outcome = await reverting;
      expect(outcome.ok || outcome.code, `round ${round}`).toBeOneOf([true, 'not-applied']);
      expect(snapshot(home), `round ${round}`).toEqual(outcome.ok ? target : before);
      seen[outcome.ok ? 'applied' : 'notApplied']++;
      if (!outcome.ok) continue;
      await revert(outcome.value.previous);
      expect(snapshot(home), `undoing round ${round}`).toEqual(before);
    }
    console.info(`${KILLS} kills:`, seen);
    expect(seen.applied + seen.notApplied).toBe(KILLS);
  },
);
