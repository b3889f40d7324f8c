import { AxeBuilder } from '@axe-core/playwright';
import { expect, test } from './support/fixture.ts';
import { button, demoIsLive, peerRow, stopBanner } from './support/screens.ts';

test.use({ consoleOptions: { demo: true } });

test('a roster is imported, a group and a peer are held, and a camera shows', async ({ page }) => {
  async function check(view: string) {
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
      await page.screenshot({ path: test.info().outputPath(`${view}-${colorScheme}.png`), animations: 'disabled' });
      const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
      expect.soft(violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`)).toEqual([]);
    }
  }
  await demoIsLive(page);
  await button(page, 'Roster').click();
  const csv =
    'id;label;location;groups\narm-1;Left picker;Bay 1;Cell A\narm-2;Right picker;Bay 1;Cell A\narm-9;Spare;Store;\n';
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'roster.csv', mimeType: 'text/csv', buffer: Buffer.from(csv) });
  await expect(page.getByText('Imported: 3 added')).toBeVisible();
  await button(page, 'Hold the group Cell A…').click();
  await page.getByLabel('Reason for the hold').fill('Guard is open');
  await button(page, 'Hold the group Cell A').click();
  await expect(page.getByRole('region', { name: 'Holds' })).toContainText('Guard is open');
  await expect(stopBanner(page)).toContainText('Held and at rest: arm-1, arm-2');
  await button(page, 'arm-9').click();
  await check('roster');
  await page.getByRole('radio', { name: 'Out of service' }).check();
  await button(page, 'Save').click();
  await expect(page.getByRole('row', { name: /arm-9/ })).toContainText('Out of service');

  await button(page, 'Back').click();
  await expect(peerRow(page, 'arm-2 Right picker')).toContainText('console enforces');
  await button(page, 'arm-1 Left picker').click();
  await expect(page.getByRole('group', { name: 'Hold' })).toContainText('The console enforces this hold');
  const camera = page.getByRole('img', { name: 'Camera front' });
  await expect(camera).toBeVisible();
  await camera.scrollIntoViewIfNeeded();
  const [picture, below] = [await camera.boundingBox(), await page.getByText('Joints and position').boundingBox()];
  expect(picture!.y + picture!.height).toBeLessThanOrEqual(below!.y);
  await check('peer');
  await button(page, 'Release the group Cell A…').click();
  await button(page, 'Release the group Cell A').click();
  await expect(peerRow(page, 'arm-2 Right picker')).not.toContainText('Held');

  await button(page, 'Hold this peer…').click();
  await page.getByLabel('Reason for the hold').fill('Loose cable');
  await button(page, 'Hold this peer').click();
  await expect(peerRow(page, 'arm-1 Left picker')).toContainText('Loose cable');
});
