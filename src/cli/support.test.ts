import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { simulatedFleet } from '../../test-support/simulated-fleet.ts';

test('a stop is logged, and lands just the same when the log cannot be written', async () => {
  const world = await simulatedFleet(2);
  const logs = join(world.dirs.day, 'logs');
  const out = join(world.dirs.day, 'support.json');
  const bundle = async (env = {}) => {
    expect(await world.run(['support-bundle', '--out', out, '--yes'], env)).toMatchObject({ code: 0, stderr: '' });
    return JSON.parse(readFileSync(out, 'utf8'));
  };

  writeFileSync(logs, '');
  expect(await world.run(['stop', '--wait', '40'])).toMatchObject({ code: 0, stderr: '' });
  expect(world.truth()).toEqual(world.all('locked'));
  expect((await bundle()).log).toBe('unreadable (ENOTDIR)');

  rmSync(logs);
  await world.run(['stop', '--wait', '40']);
  appendFileSync(join(logs, 'allstop-1.log'), '{"at":"half a li');
  const made = await bundle();
  expect(made.log.map(({ event, text }) => `${event}: ${text}`).join('\n')).toMatch(
    /^start: The command "stop"\nfleet: .* started[^]*link: .* is up[^]*closed.*\nend: Exit code 0\ndamaged-line/,
  );
  expect(made).toMatchObject({
    program: { version: expect.stringMatching(/^\d/), node: process.versions.node },
    keyStore: 'file',
    variablesSet: expect.arrayContaining(['STRANDS_MESH_PORT']),
    settings: { namespace: world.env.STRANDS_MESH_NAMESPACE, encrypted: false },
  });

  const mistyped = await bundle({ STRANDS_MESH_PORT: 'a-secret-in-the-wrong-place' });
  expect(mistyped.settingsProblems).toBeGreaterThan(0);
  expect(JSON.stringify(mistyped)).not.toContain('wrong-place');
  expect(await world.run(['support-bundle', '--out', out])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('exists'),
  });
});
