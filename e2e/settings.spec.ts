import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, test } from './support/fixture.ts';
import { button, consoleStatus, demoIsLive, openScreen, stopBanner, stopControl } from './support/screens.ts';

/** A loopback address that was ours a moment ago, and where nothing listens now. */
async function closedAddress() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return `127.0.0.1:${port}`;
}

test('a fleet that cannot be reached says why, and a stop reads nothing sent', async ({ page }) => {
  await demoIsLive(page);
  const address = await closedAddress();
  await button(page, 'Connect to my fleet').click();
  await page.getByLabel('Address').fill(address);
  await button(page, 'Save and connect').click();
  const failure = page.getByRole('main').getByRole('alert');
  await expect(failure).toContainText(/TLS|certificate/i);
  await expect(page.getByLabel('Address')).toHaveValue(address);

  await page.getByLabel('No encryption').check();
  await button(page, 'Save and connect').click();
  await expect(failure).toContainText('Saved, but not connected.');
  await expect(failure).toContainText(address);
  await expect(page.getByRole('complementary', { name: 'Demo' })).toBeHidden();
  await expect(consoleStatus(page)).not.toContainText('Link up');
  await stopControl(page).click();
  await expect(stopBanner(page)).toContainText('Nothing sent');
});

test('a broken profile never falls back to the demo', async ({ launch, dataDir }) => {
  writeFileSync(join(dataDir, 'profile.json'), '{"connect": ');
  const { page } = await launch();
  await expect(page.getByRole('heading', { name: 'No fleet is connected' })).toBeVisible();
  await expect(page.getByRole('main')).toContainText('profile.json');
  await stopControl(page).click();
  await expect(stopBanner(page)).toContainText('Nothing sent');
  await expect(stopBanner(page).getByRole('alert')).toHaveText('Use the hardware stop');

  await button(page, 'Open the demo').click();
  await demoIsLive(page);
  await expect(stopBanner(page)).toContainText('No stop is held');
});

test('an operator is enrolled and revoked, and a name stays text', async ({ page }) => {
  await openScreen(page, 'Settings');
  await expect(page.getByText(/^STRANDS_MESH_RESUME_PUBLIC_KEY=\S+$/)).toBeVisible();
  const { x } = generateKeyPairSync('ed25519').publicKey.export({ format: 'jwk' });
  await page.getByLabel('Operator’s name').fill('<b>night-shift</b>');
  await page.getByLabel('Their public key').fill('not a key');
  await button(page, 'Enrol operator').click();
  await expect(page.getByRole('main').getByRole('alert')).toContainText(/key/i);

  await page.getByLabel('Their public key').fill(Buffer.from(x!, 'base64url').toString('base64'));
  await button(page, 'Enrol operator').click();
  await button(page, 'Revoke <b>night-shift</b>').click();
  await expect(page.getByRole('row', { name: '<b>night-shift</b>' })).toContainText('Revoked');
});
