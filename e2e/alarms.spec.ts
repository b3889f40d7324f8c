import { expect, test } from './support/fixture.ts';
import { recorded } from './support/records.ts';
import { button, demoIsLive, openScreen, stageScenario, stopBanner } from './support/screens.ts';

test.use({ consoleOptions: { demo: true } });

test('a replay shows its evidence, and can be silenced, shelved and acknowledged', async ({ page, allstop }) => {
  await demoIsLive(page);
  const strip = page.getByRole('group', { name: 'Alarm summary' });
  await expect(strip).toHaveText('No alarms');
  await stageScenario(page, 'replay');
  await button(strip, /^Silence/).click();
  await expect(button(strip, /^Silence/)).toBeHidden();
  await expect(strip).toContainText('unacknowledged');

  await openScreen(page, 'Alarms');
  const row = button(page.getByRole('list', { name: 'Alarms' }), /Replayed stop/);
  await row.click();
  const evidence = page.getByRole('table', { name: 'Evidence' });
  await expect(evidence.getByRole('columnheader')).toHaveText(['Evidence', 'Original', 'Repeat']);
  await expect(evidence.getByRole('rowheader', { name: /Received/ })).toContainText('differs');
  await expect(evidence.getByRole('rowheader', { name: /Claimed time/ })).not.toContainText('differs');

  await button(page, 'Shelve for 5 min').click();
  await expect(row).toContainText('Shelved until');
  await expect(strip).toContainText('1 shelved');
  await button(page, 'Unshelve').click();
  await expect(row).toContainText(/unacknowledged/i);

  await page.getByLabel('Comment').fill('Traced to the test rig');
  await button(page, 'Acknowledge').click();
  await expect(strip).not.toContainText('unacknowledged');
  await expect.poll(() => recorded(allstop, 'Traced to the test rig')).toMatchObject([{ kind: 'alarm.acknowledged' }]);
});

test('an alarm is heard until it is silenced', { tag: '@electron' }, async ({ page, allstop: { app } }) => {
  const isAudible = () =>
    app!.evaluate(({ webContents }) => webContents.getAllWebContents().some((each) => each.isCurrentlyAudible()));
  await demoIsLive(page);
  expect(await isAudible()).toBe(false);
  await stageScenario(page, 'replay');
  await expect.poll(isAudible, { intervals: [100] }).toBe(true);
  // On a slow machine the scenario's stop raises an alarm of its own, which sounds afresh.
  await expect(stopBanner(page)).toContainText('Stop confirmed');
  await button(page, 'Silence').click();
  await expect.poll(isAudible).toBe(false);
});
