import { execFile } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { openWorkstation } from '../src/main/workstation.ts';
import { expect, test, type RunningConsole } from './support/fixture.ts';
import { ALLSTOP, endProcess } from './support/hosts.ts';
import {
  button,
  DEMO_PEERS,
  demoIsLive,
  movingPeer,
  openScreen,
  peerRow,
  resumeFleet,
  rowsSaying,
  stopBanner,
  stopControl,
  stopFleet,
} from './support/screens.ts';

test.use({ consoleOptions: { demo: true } });

const region = (page: Page, name: string | RegExp) => page.getByRole('region', { name, exact: true });
const records = (page: Page) => page.getByRole('table', { name: 'Records' });
const kindCells = (page: Page, name: string) => records(page).getByRole('cell', { name, exact: true });

async function checkLooks(page: Page, view: string) {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().include('main').analyze();
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`);
    expect.soft(found, `${view} in ${colorScheme}`).toEqual([]);
    await page.screenshot({ path: test.info().outputPath(`${view}-${colorScheme}.png`) });
  }
  await stopControl(page).click({ trial: true });
}

const open = (dir: string) =>
  openWorkstation(dir, { ALLSTOP_KEY_STORE: 'file', ALLSTOP_OPERATOR: 'night-shift' }).history;

const sidewaysScroll = (page: Page, pane: string) =>
  page.getByRole('group', { name: `${pane}, contents` }).evaluate((part) => part.scrollWidth - part.clientWidth);

async function openLatestIncident(page: Page) {
  await openScreen(page, 'Incidents');
  await page.getByRole('table', { name: 'Incidents' }).getByRole('button').first().click();
}

/** Returns the path of the file that the host saved. */
async function exportAs({ page, app, dataDir }: RunningConsole, format: string) {
  const folder = join(dataDir, 'downloads');
  mkdirSync(folder, { recursive: true });
  await app?.evaluate((electron, chosen) => electron.app.setPath('downloads', chosen), folder);
  const before = readdirSync(folder);
  const download = app ? null : page.waitForEvent('download');
  await page.getByRole('radio', { name: format }).check();
  await button(page, 'Export and save').click();
  await (await download)?.saveAs(join(folder, format));
  await expect(region(page, 'Export')).toContainText(/Exported [\d,]+ records/);
  const added = readdirSync(folder).filter((name) => !before.includes(name));
  expect(added).toHaveLength(1);
  const path = join(folder, added[0]!);
  if (app) await expect(region(page, 'Export')).toContainText(path);
  return path;
}

test('a stop leads to its incident, to playback, and to a bundle that an empty folder verifies', async ({
  allstop,
  launch,
}) => {
  test.setTimeout(240_000);
  const { page, dataDir } = allstop;
  await demoIsLive(page);
  const peer = await movingPeer(page);
  // The recording needs a stretch of motion before the stop.
  await page.waitForTimeout(2000);
  await stopFleet(page);
  await openLatestIncident(page);
  const lanes = page.getByRole('table', { name: 'Lanes' });
  await expect(lanes.getByRole('cell', { name: 'Stopped' }).first()).toBeVisible();
  await expect(lanes.getByRole('rowheader')).toHaveCount(DEMO_PEERS);
  await expect(page.getByRole('figure', { name: `${peer} ` })).toContainText(/Seen still at \+/);
  await resumeFleet(page, 'Aisle cleared');
  await openScreen(page, 'Incidents');
  await expect(page.getByRole('definition').filter({ hasText: 'Aisle cleared' })).toBeVisible();
  await expect(lanes.getByRole('cell', { name: 'Released' })).toHaveCount(DEMO_PEERS);
  await expect(lanes.getByRole('row', { name: `${peer} ` })).toContainText(/Stopped[\d.]+ m?s/);
  await checkLooks(page, 'incident');
  await page.getByLabel('New note').fill('Pallet left in the <aisle>');
  await page.keyboard.press('Enter');
  await expect(region(page, 'Notes')).toContainText('Pallet left in the <aisle>');
  await checkLooks(page, 'motion');

  await button(page, 'Export').click();
  const bundle = await exportAs(allstop, 'Evidence bundle');
  const publicKey = (await region(page, 'Export').getByRole('code').textContent())!;
  await checkLooks(page, 'export');
  expect(await sidewaysScroll(page, 'Export')).toBe(0);
  expect(readFileSync(await exportAs(allstop, 'Printable report'), 'utf8')).toContain('left in the &');

  await button(page, 'Play back').click();
  const playback = region(page, 'Playback');
  const scrubber = playback.getByRole('slider');
  await scrubber.fill('-500');
  await expect(peerRow(page, peer)).toContainText('Moving');
  await expect(playback).toContainText('No stop was held');
  await expect(button(peerRow(page, peer), /^Stop /)).toBeDisabled();
  await button(playback, 'Play').click();
  await expect(peerRow(page, peer)).toContainText('Stopped');
  await button(playback, 'Pause').click();
  await checkLooks(page, 'playback');
  await scrubber.fill('-500');
  await expect(stopBanner(page)).not.toContainText('Stop confirmed');
  await stopFleet(page);
  await expect(peerRow(page, peer)).toContainText('Moving');
  await button(playback, 'Back to live').click();
  await expect(playback).toHaveCount(0);
  await expect(rowsSaying(page, 'Locked')).toHaveCount(DEMO_PEERS);
  await allstop.close();

  const empty = join(dataDir, 'elsewhere');
  mkdirSync(empty);
  const args = [ALLSTOP, '--data-dir', empty, 'audit', 'verify', bundle, `--public-key=${publicKey}`];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  expect(stdout).toMatch(/^Intact: \d+ records and [1-9]\d* attachment/);

  const other = (await launch({ dataDir: empty, demo: true })).page;
  await openScreen(other, 'History');
  await button(other, 'Verify').click();
  const check = region(other, 'Evidence bundle');
  await check.getByLabel('Bundle file').setInputFiles(bundle);
  await button(check, 'Verify the bundle').click();
  await expect(check.getByRole('status')).toContainText('Cannot verify');
  await check.getByLabel("Signer's public key").fill(publicKey);
  await button(check, 'Verify the bundle').click();
  await expect(check.getByRole('status')).toContainText('Intact');
  writeFileSync(`${bundle}.altered`, readFileSync(bundle, 'utf8').replace('Aisle cleared', 'Aisle blocked'));
  await check.getByLabel('Bundle file').setInputFiles(`${bundle}.altered`);
  await button(check, 'Verify the bundle').click();
  await expect(check.getByRole('status')).toContainText('changed since it was signed');
});

test("a near miss is marked, played back, reviewed, and joined by another console's evidence", async ({ allstop }) => {
  test.setTimeout(240_000);
  const { page, dataDir } = allstop;
  const theirs = open(join(dataDir, 'theirs'));
  await demoIsLive(page);
  const peer = await movingPeer(page);
  await openScreen(page, 'Incidents');
  await button(page, 'Mark a near miss').click();
  await page.getByLabel('What happened').fill('Swung <wide> of the fence');
  await checkLooks(page, 'mark');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('heading', { name: 'Near miss', exact: true })).toBeVisible();
  await expect(page.getByText(/^Kept \d.* of the fleet's state\.$/)).toBeVisible();
  await expect(page.getByRole('figure', { name: `${peer} ` })).toContainText('at the mark');
  await page.screenshot({ path: test.info().outputPath('near-miss.png') });

  const review = region(page, 'Review');
  const enter = async (label: string, text: string) => {
    await review.getByLabel(label, { exact: true }).fill(text);
    await page.keyboard.press('Enter');
    await expect(review.getByText(text, { exact: true })).toBeVisible();
  };
  await expect(button(review, 'Sign off')).toBeDisabled();
  await enter('Cause', 'Fence was moved');
  await enter('New action', 'Bolt it down');
  await review.getByRole('checkbox').click();
  await expect(review.getByRole('checkbox')).toBeChecked();
  await button(review, 'Sign off').click();
  await expect(review.getByRole('status')).toHaveText(/^Signed off by /);
  await button(review, 'Edit the cause').click();
  await enter('Cause', 'Fence was never fixed');
  await expect(review.getByRole('status')).toContainText(/^Changed after sign-off.*Fence was never fixed/);

  const bundle = join(dataDir, 'theirs.bundle.jsonl');
  theirs.record({ kind: 'peer.lost', severity: 'warning', summary: `${peer} was lost`, peer });
  await theirs.tasks.export({ format: 'bundle', filter: { text: '' } }, bundle);
  const { publicKey } = await theirs.tasks.keys();
  await theirs.close();
  await button(page, "Merge another console's bundle").click();
  const merge = region(page, 'Merge a bundle');
  await merge.getByLabel('Evidence bundle').setInputFiles(bundle);
  await button(merge, 'Verify and merge').click();
  await expect(merge.getByRole('alert')).toContainText('No public key was given');
  await merge.getByLabel("That console's public key").fill(publicKey);
  await button(merge, 'Verify and merge').click();
  await expect(merge.getByRole('status')).toContainText('Merged 1 record.');
  await expect(region(page, 'What happened')).toContainText(/clocks may differ.*\[From night-shift on .+ was lost/);
  await checkLooks(page, 'merged');
  await button(merge, 'Verify and merge').click();
  await expect(merge.getByRole('status')).toContainText('Nothing new');

  await button(page, 'Play back').click();
  await page.getByRole('slider', { name: 'Time since the mark' }).press('End');
  await expect(region(page, 'Playback')).toContainText('No stop was held');
  await expect(peerRow(page, peer)).toBeVisible();
  await button(page, 'Incident').click();
  await button(page, 'All incidents').click();
  await expect(page.getByRole('table', { name: 'Incidents' })).toContainText(/Near miss Swung <wide>.*Changed after/);
});

test('a drill says so in the list and on its page, and the peer filter follows a rename', async ({
  launch,
  dataDir,
}) => {
  const history = open(join(dataDir, 'demo'));
  const add = (kind: string, rest: object) => history.record({ kind, severity: 'info', summary: kind, ...rest });
  add('stop.pressed', { incident: 'one', detail: { stopId: 'one', drill: true } });
  add('peer.lost', { peer: 'old-id', summary: 'Lost under its old id' });
  add('peer.renamed', { peer: 'new-id', detail: { from: 'old-id' } });
  await history.close();
  const { page } = await launch({ demo: true });
  await openScreen(page, 'Incidents');
  await expect(page.getByRole('table', { name: 'Incidents' })).toContainText('Drill');
  await openLatestIncident(page);
  await expect(page.getByRole('heading', { name: 'Drill', exact: true })).toBeVisible();
  await expect(page.getByText('This was a drill')).toBeVisible();
  await openScreen(page, 'History');
  await expect(kindCells(page, 'console.started')).toHaveCount(1);
  await page.getByLabel('Peer', { exact: true }).selectOption('new-id');
  await expect(kindCells(page, 'console.started')).toHaveCount(0);
  await expect(records(page)).toContainText('Lost under its old id');
});

test('a download overwrites nothing, and one that cannot be saved says so @electron', async ({ allstop }) => {
  const { page, app, dataDir } = allstop;
  const saveIn = async (folder: string) => {
    await app!.evaluate((electron, chosen) => electron.app.setPath('downloads', chosen), folder);
    return page.evaluate(() => {
      const saved = window.allstopNextSave!();
      const href = URL.createObjectURL(new Blob(['new']));
      Object.assign(document.createElement('a'), { href, download: 'taken.csv' }).click();
      return saved;
    });
  };
  const [taken, free] = [join(dataDir, 'taken.csv'), join(dataDir, 'taken (1).csv')];
  writeFileSync(taken, 'old');
  expect(await saveIn(dataDir)).toEqual({ ok: true, value: free });
  expect([taken, free].map((path) => readFileSync(path, 'utf8'))).toEqual(['old', 'new']);
  expect(await saveIn(taken)).toMatchObject({ ok: false, error: expect.stringContaining('could not be saved') });
});

test('the timeline tails, filters, zooms and shows evidence, from the keyboard', async ({ page }) => {
  await demoIsLive(page);
  await openScreen(page, 'History');
  await expect(kindCells(page, 'console.started')).toHaveCount(1);
  await expect(records(page)).toContainText('Not listening for');
  await stopFleet(page);
  await expect(kindCells(page, 'stop.pressed')).toHaveCount(1);
  await checkLooks(page, 'timeline');

  await page.getByLabel('Kind', { exact: true }).selectOption('stop.reply');
  await expect(kindCells(page, 'stop.pressed')).toHaveCount(0);
  await records(page).getByRole('button').first().focus();
  await page.keyboard.press('Enter');
  const pane = region(page, /^Record \d+$/);
  await expect(pane).toContainText(/Received.*(GMT|UTC).*Sender claims.*(GMT|UTC).*Raw evidence.*responder_id/);
  const first = await pane.getAttribute('aria-label');
  await page.keyboard.press('ArrowDown');
  await expect(pane).not.toHaveAttribute('aria-label', first!);
  await checkLooks(page, 'record');
  await page.keyboard.press('Escape');
  await expect(pane).toHaveCount(0);

  await button(page, 'Clear filters').click();
  await button(page, 'Live tail').click();
  const histogram = page.getByRole('slider', { name: 'Records over time' });
  await expect(histogram).toHaveAttribute('aria-valuetext', /critical/);
  await histogram.focus();
  for (const key of ['Home', 'Shift+ArrowRight', 'Enter']) await page.keyboard.press(key);
  await expect(page.getByLabel('From')).not.toHaveValue('');
  await expect(kindCells(page, 'stop.pressed')).toHaveCount(0);
  await page.keyboard.press('Backspace');
  await expect(kindCells(page, 'stop.pressed')).toHaveCount(1);
  await page.getByLabel('To', { exact: true }).fill('2020-01-01T00:00');
  await page.keyboard.press('Enter');
  await expect(page.getByText('No record matches')).toBeVisible();
});

function robotLog(rows: number) {
  return Array.from({ length: rows }, (_, index) => {
    const fields = `"event":"command_executed","payload":{"n":${index + 1}},"peer_id":"welder","seq":${index + 1}`;
    const row = `{${fields},"ts":${1_780_000_000 + index}.5}`;
    return `${row.slice(0, -1)},"sig":"${createHmac('sha256', 'fleet key').update(row).digest('hex')}"}\n`;
  }).join('');
}

test('a dropped log is checked with the fleet key, paged and exported in every format', async ({ allstop }) => {
  const { page } = allstop;
  await demoIsLive(page);
  await openScreen(page, 'History');
  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], 'mesh_audit.jsonl'));
      return transfer;
    },
    robotLog(3000).replace('{"n":7}', '{"n":0}'),
  );
  await records(page).dispatchEvent('drop', { dataTransfer });
  const pane = region(page, 'Import');
  await pane.getByLabel(/Fleet key/).fill('fleet key');
  await button(pane, 'Store the key').click();
  await expect(pane).toContainText('the stored fleet key');
  await button(pane, 'Import 1 file').click();
  await expect(pane.getByRole('listitem')).toHaveText([/^mesh_audit.jsonl, line 7: /, 'welder: rows 1 to 3000']);
  await checkLooks(page, 'import');

  await button(pane, "Show the robots' rows").click();
  await expect(kindCells(page, 'welder')).toHaveCount(200);
  const top = records(page).getByRole('button').first();
  const newest = (await top.textContent())!;
  await button(page, 'Older').click();
  await expect(top).not.toHaveText(newest);
  await button(page, 'Newer').click();
  await expect(top).toHaveText(newest);

  await button(page, 'Export').click();
  // Both presses land before the console can answer the first.
  await button(page, 'Export and save').evaluate(async (start: HTMLElement) => {
    start.click();
    await Promise.resolve();
    start.parentElement!.querySelector<HTMLElement>('div + button')!.click();
  });
  await expect(region(page, 'Export')).toContainText('Cancelled.');
  const lines = async (format: string) =>
    readFileSync(await exportAs(allstop, format), 'latin1')
      .trimEnd()
      .split('\n');
  expect((await lines('JSON Lines')).map((line) => JSON.parse(line).peer)).toEqual(Array(3000).fill('welder'));
  expect(await lines('CSV')).toHaveLength(3001);
  expect((await lines('MCAP'))[0]).toBe('\x89MCAP0\r');
});

test('a killed console keeps the stop it saw; what is missing shows as a gap, and tampering as broken', async ({
  allstop,
  launch,
}) => {
  await demoIsLive(allstop.page);
  const peer = await movingPeer(allstop.page);
  await stopFleet(allstop.page);
  await openLatestIncident(allstop.page);
  await expect(button(allstop.page, 'Play back')).toBeEnabled();
  await endProcess(allstop.process, 'SIGKILL');

  const { page, dataDir } = await launch({ demo: true });
  await openScreen(page, 'Incidents');
  await expect(page.getByRole('cell', { name: 'Not released' })).toBeVisible();
  await checkLooks(page, 'incidents');
  await openLatestIncident(page);
  await expect(page.getByText(/Not listening for .* not running/)).toBeVisible();
  await button(page, 'Play back').click();
  await page.getByRole('slider').fill('1000');
  await expect(peerRow(page, peer)).toContainText('Locked');
  await page.getByRole('slider').press('Home');
  await expect(page.getByText('Nothing was recorded at this moment')).toBeVisible();
  await expect(peerRow(page, peer)).toHaveCount(0);

  await openScreen(page, 'History');
  await button(page, 'Verify').click();
  await button(page, 'Verify the history').click();
  await expect(region(page, 'Verify')).toContainText(/Intact.*Records 1 to \d+.*held by the agent on agent-\d/);
  await checkLooks(page, 'verify');
  const attachments = join(dataDir, 'demo', 'history', 'attachments');
  for (const name of readdirSync(attachments)) rmSync(join(attachments, name));
  await button(page, 'Verify the history').click();
  await expect(region(page, 'Verify').getByRole('status').first()).toContainText(/^Broken: The attachment/);
  await openScreen(page, 'Incidents');
  await expect(region(page, 'Motion around the stop')).toContainText('is missing or has been altered');
  await openScreen(page, 'Alarms');
  await expect(page.getByRole('list', { name: 'Alarms' })).toContainText('The attachment');
});
