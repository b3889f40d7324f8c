import { expect, test } from './support/fixture.ts';
import {
  button,
  DEMO_PEERS,
  demoIsLive,
  movingPeer,
  openScreen,
  peerNames,
  peerRow,
  peerRows,
  peerTable,
  rowsSaying,
  stopBanner,
} from './support/screens.ts';

test.use({ consoleOptions: { demo: true } });
test.beforeEach(({ page }) => demoIsLive(page));

test('peers can be searched, sorted and walked with the keyboard', async ({ page }) => {
  await expect(peerNames(page)).toHaveCount(DEMO_PEERS);
  // Rows keep their order of arrival while a pointer rests on them, as the display's own may.
  const names = (await peerNames(page).allTextContents()).sort();
  await button(peerTable(page), 'Peer').click();
  await expect(peerNames(page)).toHaveText(names.toReversed());

  await button(page, names.at(-1)!).focus();
  await page.keyboard.press('End');
  await page.keyboard.press('ArrowUp');
  await expect(button(page, names[1]!)).toBeFocused();

  await page.getByRole('searchbox').fill(names.at(-1)!.toUpperCase());
  await expect(peerNames(page)).toHaveText([names.at(-1)!]);
  await page.getByRole('searchbox').fill('<no such peer>');
  await button(page, 'Show all peers').click();
  await expect(peerNames(page)).toHaveCount(DEMO_PEERS);
});

test('rows hold still under the pointer', async ({ page }) => {
  await button(peerTable(page), 'Stop result').click();
  const names = await peerNames(page).allTextContents();
  const last = names.at(-1)!;
  await button(page, `Stop ${last} only, not a lockout`).click();
  await expect(peerRow(page, last)).toContainText('not a lockout');
  await expect(peerNames(page)).toHaveText(names);
  await page.getByRole('searchbox').hover();
  await expect(peerRows(page).first()).toContainText(last);
});

test("a peer's detail shows its trends as they change", async ({ page }) => {
  const id = await movingPeer(page);
  await button(page, id).click();
  const pane = page.getByRole('region', { name: id, exact: true });
  const joints = pane.getByRole('figure').first();
  await expect(joints.locator('canvas')).toBeVisible();
  await expect(joints).not.toHaveText((await joints.textContent())!);
  await button(pane, `Close ${id}`).press('Escape');
  await expect(pane).toBeHidden();
  await expect(button(page, id)).toBeFocused();
});

test('readiness answers for each peer and stops nothing', async ({ page }) => {
  await openScreen(page, 'Readiness');
  const peers = page.getByRole('table', { name: 'Readiness of each peer' });
  await expect(peers.getByRole('cell', { name: 'Ready', exact: true })).toHaveCount(DEMO_PEERS);
  await expect(stopBanner(page)).toContainText('No stop is held');
  await openScreen(page, 'Fleet');
  await expect(rowsSaying(page, 'Moving').first()).toBeVisible();
});
