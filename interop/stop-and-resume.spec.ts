/** The main job, pressed in Electron against unmodified peers, and proved from the peers' own processes. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { expect, test } from '../e2e/support/fixture.ts';
import {
  consoleStatus,
  openScreen,
  peerRow,
  resumeFleet,
  rowsSaying,
  stopBanner,
  stopControl,
} from '../e2e/support/screens.ts';
import { allstop } from '../test-support/console.ts';
import { RealFleet } from './fleet.ts';

const PEERS = {
  'arm-1': 'arm',
  'arm-2': 'arm',
  'arm-3': 'arm',
  'arm-4': 'nan-joint',
  'agent-1': 'no-telemetry',
} as const;
const COUNT = Object.keys(PEERS).length;
const WORK = { action: 'start', instruction: 'carry on', policy_provider: 'mock' };

for (const tls of [false, true]) {
  // Under TLS the peers are linked each to each, and without it through one hub, so both layouts are covered.
  const options = tls ? ({ tls, topology: 'mesh' } as const) : ({ tls, topology: 'hub' } as const);

  test(`stops and resumes real peers ${tls ? 'under mutual TLS' : 'without TLS'}`, async ({ launch, dataDir }) => {
    const publicKey = (await allstop(dataDir, {}, ['key'])).stdout.trim();
    const fleet = await RealFleet.create({ ...options, env: { STRANDS_MESH_RESUME_PUBLIC_KEY: publicKey } });
    try {
      await fleet.addAll(PEERS);
      const { page } = await launch({ env: fleet.variables() });
      await expect(consoleStatus(page)).toContainText(`${COUNT} live`);
      await play(page, fleet);
    } finally {
      await fleet.close();
    }
  });
}

async function play(page: Page, fleet: RealFleet) {
  const banner = stopBanner(page);
  const expectStoppedSince = async (since: number, except: string[] = []) => {
    for (const state of await fleet.states(except)) {
      expect(state).toMatchObject({ moving: false, locked: true });
      expect(state.stops.at(-1)).toBeGreaterThanOrEqual(since / 1000);
    }
  };
  const press = async () => {
    const pressedAt = Date.now();
    await stopControl(page).click();
    return pressedAt;
  };
  const confirmed = async (since: number) => {
    await expect(banner).toContainText(`All ${COUNT} peers stopped and locked out`);
    await expectStoppedSince(since);
  };
  const resumeAndWork = async (reason: string) => {
    await resumeFleet(page, reason);
    await openScreen(page, 'Fleet');
    for (const state of await fleet.states()) expect(state).toMatchObject({ locked: false, moving: false });
    await fleet.work();
    await expect(rowsSaying(page, 'Moving')).toHaveCount(COUNT - 1);
  };
  /** Asked by another robot, over the mesh. A send lost to the rate filter is sent again. */
  const answerToWork = async (target: string) => {
    const asker = fleet.peer(target === 'arm-2' ? 'arm-3' : 'arm-2');
    let reply: { type?: string; error?: string } = {};
    await expect.poll(async () => (reply = await asker.call('send', { target, command: WORK })).type).toBeDefined();
    return reply.error ?? reply.type;
  };

  await test.step('one press stops each robot, each then refuses work, and resume lifts that', async () => {
    await expect(rowsSaying(page, 'Moving')).toHaveCount(COUNT - 1);
    await confirmed(await press());
    await expect(rowsSaying(page, 'Stopped')).toHaveCount(COUNT);
    await expect(peerRow(page, 'agent-1')).toContainText(/unverified/i);
    for (const id of fleet.peers.keys()) expect(await answerToWork(id)).toBe('command rejected');
    await resumeAndWork('The cell is clear');
    for (const id of fleet.peers.keys()) expect(await answerToWork(id)).toBe('response');
  });

  await test.step('a second stop stops again, and one resume lifts both', async () => {
    await confirmed(await press());
    await fleet.peer('arm-2').call('work');
    const pressedAt = await press();
    await expect
      .poll(async () => (await fleet.states()).every(({ stops }) => stops.at(-1)! >= pressedAt / 1000))
      .toBe(true);
    await confirmed(pressedAt);
    await resumeAndWork('Both stops are dealt with');
  });

  await test.step('a stop 100 ms after a resume', async () => {
    await confirmed(await press());
    await sleep(600);
    const resumed = page.evaluate(`window.allstop.resume({ reason: 'Too soon' })`);
    while ((await fleet.peer('arm-1').state()).locked) await sleep(2);
    await fleet.work();
    await sleep(100);
    const pressedAt = Date.now();
    await stopControl(page).dispatchEvent('click');
    await resumed;
    await expect
      .poll(async () => (await fleet.states()).every(({ lockedAt }) => lockedAt > pressedAt / 1000))
      .toBe(true);
    await confirmed(pressedAt);
  });

  await test.step('a peer restarted mid-stop is stopped, then locked', async () => {
    await fleet.peer('arm-3').kill();
    const restarted = await fleet.add('arm-3');
    await expect.poll(() => restarted.state()).toMatchObject({ moving: false, locked: true });
    const { stops, lockedAt } = await restarted.state();
    expect(stops[0]).toBeLessThan(lockedAt);
    await confirmed(0);
    await resumeAndWork('arm-3 is back');
  });

  await test.step('a frozen peer is never shown as stopped, and is stopped when it thaws', async () => {
    fleet.peer('arm-2').process.kill('SIGSTOP');
    const pressedAt = await press();
    await expect(banner).toContainText(`${COUNT - 1} of ${COUNT} stopped; no answer from arm-2`);
    await expect(banner).toContainText(/use the hardware stop/i);
    await expect.poll(async () => (await fleet.states(['arm-2'])).every(({ locked }) => locked)).toBe(true);
    await expectStoppedSince(pressedAt, ['arm-2']);
    fleet.peer('arm-2').process.kill('SIGCONT');
    await confirmed(pressedAt);
    await resumeAndWork('arm-2 has thawed');
  });

  await test.step("a robot's own emergency stop is held, confirmed and resumed", async () => {
    const issuedAt = Date.now();
    const { answered } = await fleet.peer('arm-2').call<{ answered: string[] }>('emergency_stop');
    expect(answered.filter((id) => id.includes('allstop-'))).toHaveLength(1);
    await expect(banner).toContainText(/Held by .*arm-2/);
    await confirmed(issuedAt);
    await resumeAndWork('arm-2 saw a shadow');
  });

  await test.step('stubs that cannot stop say "use the hardware stop"', async () => {
    await Promise.all([fleet.add('no-brake', 'cannot-stop'), fleet.add('yes-man', 'keeps-moving')]);
    await expect(consoleStatus(page)).toContainText(`${COUNT + 2} live`);
    const pressedAt = await press();
    await expect(banner).toContainText(
      new RegExp(`${COUNT} of ${COUNT + 2} stopped; still moving: (no-brake, yes-man|yes-man, no-brake)`),
    );
    for (const id of ['no-brake', 'yes-man']) {
      await expect(peerRow(page, id)).toContainText(/use the hardware stop/i);
      expect(await fleet.peer(id).state()).toMatchObject({ moving: true, locked: true });
    }
    await expectStoppedSince(pressedAt, ['no-brake', 'yes-man']);
  });

  // The console's presence and replies were good enough for every peer, signature included.
  expect((await fleet.peer('arm-1').state()).peers.filter((id) => id.includes('allstop-'))).toHaveLength(1);
  expect(fleet.peer('arm-1').auditEvents()).not.toContain('presence_identity_rejected');
}
