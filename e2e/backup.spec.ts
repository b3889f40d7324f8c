import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { Fleet } from '../src/demo/fleet.ts';
import { DEMO_NAMESPACE, freePort } from '../src/demo/network.ts';
import { SECRET, TestReceiver, TOKEN } from '../src/main/webhook/test-receiver.ts';
import { expect, test } from './support/fixture.ts';
import { button, consoleStatus, demoIsLive, openScreen } from './support/screens.ts';

const PASSPHRASE = 'seven pallets in the cafe';
const patiently = { timeout: 90_000 };

async function backupCard(page: Page) {
  await openScreen(page, 'Settings');
  return page.getByRole('region', { name: 'Backups' });
}

/** These cards alone: the rest of Settings has a test of its own. */
async function passesAxe(page: Page) {
  const cards = page.getByRole('region', { name: /^(Backups|Away from the desk)$/ });
  await cards.evaluateAll((found) => found.forEach((card) => card.setAttribute('data-checked', '')));
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await new AxeBuilder({ page }).include('[data-checked]').setLegacyMode().analyze();
    expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`)).toEqual([]);
  }
}

test('sets a webhook, backs up and archives on one machine, then restores and lists what is outstanding on another', async ({
  launch,
}, info) => {
  test.setTimeout(300_000);
  const port = await freePort();
  const env = { STRANDS_MESH_LOCAL_DEV: '1', STRANDS_MESH_PORT: String(port), STRANDS_MESH_NAMESPACE: DEMO_NAMESPACE };
  const fleet = new Fleet({ port, peers: 2, resumeKeys: [], telemetry: true, onFault: console.error });
  const [drive, dataDir] = ['drive', 'new'].map((name) => info.outputPath(name));
  mkdirSync(drive, { recursive: true });
  const receiver = await TestReceiver.start();
  try {
    const old = await launch({ env });
    await expect(consoleStatus(old.page)).toContainText('2 live');
    let card = await backupCard(old.page);
    const webhook = old.page.getByRole('region', { name: 'Away from the desk' });
    await webhook.getByText('Set a webhook').click();
    await webhook.getByLabel('Webhook URL').fill(receiver.target.url);
    await webhook.getByLabel('Signing secret').fill(SECRET);
    await button(webhook, 'Store the webhook').click();
    await button(webhook, 'Send a test').click();
    await expect(webhook).toContainText('The receiver took the test message.');
    await expect(webhook).not.toContainText('Nothing yet');
    expect(receiver.of('webhook.test')).toMatchObject([{ signed: true }]);
    await expect(webhook.getByLabel('Signing secret')).toHaveValue('');
    expect(await old.page.content()).not.toContain(TOKEN);

    await card.getByText('Archive old history').click();
    await card.getByLabel('Records before').fill('2200-01-01');
    await button(card, 'Archive').click();
    await expect(card.getByRole('table', { name: 'Archives' })).toContainText('allstop-archive-1-', patiently);
    await card.getByText('Set up backups').click();
    await card.getByLabel('Backup folder').fill(drive);
    await card.getByLabel('Recovery passphrase').fill(PASSPHRASE);
    await card.getByLabel('The same again').fill(PASSPHRASE);
    await button(card, 'Save and back up').click();
    await expect(card).toContainText('B, verified', patiently);
    await passesAxe(old.page);
    await old.close();

    const fresh = await launch({ dataDir });
    await demoIsLive(fresh.page);
    card = await backupCard(fresh.page);
    await card.getByText('Restore a backup').click();
    await card.getByLabel('Backup', { exact: true }).fill(join(drive, readdirSync(drive)[0]));
    await card.getByLabel('Its recovery passphrase').fill(PASSPHRASE);
    await button(card, 'Restore').click();
    await expect(card).toContainText(/Restored the backup.*Intact/, patiently);
    await fresh.close();

    const { page } = await launch({ dataDir, env });
    await expect(consoleStatus(page)).toContainText('2 live');
    card = await backupCard(page);
    await card.getByText('After losing a machine').click();
    await card.getByLabel('What was lost').fill('left on a train');
    await button(card, 'Declare its keys lost').click();
    await card.getByLabel('Peers that know only the old key').check();
    await expect(button(card, 'Copy the lost key')).toBeVisible();
    await button(card, 'Replace this console’s key').click();
    await expect(button(card, 'Copy the new key')).toBeVisible();
    await button(card, 'List what is outstanding').click();
    const table = card.getByRole('table', { name: 'Outstanding after the loss' });
    await expect(table.getByRole('row', { name: /arm-1/ })).toContainText('has not proved a resume', patiently);
    await table.scrollIntoViewIfNeeded();
    await passesAxe(page);
  } finally {
    receiver.close();
    await fleet.close();
  }
});
