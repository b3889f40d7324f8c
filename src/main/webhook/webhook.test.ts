/** Whole consoles and the command line, against peers on a real mesh and a receiver on loopback. */
import { spawn } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { allstop, TestConsole } from '../../../test-support/console.ts';
import { confirmedStop, simulatedFleet } from '../../../test-support/simulated-fleet.ts';
import { launchDemo } from '../../demo/launcher.ts';
import { freePort } from '../../demo/network.ts';
import { scratchDir } from '../audit/testing/fixtures.ts';
import { Session } from '../session.ts';
import { openWorkstation } from '../workstation.ts';
import { setWebhook } from './store.ts';
import { SECRET, TestReceiver, TOKEN } from './test-receiver.ts';

const patiently = { timeout: 45_000 };

async function listening() {
  const receiver = await TestReceiver.start();
  onTestFinished(() => receiver.close());
  return receiver;
}

const alarmOf = (desk: TestConsole, kind: string) => desk.alarms.find((alarm) => alarm.kind === kind);
const calledOut = (receiver: TestReceiver) =>
  receiver.of('alarms.unacknowledged').flatMap(({ data }) => data.alarms!.map(({ id }) => id));

test('heartbeats and alarms arrive signed, and neither secret leaves the key store', async () => {
  const [world, receiver] = [await simulatedFleet(2), await listening()];
  const day = await world.open();
  await day.do('setWebhook', { ...receiver.target, waitS: 0, heartbeatS: 5 });
  await expect.poll(() => receiver.of('console.heartbeat')).not.toEqual([]);
  expect(receiver.received[0].data).toMatchObject({ link: 'up', peers: { live: 2 }, stop: null, everyS: 5 });
  await world.end();
  await expect.poll(() => calledOut(receiver), patiently).toContain('link-down');
  await day.do('acknowledgeAlarms', { ids: ['link-down'], comment: '' });
  await expect.poll(() => receiver.of('alarms.handled')).toMatchObject([{ data: { alarms: [{ id: 'link-down' }] } }]);
  await expect.poll(() => receiver.of('console.heartbeat').at(-1)?.data.link).toBe('down');
  expect(receiver.received.filter(({ signed }) => !signed)).toEqual([]);

  const status = await day.do('webhook');
  expect(status.delivery).toMatchObject({ deliveredAt: expect.any(Number), failure: null });
  expect(await day.kinds()).toEqual(expect.arrayContaining(['webhook.set', 'webhook.sent']));
  const shown = JSON.stringify([status, await day.do('settings'), day.summary, day.alarms]);
  await day.close();
  const files = readdirSync(day.dataDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const holding = (secret: string) =>
    files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(secret));
  for (const secret of [SECRET, TOKEN]) {
    expect(shown).not.toContain(secret);
    expect(holding(secret).map(({ parentPath }) => parentPath)).toEqual([join(day.dataDir, 'keys')]);
  }
});

test('a failing receiver is tried again and alarmed, and what was acknowledged meanwhile is not sent', async () => {
  const [world, receiver] = [await simulatedFleet(1), await listening()];
  const day = await world.open();
  await world.end();
  await expect.poll(() => alarmOf(day, 'link-down'), patiently).toBeDefined();
  const taken = receiver.answer;
  receiver.answer = (response) => response.writeHead(503).end();
  await day.do('setWebhook', { ...receiver.target, waitS: 0 });
  await expect.poll(() => alarmOf(day, 'webhook-failing')?.latest, patiently).toBe('The receiver answered 503.');
  await day.do('acknowledgeAlarms', { ids: ['link-down'], comment: '' });
  const failed = receiver.received.splice(0);
  receiver.answer = taken;
  expect(new Set(failed.map(({ id, type, signed }) => `${id} ${type} ${signed}`)).size).toBe(1);
  expect(failed[0].data.alarms).toContainEqual(expect.objectContaining({ id: 'link-down' }));
  expect(failed[1].at - failed[0].at).toBeGreaterThanOrEqual(1500);
  expect(failed[2].at - failed[1].at).toBeGreaterThanOrEqual(3000);

  await expect.poll(() => receiver.of('console.heartbeat'), patiently).not.toEqual([]);
  expect(calledOut(receiver)).not.toContain('link-down');
  await expect.poll(() => alarmOf(day, 'webhook-failing')?.active).toBe(false);
  await day.close();
  expect(await world.run(['webhook', 'status'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/is being reached[^]*not being reached. The receiver answered 503/),
  });
});

