import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { TestConsole } from '../../test-support/console.ts';
import { freeEndpoint, settingsFrom } from '../cli/agent/test-desk.ts';
import { Agent } from './agent.ts';
import { scratch } from './test-support.ts';

async function site() {
  const [home, endpoint] = [scratch(), await freeEndpoint()];
  const mesh = { PATH: process.env.PATH, STRANDS_MESH_LOCAL_DEV: '1' };
  const env = { ...mesh, ZENOH_CONNECT: endpoint };
  return {
    ran: () => existsSync(join(home, 'ran')),
    openConsole() {
      const desk = new TestConsole(scratch(), { ...mesh, ZENOH_LISTEN: endpoint });
      onTestFinished(() => desk.close());
      return desk;
    },
    async openAgent(options = {}) {
      const folders = { home, stateDir: scratch(), sessionsDir: scratch() };
      const given = { id: 'bot', env, settings: settingsFrom(env), command: ['touch', 'ran'], onFault: console.error };
      const agent = await Agent.open({ ...folders, ...given, ...options });
      onTestFinished(() => agent.close());
      return agent;
    },
  };
}

test('an agent that was down when the fleet was stopped hears of it before it launches', async () => {
  const { openConsole, openAgent, ran } = await site();
  const desk = openConsole();
  await desk.do('stop');
  const agent = await openAgent();
  await agent.ready;
  await expect.poll(() => agent.status()).toMatchObject({ locked: true, run: { state: 'stopped' } });
  expect(ran()).toBe(false);
});

test('it launches nothing until it has reached the mesh, and says so', async () => {
  const { openConsole, openAgent, ran } = await site();
  const agent = await openAgent({ listenMs: 100 });
  await expect.poll(() => agent.status().run.detail).toContain('reached the mesh');
  await sleep(400);
  expect(ran()).toBe(false);
  openConsole();
  await expect.poll(ran).toBe(true);
});

test('it can be closed while it waits, and one that is told to start does without the mesh', async () => {
  const { openAgent, ran } = await site();
  const waiting = await openAgent();
  await expect.poll(() => waiting.status().run.detail).toContain('reached the mesh');
  await waiting.close();
  expect(ran()).toBe(false);
  await openAgent({ listenMs: 100, startAgain: true });
  await expect.poll(ran).toBe(true);
});
