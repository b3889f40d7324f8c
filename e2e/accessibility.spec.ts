import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { expect, test } from './support/fixture.ts';
import { alarmRow, button, demoIsLive, movingPeer, openScreen, stageScenario, stopControl } from './support/screens.ts';

test.use({ consoleOptions: { demo: true } });

async function check(page: Page, view: string) {
  // Legacy mode works in the page itself; the other opens a second one, which Electron does not allow.
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  expect
    .soft(
      violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`),
      view,
    )
    .toEqual([]);
  // A trial click fails if anything covers the control or has disabled it.
  await stopControl(page).click({ trial: true });
}

for (const colorScheme of ['light', 'dark'] as const) {
  test(`every screen passes axe and leaves the stop within reach, in ${colorScheme}`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await demoIsLive(page);
    await check(page, 'Fleet');
    await button(page, await movingPeer(page)).click();
    await expect(page.getByRole('figure').first()).toBeVisible();
    await check(page, 'Peer detail');
    await stageScenario(page, 'replay');

    const drawn = {
      Alarms: page.getByRole('table', { name: 'Evidence' }),
      Readiness: page.getByRole('table', { name: 'Readiness of each peer' }),
      Resume: page.getByLabel('Reason'),
      History: page.getByRole('table', { name: 'Records' }),
      Settings: page.getByLabel('Address'),
      Fleet: page.getByRole('searchbox'),
    };
    for (const [screen, content] of Object.entries(drawn)) {
      await openScreen(page, screen);
      // A slow machine may have raised another alarm, which would be the one that is open.
      if (screen === 'Alarms') await alarmRow(page, 'Replayed stop').click();
      await expect(content).toBeVisible();
      await check(page, screen);
    }
    await button(page, 'Training').click();
    await expect(button(page, /^Stage/).first()).toBeVisible();
    await check(page, 'Training');
  });
}

test('the theme follows the system until it is switched, and the choice is kept', async ({ page }) => {
  const ground = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  await page.emulateMedia({ colorScheme: 'light' });
  await expect(button(page, 'Auto theme')).toBeVisible();
  const light = await ground();
  await page.emulateMedia({ colorScheme: 'dark' });
  await expect.poll(ground).not.toBe(light);
  await button(page, 'Auto theme').click();
  await page.reload();
  await expect(button(page, 'Light theme')).toBeVisible();
  expect(await ground()).toBe(light);
});