test('status reports a receiver that fails again, though nobody acknowledged the first time', async () => {
  const [world, receiver] = [await simulatedFleet(1), await listening()];
  const day = await world.open();
  for (const [index, status] of [410, 204, 410].entries()) {
    receiver.answer = (response) => response.writeHead(status).end();
    await day.do('setWebhook', receiver.target);
    await expect.poll(() => receiver.received).toHaveLength(index + 1);
    await expect.poll(() => alarmOf(day, 'webhook-failing')?.active).toBe(status === 410);
  }
  await day.close();
  expect(await world.run(['webhook', 'status'])).toMatchObject({ code: 1, stdout: expect.stringContaining('(410)') });
});

test('a stop is confirmed, and the console closes, while the receiver keeps it waiting', async () => {
  const [world, receiver] = [await simulatedFleet(2), await listening()];
  receiver.answer = () => undefined;
  const day = await world.open();
  await day.do('setWebhook', receiver.target);
  await expect.poll(() => receiver.received).toHaveLength(1);
  await confirmedStop(day);
  expect(world.truth()).toEqual(world.all('locked'));
  // The first attempt has not even timed out yet.
  expect([receiver.open, (await day.do('webhook')).delivery?.failure]).toEqual([1, null]);
  await day.close();
  await expect.poll(() => receiver.open).toBe(0);
});

test('the demo sends nothing, even with a webhook in its own folder', async () => {
  const [dataDir, receiver, env] = [scratchDir(), await listening(), { ALLSTOP_KEY_STORE: 'file' }];
  const workstation = openWorkstation(dataDir, env, { passive: true });
  await setWebhook(workstation, { ...receiver.target, waitS: 0, heartbeatS: 5 });
  await workstation.history.close();
  for (const name of ['keys', 'webhook.json'])
    cpSync(join(dataDir, name), join(dataDir, 'demo', name), { recursive: true });
  const session = new Session({ dataDir, env, onChange: () => undefined }, (demo) => launchDemo(demo, { peers: 1 }));
  onTestFinished(() => session.close());
  await expect.poll(() => session.scene().summary.peers.live).toBeGreaterThan(0);
  expect(await allstop(dataDir, {}, ['--demo', 'webhook', 'test'])).toMatchObject({ code: 2 });
  expect([session.webhook, receiver.received]).toEqual([null, []]);
});

test("the commands work with the manual's receiver, and ask a named operator to sign in", async () => {
  const world = await simulatedFleet(1);
  const manual = readFileSync(join(import.meta.dirname, '../../../docs/webhook.md'), 'utf8');
  const [script, port] = [join(scratchDir(), 'receiver.mjs'), await freePort()];
  writeFileSync(script, /```js\n([^]*?)```/.exec(manual)![1]);
  const receiver = spawn(process.execPath, [script], { env: { WEBHOOK_SECRET: SECRET, PORT: String(port) } });
  onTestFinished(() => void receiver.kill());
  let printed = '';
  receiver.stdout.on('data', (chunk) => (printed += String(chunk)));
  await expect.poll(() => printed).toContain('Listening');

  const url = `http://127.0.0.1:${port}/${TOKEN}`;
  const run = (word: string, ...lines: string[]) =>
    allstop(world.dirs.day, {}, ['webhook', word, '--yes'], lines.join('\n'));
  expect(await run('set', url)).toMatchObject({ code: 0, stdout: expect.stringContaining('No secret was given') });
  expect(await run('test')).toMatchObject({ code: 1, stderr: expect.stringContaining('answered 401') });

  const passphrase = 'a long enough passphrase';
  const day = await world.open();
  await day.do('addOperator', { name: 'day-shift', passphrase });
  await day.do('signOut');
  await expect(day.do('setWebhook', { url, secret: SECRET })).rejects.toThrow(/Sign in/);
  await expect(day.do('removeWebhook')).rejects.toThrow(/Sign in/);
  expect(await run('set', url, SECRET)).toMatchObject({ code: 1, stderr: expect.stringContaining('passphrase') });
  expect(await run('set', passphrase, url, SECRET)).toMatchObject({ code: 0 });
  // The open console takes it up, with nobody signed in.
  await expect.poll(() => printed).toContain('1 of 1 peers live');
  expect(await run('remove', passphrase)).toMatchObject({ code: 0 });
  expect(existsSync(join(world.dirs.day, 'webhook.json'))).toBe(false);
  await expect.poll(() => day.do('webhook')).toEqual({ settings: null, delivery: null });
});
