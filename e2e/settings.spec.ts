import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { Fleet } from '../src/demo/fleet.ts';
import { DEMO_NAMESPACE, freePort } from '../src/demo/network.ts';
import { publicKeyText } from '../src/mesh/signing.ts';
import { TestAuthority } from '../src/mesh/test-certificates.ts';
import { expect, test as base } from './support/fixture.ts';
import { recorded } from './support/records.ts';
import {
  button,
  consoleStatus,
  demoIsLive,
  openScreen,
  requestResume,
  resumeFleet,
  stopBanner,
  stopControl,
  stopFleet,
} from './support/screens.ts';

const fleetKey = generateKeyPairSync('ed25519');

/** Peers in the test's own process, which the console takes for a real fleet. They trust `fleetKey` alone. */
const test = base.extend<{ fleet: { address: string; locked: () => number } }>({
  fleet: async ({}, use) => {
    const port = await freePort();
    const faults: unknown[] = [];
    const onFault = (fault: unknown) => void faults.push(fault);
    const fleet = new Fleet({ port, peers: 3, resumeKeys: [fleetKey.publicKey], telemetry: true, onFault });
    await use({ address: `127.0.0.1:${port}`, locked: () => fleet.peers.filter(({ mesh }) => mesh.lockout).length });
    await fleet.close();
    expect(faults).toEqual([]);
  },
});

const failureOn = (page: Page) => page.getByRole('main').getByRole('alert');

async function fillConnectForm(page: Page, address: string) {
  await demoIsLive(page);
  await button(page, 'Connect to my fleet').click();
  await page.getByLabel('Address').fill(address);
  await page.getByLabel('No encryption').check();
  await page.getByText('Advanced').click();
  await page.getByLabel('Namespace').fill(DEMO_NAMESPACE);
}

async function connect(page: Page) {
  await button(page, 'Save and connect').click();
  await expect(page.getByRole('complementary', { name: 'Demo' })).toBeHidden();
  await expect(consoleStatus(page)).toContainText('3 live');
}

