import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { allstop, TestConsole } from '../test-support/console.ts';
import { RealFleet } from './fleet.ts';

test('two robots with one id and no Zenoh ids: the answer of one does not pass for the other', async () => {
  const fleet = await RealFleet.create({ version: '0.5.2' });
  onTestFinished(() => fleet.close());
  await fleet.addAll({ 'arm-1': 'arm', 'agent-1': 'no-telemetry' });
  const first = fleet.peer('agent-1');
  onTestFinished(() => first.kill());
  const second = await fleet.add('agent-1', 'no-telemetry');
  const operator = new TestConsole(join(fleet.folder, 'data'), fleet.variables());
  onTestFinished(() => operator.close());
  await expect.poll(() => operator.alarmKinds).toContain('identity-conflict');

  await operator.do('stop');
  await expect.poll(() => operator.rows.get('agent-1')?.stop?.detail).toContain('Two peers use this id');
  await expect.poll(() => operator.rows.get('arm-1')?.stop?.state).toBe('stopped');
  expect(operator.outcome).toBe('unconfirmed');
  const command = await allstop(join(fleet.folder, 'other'), fleet.variables(), ['stop']);
  expect(command).toMatchObject({ code: 1, stdout: expect.stringContaining('Two peers use this id') });

  await second.kill();
  await expect.poll(() => operator.outcome).toBe('confirmed');
  expect(await first.state()).toMatchObject({ locked: true, moving: false });
});
