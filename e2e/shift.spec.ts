import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { Fleet } from '../src/demo/fleet.ts';
import { DEMO_NAMESPACE, freePort } from '../src/demo/network.ts';
import { openKeyStore } from '../src/main/keys/open-key-store.ts';
import { storedSigner } from '../src/main/operator/stored-keys.ts';
import { parsePublicKey } from '../src/mesh/signing.ts';
import { card, identify, passphraseOf, submit } from './shift-steps.ts';
import { expect, test } from './support/fixture.ts';
import { button, consoleStatus, openScreen, stopBanner, stopControl, stopFleet } from './support/screens.ts';

async function look(page: Page, view: string) {
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: test.info().outputPath(`${view}-${colorScheme}.png`), animations: 'disabled' });
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    expect.soft(violations.map(({ id, nodes }) => `${view}, ${id}: ${nodes[0]?.html}`)).toEqual([]);
  }
  await stopControl(page).click({ trial: true });
  await page.setViewportSize({ width: 1024, height: 720 });
  await page.screenshot({ path: test.info().outputPath(`${view}-narrow.png`), animations: 'disabled' });
  const scrollsSideways = await page.locator('main .columns').evaluate((area) => area.scrollWidth > area.clientWidth);
  expect.soft(scrollsSideways, `${view} scrolls sideways at 1024 px`).toBe(false);
  await page.setViewportSize({ width: 1440, height: 900 });
}

const add = (page: Page, name: string) =>
  submit(
    page,
    { Name: name, 'New passphrase': passphraseOf(name), 'The same again': passphraseOf(name) },
    'Add the operator',
  );

test('a shift: a drill, named operators, a two-operator resume and a handover', async ({ launch, dataDir }) => {
  test.setTimeout(240_000);
  const port = await freePort();
  const { publicKey } = await storedSigner(openKeyStore(dataDir, { ALLSTOP_KEY_STORE: 'file' }));
  const resumeKeys = [parsePublicKey(publicKey)!];
  const fleet = new Fleet({ port, peers: 3, resumeKeys, telemetry: true, onFault: console.error });
  const locked = () => fleet.peers.filter(({ mesh }) => mesh.lockout).length;
  try {
    const env = { STRANDS_MESH_LOCAL_DEV: '1', STRANDS_MESH_PORT: `${port}`, STRANDS_MESH_NAMESPACE: DEMO_NAMESPACE };
    const { page } = await launch({ dataDir, env });
    await expect(consoleStatus(page)).toContainText('3 live');
    await expect(button(page.getByRole('navigation'), 'Shift')).toHaveCount(0);

    await openScreen(page, 'Readiness');
    await button(page, 'Plan a drill').click();
    await page.getByRole('checkbox').check();
    await look(page, 'plan');
    await button(page, 'Start the drill').click();
    await expect(stopBanner(page)).toContainText('the fleet stops at');
    await look(page, 'announced');
    await expect(card(page, 'Drill')).toContainText('Drill passed: 3 peers', { timeout: 60_000 });
    await expect(card(page, 'Peers')).not.toContainText('Never');
    await look(page, 'report');

    await openScreen(page, 'Settings');
    await button(page, 'Shifts…').click();
    await add(page, 'day-shift');
    await expect(card(page, 'Signed in')).toContainText('day-shift');
    await add(page, 'night-shift');
    await expect(card(page, 'Named operators')).toContainText('night-shift');
    await page.getByLabel('A resume needs two operators').check();
    await button(page, 'Save the rules').click();
    await expect(card(page, 'Countersign a change')).toBeVisible();
    await button(page, 'Sign out').click();

    await stopFleet(page);
    await expect(stopBanner(page)).toContainText('unattributed');
    await button(stopBanner(page), 'Resume…').click();
    await identify(page, 'Operator', 'day-shift', 'Sign in');
    await page.getByLabel('Reason').fill('Cell 3 is clear');
    await page.getByRole('checkbox').check();
    await button(page, 'Ask a second operator').click();
    await expect(button(page, 'Resume the fleet')).toBeDisabled();
    await look(page, 'approval');
    await identify(page, 'Second operator', 'night-shift', 'Approve');
    await expect(card(page, 'Second operator')).toContainText('Approved by night-shift');
    expect(locked()).toBe(3);
    await button(page, 'Resume the fleet').click();
    await expect.poll(locked).toBe(0);

    await openScreen(page, 'Shift');
    await submit(page, { 'Note for the next shift': 'The gripper of arm-1 sticks' }, 'Add the note');
    await expect(page.getByRole('table', { name: 'What is open' })).toContainText('gripper');
    await look(page, 'shift');
    const incoming = { 'Who takes over': 'night-shift', 'Their passphrase': passphraseOf('night-shift') };
    await submit(page, incoming, 'Hand over');
    await expect(card(page, 'Signed in')).toContainText('night-shift');
  } finally {
    await fleet.close();
  }
});
