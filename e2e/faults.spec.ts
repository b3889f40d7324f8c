/** Peers that do not stop as asked. None of them may ever read as stopped. */
import type { Page } from '@playwright/test';
import { expect, test } from './support/fixture.ts';
import { recorded } from './support/records.ts';
import {
  alarmRow,
  button,
  consoleStatus,
  DEMO_PEERS,
  demoIsLive,
  openScreen,
  peerRow,
  peerRows,
  rowsSaying,
  stageScenario,
  stopBanner,
  stopControl,
  stopFleet,
} from './support/screens.ts';

test.use({ consoleOptions: { demo: true } });
test.beforeEach(({ page }) => demoIsLive(page));

async function expectHardwareStop(page: Page, peer: string, seen: RegExp) {
  await expect(peerRow(page, peer)).toContainText(seen);
  await expect(peerRow(page, peer)).toContainText('Use the hardware stop');
  await expect(stopBanner(page)).toContainText('Stop not confirmed');
  await expect(stopBanner(page).getByRole('alert')).toHaveText('Use the hardware stop');
  await expect(stopBanner(page).getByRole('status')).toContainText(peer);
}

test('a refusal and a false "ok" both call for the hardware stop, until the peers do stop', async ({ page }) => {
  await stageScenario(page, 'cannot-stop');
  await stageScenario(page, 'false-ok');
  await stopControl(page).click();
  await expectHardwareStop(page, 'arm-2', /Still moving.*the motor controller does not respond/);
  await expectHardwareStop(page, 'rover-1', /Still moving.*It acknowledged/);
  await expect(rowsSaying(page, 'Stopped')).toHaveCount(DEMO_PEERS - 2);

  await openScreen(page, 'Readiness');
  await expect(page.getByRole('row', { name: 'Its latest stop is not confirmed' })).toHaveCount(2);

  await openScreen(page, 'Alarms');
  await expect(alarmRow(page, 'Moving after the stop')).toHaveCount(2);
  await alarmRow(page, 'Stop not confirmed').click();
  await expect(page.getByText('This alarm cannot be shelved.')).toBeVisible();

  // Nobody presses again: the console goes on trying by itself.
  await stageScenario(page, 'repair');
  await expect(stopBanner(page)).toContainText('Stop confirmed');
  await expect(alarmRow(page, 'Stop not confirmed')).toContainText('Cleared, unacknowledged');
});

test('a frozen peer counts against the stop until it is retired, and is stopped when it wakes', async ({ page }) => {
  await stageScenario(page, 'frozen');
  await stopControl(page).click();
  await expectHardwareStop(page, 'arm-3', /No answer/);
  await expect(consoleStatus(page)).toContainText('1 lost');
  await expect(stopBanner(page)).toContainText(`${DEMO_PEERS - 1} of ${DEMO_PEERS} stopped; no answer from arm-3`);

  await button(page, 'Retire arm-3').click();
  await page.getByRole('searchbox').hover();
  await expect(peerRows(page)).toHaveCount(DEMO_PEERS - 1);
  await expect(stopBanner(page)).toContainText(`All ${DEMO_PEERS - 1} peers stopped`);

  await stageScenario(page, 'repair');
  await expect(stopBanner(page)).toContainText(`All ${DEMO_PEERS} peers stopped and locked out`);
});

test('a peer that restarts during a stop is stopped and locked again', async ({ page, allstop }) => {
  await stopFleet(page);
  const before = await peerRow(page, 'arm-1').getByText(/^ack /).textContent();
  await stageScenario(page, 'restart');
  // Its timings still count from the press, so new ones can only be those of the new process.
  await expect(peerRow(page, 'arm-1').getByText(/^ack .+ · stop .+ · lock /)).not.toHaveText(before!);
  await expect(stopBanner(page)).toContainText(`All ${DEMO_PEERS} peers stopped and locked out`);
  await expect(peerRow(page, 'arm-1')).toContainText(/Idle.*Still.*Locked.*Stopped/);
  await expect.poll(() => recorded(allstop, '--peer=arm-1', 'engaged its lockout')).toHaveLength(2);
});

test("a row's own stop that is refused calls for the hardware stop", async ({ page }) => {
  await stageScenario(page, 'cannot-stop');
  await button(page, 'Stop arm-2 only, not a lockout').click();
  await expect(peerRow(page, 'arm-2')).toContainText('Use the hardware stop');
  await expect(page.getByRole('group', { name: 'Alarm summary' })).toContainText('arm-2');
});
