import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { Bed, SESSION } from '../src/agent/checkpoints/testing/bed.ts';
import { CLI, freeEndpoint, spawnAgent, type AgentProcess } from '../src/cli/agent/test-desk.ts';
import { expect, test } from './support/fixture.ts';

let bed: Bed;
let agent: AgentProcess | undefined;

test.beforeEach(() => {
  bed = new Bed();
});
test.afterEach(async () => {
  await agent?.end();
  bed.dispose();
});

const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name });
const open = (page: Page, screen: string) => page.getByRole('navigation').getByRole('button', { name: screen }).click();

async function openSessions(page: Page, peer: string) {
  await open(page, 'Recovery');
  await page.getByRole('group', { name: 'Agents' }).getByRole('button', { name: peer }).click();
  await page.getByRole('tab', { name: 'Sessions' }).click();
}

async function passesAxe(page: Page, view: string) {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    // Legacy mode works in the page itself; the other opens a second one, which Electron does not allow.
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    expect
      .soft(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`),
        `${view}, ${colorScheme}`,
      )
      .toEqual([]);
    await page.screenshot({ path: test.info().outputPath(`${view}-${colorScheme}.png`) });
  }
}

/** An agent whose run takes a real checkpoint before each of two edits, and then goes on running. */
async function startFleet(launch): Promise<Page> {
  const endpoint = await freeEndpoint();
  const mesh = { STRANDS_MESH_LOCAL_DEV: '1' };
  const { page, dataDir } = await launch({ env: { ...mesh, ZENOH_LISTEN: endpoint } });
  const key = execFileSync(process.execPath, [CLI, '--data-dir', dataDir, 'key'], { encoding: 'utf8' }).trim();
  const work = `cd workspace; umask 22
    checkpoint() { "$0" "$CLI" checkpoint --session ${SESSION} --title 'Tune the route' --pid $$ --tool "$@"; }
    checkpoint edit_file limits.yaml; echo 'speed: 2' > limits.yaml
    checkpoint shell .; echo 'speed: 9' > limits.yaml; rm 経路.txt; echo output > run.log
    checkpoint write_file '<b>new.txt'; echo '<img src=x>' > '<b>new.txt'
    exec sleep 300`;
  bed.write({ 'limits.yaml': 'speed: 1\n', '経路.txt': 'aisle 2\n' });
  agent = spawnAgent(
    ['--id', 'coder', ...bed.agentFlags(), `--admin=${key}`, '--', 'sh', '-c', work, process.execPath],
    {
      ...{ ...process.env, ...mesh, CLI },
      ZENOH_CONNECT: endpoint,
    },
  );
  await expect.poll(() => bed.files()['<b>new.txt'], { timeout: 60_000 }).toBe('<img src=x>\n');
  await openSessions(page, 'coder');
  return page;
}

test('previews, rewinds and undoes on a real agent, and finds each step in the history', async ({ launch }) => {
  const page = await startFleet(launch);
  const [edited, log] = [bed.files(), bed.log()];
  await expect(button(page, 'Tune the route')).toBeVisible();
  await passesAxe(page, 'sessions');
  await button(page, 'Tune the route').click();
  await button(page, '#2 shell').click();

  await expect(page.getByRole('list', { name: 'What would happen' }).getByRole('listitem')).toHaveText([
    /^Restore\s*limits.yaml – As it was at checkpoint 2/,
    /^Restore\s*経路.txt .*It is missing now/,
    /^Delete\s*<b>new.txt – It did not exist/,
    /^Keep\s*run.log – It is new, and no checkpoint names it/,
  ]);
  await expect(page.getByRole('group', { name: 'Diff' })).toContainText(/-speed: 9\s*\+speed: 2[^]*-<img src=x>/);
  await expect(button(page, 'Rewind coder')).toBeDisabled();
  await passesAxe(page, 'preview');
  await button(page, 'Stop this peer').click();
  await expect(button(page, 'Rewind coder')).toBeEnabled();

  await page.getByLabel('Reason').fill('Too fast');
  await button(page, 'Rewind coder').click();
  await expect(page.getByText('Rewound. 2 files restored, 1 deleted, 2 events cut.')).toBeVisible();
  expect(bed.files()).toEqual({ 'limits.yaml': 'speed: 2\n', '経路.txt': 'aisle 2\n', 'run.log': 'output\n' });
  await expect(page.getByRole('list', { name: 'Checkpoints' }).getByRole('listitem')).toHaveText([
    /#2 rewound/,
    /#1 edit_file/,
  ]);
  await passesAxe(page, 'rewound');

  await button(page, 'Undo this rewind').click();
  await expect(page.getByText('Undone.')).toBeVisible();
  expect([bed.files(), bed.log()]).toEqual([edited, log]);

  await open(page, 'History');
  for (const summary of [
    'Asked to rewind (shift, to #1) on coder: Too fast',
    'Applied: rewind (shift, to #1) on coder: complete',
    'Applied: rewind (shift, undoing rewind 1) on coder: complete',
  ]) {
    await expect(page.getByText(summary)).toBeVisible();
  }
});

test("refuses a stale preview, takes the operator's word, calls a partial result partial, and forks", async ({
  launch,
}) => {
  const page = await startFleet(launch);
  bed.append('message', { content: 'from a writer that names no process' });
  rmSync(bed.blobPath('aisle 2\n'));
  await button(page, 'Tune the route').click();
  await button(page, '#1 edit_file').click();
  await button(page, 'Stop this peer').click();
  const rewind = async () => {
    await expect(page.getByText('This will be partial')).toBeVisible();
    await expect(page.getByRole('checkbox')).not.toBeChecked();
    await expect(button(page, 'Rewind coder')).toBeDisabled();
    await page.getByRole('checkbox').check();
    await page.getByLabel('Reason').fill('Start again');
    await button(page, 'Rewind coder').click();
  };

  await expect(page.getByRole('checkbox')).toBeVisible();
  bed.write({ 'limits.yaml': 'by hand\n' });
  await rewind();
  await expect(page.getByRole('alert').filter({ hasText: 'Preview out of date' })).toBeVisible();
  expect(bed.files()['limits.yaml']).toBe('by hand\n');
  await passesAxe(page, 'stale');
  await button(page, 'Preview again').click();
  await expect(page.getByRole('group', { name: 'Diff' })).toContainText('-by hand');
  await rewind();
  await expect(page.getByRole('status').filter({ hasText: 'Partial rewind.' })).toContainText(
    /経路.txt.*saved copy is missing/,
  );
  expect(bed.files()).toEqual({ 'limits.yaml': 'speed: 1\n', 'run.log': 'output\n' });
  await passesAxe(page, 'partial');

  await button(page, '1. Rewound to the start').click();
  await page.getByRole('checkbox').check();
  await page.getByLabel('Reason').fill('Keep the hand edit');
  await button(page, 'Undo on coder').click();
  await expect(page.getByText('Undone.')).toBeVisible();
  expect(bed.files()['limits.yaml']).toBe('by hand\n');

  await button(page, '#2 shell').click();
  await button(page, 'Fork from here').click();
  await page.getByLabel('Reason').fill('Try another way');
  await passesAxe(page, 'fork');
  await page.getByRole('button', { name: 'Fork', exact: true }).click();
  await expect(page.getByText('forked from shift')).toBeVisible();
  expect(bed.events('shift-fork').map(({ type }) => type)).toEqual(['session_checkpoint', 'session_fork']);
});

test("the demo's agents have a session worth rewinding", async ({ launch }) => {
  const { page } = await launch({ demo: true });
  await openSessions(page, 'agent-1');
  await button(page, "Plan tomorrow's routes").click();
  await button(page, /write_file.*limits.yaml/).click();
  await expect(page.getByRole('group', { name: 'Diff' })).toContainText(
    /- +max_speed_m_s: 2.8\s*\+ +max_speed_m_s: 1.2/,
  );
  await button(page, 'Stop this peer').click();
  await page.getByRole('checkbox').check();
  await page.getByLabel('Reason').fill('Keep off the walkway');
  await passesAxe(page, 'demo');
  await button(page, 'Rewind agent-1').click();
  await expect(page.getByText('Rewound. 3 files restored')).toBeVisible();
});
