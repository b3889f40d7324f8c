import { expect, test } from './support/fixture.ts';
import { endProcess } from './support/hosts.ts';
import { recorded } from './support/records.ts';
import {
  button,
  DEMO_PEERS,
  demoIsLive,
  movingPeer,
  peerRow,
  peerRows,
  resumeFleet,
  rowsSaying,
  stopBanner,
  stopControl,
  stopFleet,
} from './support/screens.ts';

test.use({ consoleOptions: { demo: true } });
test.beforeEach(({ page }) => demoIsLive(page));

test('one press stops and locks every peer, and moves nothing on the screen', async ({ page }) => {
  await expect(stopControl(page)).toHaveText(`Stop all ${DEMO_PEERS} peers`);
  await expect(stopControl(page)).toHaveAccessibleDescription(/does not replace the hardware/);
  await expect(rowsSaying(page, 'Moving').first()).toBeVisible();
  const places = () => Promise.all([stopControl(page).boundingBox(), peerRows(page).first().boundingBox()]);
  const before = await places();

  // The button is never let go.
  await stopControl(page).hover();
  await page.mouse.down();

  await expect(stopBanner(page)).toContainText('Stop confirmed');
  await expect(stopBanner(page)).toContainText(/Held by .*this workstation/);
  await expect(rowsSaying(page, 'Stopped')).toHaveCount(DEMO_PEERS);
  await expect(rowsSaying(page, 'Locked')).toHaveCount(DEMO_PEERS);
  await expect(rowsSaying(page, 'Moving')).toHaveCount(0);
  await expect(peerRows(page).filter({ hasText: /ack .+ · stop .+ · lock / })).toHaveCount(DEMO_PEERS);
  expect(await places()).toEqual(before);
});

test('each press is one stop, by keyboard, pointer or assistive click', async ({ page, allstop }) => {
  await page.keyboard.press('Tab');
  await expect(stopControl(page)).toBeFocused();
  await page.keyboard.down('Enter');
  await page.keyboard.down('Enter');
  await page.keyboard.up('Enter');
  await page.keyboard.press('Space');
  await stopControl(page).click();
  await stopControl(page).dispatchEvent('click');
  await expect(stopBanner(page)).toContainText('Stop confirmed');

  // The resume is recorded after every press, so once it shows the count is final.
  await resumeFleet(page, 'Counted the presses');
  await expect.poll(() => recorded(allstop, 'Counted the presses')).not.toEqual([]);
  expect(await recorded(allstop, '--kind=stop.pressed')).toHaveLength(4);
});

test("a row's stop halts that peer alone and locks nothing", async ({ page }) => {
  const id = await movingPeer(page);
  await button(page, `Stop ${id} only, not a lockout`).click();
  await expect(rowsSaying(page, 'Stopped')).toHaveCount(1);
  await expect(peerRow(page, id)).toContainText(/Stopped.*not a lockout/);
  await button(page, 'Check lockouts').click();
  await expect(rowsSaying(page, 'Unlocked')).toHaveCount(DEMO_PEERS);
  await expect(rowsSaying(page, 'Moving').first()).toBeVisible();
  await expect(stopBanner(page)).toContainText('No stop is held');
});

test('resume takes a reason and a tick, and is reported peer by peer', async ({ page, allstop }) => {
  await stopFleet(page);
  await button(page, 'Resume…').click();
  const resume = button(page, 'Resume the fleet');
  await page.getByRole('checkbox').check();
  await expect(resume).toBeDisabled();
  await page.getByLabel('Reason').fill('Aisle cleared');
  await expect(resume).toBeEnabled();

  await stopFleet(page);
  await expect(page.getByRole('checkbox')).not.toBeChecked();
  await expect(resume).toBeDisabled();

  await resumeFleet(page, 'Aisle cleared');
  await expect(page.getByRole('cell', { name: /^Released/ })).toHaveCount(DEMO_PEERS);
  await expect(stopBanner(page)).toContainText('No stop is held');
  await expect(button(page, 'Resume…')).toBeHidden();
  await expect.poll(() => recorded(allstop, '--kind=resume.requested', 'Aisle cleared')).toHaveLength(1);
});

test('a stop is still held after a restart', async ({ allstop }) => {
  await stopFleet(allstop.page);
  const { page } = await allstop.restart();
  await expect(stopBanner(page)).toContainText('Held by');
  await expect(rowsSaying(page, 'Locked')).toHaveCount(DEMO_PEERS);
  await resumeFleet(page, 'After the restart');
});

test(
  'a screen that loses its console shows nothing as live, and a stop as not sent',
  { tag: '@browser' },
  async ({ page, allstop }) => {
    await stopFleet(page);
    await endProcess(allstop.process);
    await expect(stopBanner(page)).toContainText('Console lost');
    await expect(peerRows(page)).toHaveCount(DEMO_PEERS);
    await expect(rowsSaying(page, 'Live')).toHaveCount(0);
    await expect(rowsSaying(page, 'Stopped')).toHaveCount(0);
    await stopControl(page).click();
    await expect(stopBanner(page)).toContainText('Nothing sent');
    await expect(stopBanner(page).getByRole('alert')).toHaveText('Use the hardware stop');
  },
);