test('a fleet that cannot be reached says why, and a stop reads nothing sent', async ({ page }) => {
  await demoIsLive(page);
  const address = `127.0.0.1:${await freePort()}`;
  await button(page, 'Connect to my fleet').click();
  await page.getByLabel('Address').fill(address);
  await button(page, 'Save and connect').click();
  const failure = failureOn(page);
  await expect(failure).toContainText(/TLS|certificate/i);
  await expect(page.getByLabel('Address')).toHaveValue(address);

  await page.getByLabel('No encryption').check();
  await button(page, 'Save and connect').click();
  await expect(failure).toContainText('Saved, but not connected.');
  await expect(failure).toContainText(`${address}: nothing is listening there`);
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

test('a second fleet is added, switched to and removed, but not while a stop is held', async ({ page, fleet }) => {
  await fillConnectForm(page, `127.0.0.1:${await freePort()}`);
  await page.getByLabel('Fleet name').fill('Workshop');
  await button(page, 'Save and connect').click();
  await button(page, 'Add a fleet').click();
  await page.getByLabel('Fleet name').fill('North hall');
  await page.getByLabel('Address').fill(fleet.address);
  await page.getByLabel('No encryption').check();
  await page.getByText('Advanced').click();
  await page.getByLabel('Namespace').fill(DEMO_NAMESPACE);
  await button(page, 'Save the fleet').click();
  await expect(page.getByRole('banner')).toContainText('Workshop');

  await button(page, 'Switch to North hall').click();
  await expect(page.getByRole('banner')).toContainText('North hall');
  await expect(consoleStatus(page)).toContainText('3 live');
  await expect(page.getByLabel('Address')).toHaveValue(fleet.address);
  await stopFleet(page);
  await openScreen(page, 'Settings');
  await button(page, 'Switch to Workshop').click();
  await expect(failureOn(page)).toContainText('A stop is held on North hall');
  expect(fleet.locked()).toBe(3);
  expect((await new AxeBuilder({ page }).setLegacyMode().analyze()).violations).toEqual([]);
  await button(page, 'Remove Workshop').click();
  await expect(page.getByRole('table', { name: 'Saved fleets' })).not.toContainText('Workshop');
});

test('a missing or permissive ACL, and a gateway, show in the status bar', async ({ page, dataDir }) => {
  const files = new TestAuthority(dataDir).issue('console');
  const acl = join(dataDir, 'acl.json5');
  writeFileSync(acl, "{ enabled: true, default_permission: 'allow', rules: [], subjects: [], policies: [] }");
  const addresses = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`].join(', ');
  await openScreen(page, 'Settings');
  await page.getByLabel('Behind routers').check();
  await page.getByLabel('Address').fill(addresses);
  await page.getByLabel('CA certificate file').fill(files.STRANDS_MESH_TLS_CA);
  await page.getByLabel('This console’s certificate file').fill(files.STRANDS_MESH_TLS_CERT);
  await page.getByLabel('Its private key file').fill(files.STRANDS_MESH_TLS_KEY);
  await button(page, 'Save and connect').click();
  await expect(consoleStatus(page)).toContainText('No ACL given');

  await page.getByLabel('ACL file').fill(acl);
  await button(page, 'Save and connect').click();
  await expect(consoleStatus(page)).toContainText('Permissive ACL');
  await expect(page.getByRole('main')).toContainText('The ACL allows whatever it does not forbid');
  await page.reload();
  await openScreen(page, 'Settings');
  await expect(page.getByLabel('Behind routers')).toBeChecked();
  await expect(page.getByLabel('Address')).toHaveValue(addresses);

  await page.getByLabel('Gateway (WebSocket)').check();
  await page.getByLabel('Address').fill(`ws://127.0.0.1:${await freePort()}`);
  await button(page, 'Save and connect').click();
  await expect(consoleStatus(page)).toContainText('via gateway');
  await expect(consoleStatus(page)).not.toContainText('ACL');
});

test('an operator is enrolled and revoked, and a name stays text', async ({ page }) => {
  await openScreen(page, 'Settings');
  await page.getByLabel('Operator’s name').fill('<b>night-shift</b>');
  await page.getByLabel('Their public key').fill('not a key');
  await button(page, 'Enrol operator').click();
  await expect(failureOn(page)).toContainText(/key/i);

  await page.getByLabel('Their public key').fill(publicKeyText(fleetKey.publicKey));
  await button(page, 'Enrol operator').click();
  await button(page, 'Revoke <b>night-shift</b>').click();
  await expect(page.getByRole('row', { name: '<b>night-shift</b>' })).toContainText('Revoked');
});

test('the demo offers no key to copy and takes no secret', async ({ page }) => {
  await openScreen(page, 'Settings');
  await expect(page.getByRole('region', { name: 'Resume credential' })).toContainText('a key of its own');
  await expect(page.getByRole('main')).not.toContainText('STRANDS_MESH_RESUME_PUBLIC_KEY');
  await expect(button(page, /^Copy/)).toHaveCount(0);
  await expect(page.locator('[type=password], [type=file]')).toHaveCount(0);
});

test("a resume is refused until the fleet's key is imported", async ({ page, fleet }) => {
  await fillConnectForm(page, fleet.address);
  await page.getByLabel('Namespace').fill('another-fleet');
  await button(page, 'Save and connect').click();
  await expect(failureOn(page)).toContainText('no peer is heard in the namespace "another-fleet"');
  await page.getByLabel('Namespace').fill(DEMO_NAMESPACE);
  await connect(page);
  await stopFleet(page);
  await requestResume(page, 'With a key that no peer trusts');
  const result = page.getByRole('region', { name: 'Latest resume' });
  await expect(result).toContainText('Resume rejected');
  await expect(result).toContainText('It did not accept the signature');
  expect(fleet.locked()).toBe(3);

  await openScreen(page, 'Settings');
  await page.getByText('The fleet already has a resume key').click();
  const pem = fleetKey.privateKey.export({
    type: 'pkcs8',
    format: 'pem',
    cipher: 'aes-256-cbc',
    passphrase: 'open up',
  });
  await page
    .getByLabel('Key file', { exact: true })
    .setInputFiles({ name: 'resume.pem', mimeType: 'text/plain', buffer: Buffer.from(pem) });
  await page.getByLabel('Passphrase', { exact: true }).fill('not that');
  await button(page, 'Import the key').click();
  await expect(failureOn(page)).toContainText('does not open with that passphrase');
  await page.getByLabel('Passphrase', { exact: true }).fill('open up');
  await button(page, 'Import the key').click();
  await expect(page.getByText(`STRANDS_MESH_RESUME_PUBLIC_KEY=${publicKeyText(fleetKey.publicKey)}`)).toBeVisible();
  await expect(page.getByLabel('Passphrase', { exact: true })).toBeEmpty();

  await resumeFleet(page, "With the fleet's key");
  expect(fleet.locked()).toBe(0);
});

test('an override code is asked for, stored and never shown', async ({ page, allstop, fleet }) => {
  await fillConnectForm(page, fleet.address);
  await page.getByLabel('Shared override code').check();
  await connect(page);
  await stopFleet(page);
  await button(page, 'Resume…').click();
  await expect(page.getByRole('main')).toContainText('No override code is set');

  await openScreen(page, 'Settings');
  const code = page.getByLabel('Override code', { exact: true });
  await code.fill('marmalade-lighthouse');
  await button(page, 'Store the code').click();
  await expect(code).toHaveAccessibleDescription(/A code is stored/);
  await expect(code).toBeEmpty();

  // These peers want a signature, and the console never changes scheme by itself.
  await requestResume(page, 'With a code');
  await expect(page.getByRole('region', { name: 'Latest resume' })).toContainText('did not accept the override code');
  expect(fleet.locked()).toBe(3);
  expect(await recorded(allstop, '--kind=key.changed', 'override code')).toHaveLength(1);
  expect(await recorded(allstop, 'marmalade')).toEqual([]);
});
