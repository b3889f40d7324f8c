import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { historyPaths } from './paths.ts';
import { open, scratchDir } from './testing/fixtures.ts';

async function runWriter(dir, name, count, killAfterMs?) {
  const child = spawn(
    process.execPath,
    [join(import.meta.dirname, 'testing/keep-writing.ts'), dir, name, String(count)],
    {
      stdio: ['ignore', 'pipe', 'inherit'],
      env: { ...process.env, NODE_COMPILE_CACHE: join(dir, 'compiled') },
    },
  );
  let output = '';
  child.stdout.on('data', (data) => (output += data));
  const closed = once(child, 'close');
  if (killAfterMs !== undefined) {
    await Promise.race([once(child.stdout, 'data'), closed]);
    await sleep(killAfterMs);
    child.kill('SIGKILL');
  }
  expect(await closed).toEqual(killAfterMs === undefined ? [0, null] : [null, 'SIGKILL']);
  return output.split('\n').filter(Boolean);
}

async function expectAllKept(dir, reported) {
  expect(await open(dir).tasks.verify()).toMatchObject({ verdict: 'intact', problems: [] });
  const database = new Sqlite(historyPaths(dir).database, { readonly: true });
  const kept = database.prepare("SELECT summary FROM records WHERE kind = 'stop.pressed'").pluck().all();
  database.close();
  const distinct = new Set(kept);
  expect(distinct.size).toBe(kept.length);
  expect(reported.filter((summary) => !distinct.has(summary))).toEqual([]);
}

test('nothing reported as recorded is lost to 200 random kills of two writers', { timeout: 900_000 }, async () => {
  const dir = scratchDir();
  const delays = await fc.sample(fc.integer({ min: 0, max: 40 }), { seed: 4, numRuns: 200 });
  const reported = [];
  const killInTurn = async () => {
    while (delays.length > 0) reported.push(...(await runWriter(dir, `run${delays.length}`, 100_000, delays.pop())));
  };
  await Promise.all([killInTurn(), killInTurn()]);
  expect(reported.length).toBeGreaterThanOrEqual(200);
  await expectAllKept(dir, reported);
});

test('processes that start together, write and rotate keys make one chain', async () => {
  const dir = scratchDir();
  const reported = (await Promise.all(['a', 'b', 'c'].map((name) => runWriter(dir, name, 100)))).flat();
  expect(reported).toHaveLength(300);
  await expectAllKept(dir, reported);
});
