import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import AxeBuilder from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { isAlive } from '../src/agent/runs/processes.ts';
import { recordFileIn, type RunRecord } from '../src/agent/runs/record.ts';
import { CLI, freeEndpoint, spawnAgent, type AgentProcess } from '../src/cli/agent/test-desk.ts';
import { expect, test } from './support/fixture.ts';

let root: string;
let agents: AgentProcess[];

test.beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'allstop-peers-'));
  agents = [];
});
test.afterEach(async () => {
  await Promise.all(agents.map((agent) => agent.end()));
  rmSync(root, { recursive: true, force: true });
});

const at = (id: string, path: string) => join(root, id, path);
const leaderOf = (id: string) => (recordFileIn(join(root, 'data/agents', id)).read() as RunRecord).leader;
const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name });
const open = (page: Page, screen: string) => page.getByRole('navigation').getByRole('button', { name: screen }).click();

function startAgent(id: string, env: Record<string, string | undefined>, ...args: string[]) {
  mkdirSync(at(id, 'workspace'), { recursive: true });
  writeFileSync(at(id, 'workspace/limits.yaml'), 'speed: 1\n');
  const where = [
    '--id',
    id,
    '--home',
    at(id, ''),
    '--data-dir',
    join(root, 'data'),
    '--sessions',
    join(root, 'sessions'),
  ];
  agents.push(spawnAgent([...where, '--interval', '1', ...args], { ...process.env, ...env }));
  return agents.at(-1)!;
}

async function mesh() {
  const endpoint = await freeEndpoint();
  const security = { STRANDS_MESH_LOCAL_DEV: '1' };
  return { forConsole: { ...security, ZENOH_LISTEN: endpoint }, forAgent: { ...security, ZENOH_CONNECT: endpoint } };
}

async function revertTo(page: Page, peer: string, reason: string) {
  await page.getByLabel('Reason').fill(reason);
  await button(page, `Revert ${peer}`).click();
  await expect(page.getByText('Reverted.')).toBeVisible();
}

test('stops a real process but not its neighbour, then reads a diff, reverts, undoes and finds it all in the history', async ({
  launch,
}) => {
  const { forConsole, forAgent } = await mesh();
  const { page } = await launch({ env: forConsole });
  const shared = ['--tmux-socket', join(root, 'tmux'), '--', 'sh', '-c'];
  const harm = 'echo "speed: 9" > workspace/limits.yaml; echo "<b>x</b>" > "workspace/néw file"; echo raised the limit';
  const rogue = startAgent('rogue', forAgent, ...shared, `${harm}; exec sleep 300`);
  await expect.poll(rogue.printed).toContain('Running as pid');
  await expect.poll(startAgent('neighbour', forAgent, ...shared, 'exec sleep 300').printed).toContain('Running as pid');
  const [rogueRun, neighbourRun] = [leaderOf('rogue'), leaderOf('neighbour')];

  const row = page.getByRole('row', { name: /rogue/ });
  await expect(row).toContainText(/Version (just now|\d+ s ago)/);
  await button(page, 'Stop rogue only').click();
  await expect(row).toContainText('Stopped');
  expect([isAlive(rogueRun), isAlive(neighbourRun)]).toEqual([false, true]);

  await row.getByRole('rowheader').click();
  await button(page, 'Open recovery').click();
  await expect(page.getByRole('alert').filter({ hasText: 'Forbidden' })).toBeVisible();
  await page.getByRole('tab', { name: 'Access' }).click();
  const line = await page.getByText('allstop agent enrol').innerText();
  execFileSync(process.execPath, [CLI, '--data-dir', join(root, 'data'), ...line.split(' ').slice(1)]);
  await page.getByRole('tab', { name: 'Run' }).click();
  await expect(page.getByRole('group', { name: 'Recent output' })).toContainText('raised the limit');

  await page.getByRole('tab', { name: 'Versions' }).click();
  const diff = page.getByRole('group', { name: 'Diff' });
  await expect(diff).toContainText('+<b>x</b>');
  await page.getByRole('group', { name: 'Versions' }).getByRole('button').last().click();
  await button(page, 'Revert to this version').click();
  await expect(diff).toContainText('-speed: 9');
  await revertTo(page, 'rogue', 'it raised its own limit');
  const onDisk = () => [
    readFileSync(at('rogue', 'workspace/limits.yaml'), 'utf8'),
    existsSync(at('rogue', 'workspace/néw file')),
  ];
  expect(onDisk()).toEqual(['speed: 1\n', false]);

  await button(page, 'Undo this revert').click();
  await revertTo(page, 'rogue', 'keep it as evidence');
  expect(onDisk()).toEqual(['speed: 9\n', true]);

  await page.getByRole('tab', { name: 'Run' }).click();
  await page.getByLabel('Reason').fill('watched this time');
  await button(page, 'Start rogue').click();
  await expect(page.getByText(/Running as pid/)).toBeVisible();
  expect([isAlive(leaderOf('rogue')), isAlive(neighbourRun)]).toEqual([true, true]);

  await open(page, 'History');
  const steps = {
    alone: 'Sent a stop to rogue alone',
    show: 'Asked to show a version',
    limit: 'it raised its own limit',
    undoes: 'Applied: revert',
    evidence: 'keep it as evidence',
    watched: 'Asked to start the run on rogue',
  };
  for (const [word, record] of Object.entries(steps)) {
    await page.getByRole('searchbox').first().fill(word);
    await expect(page.getByRole('main').getByText(record).first()).toBeVisible();
  }
});

test('tells apart versioning off, a changed key, and each way that a request can fail', async ({ launch }) => {
  const { forConsole, forAgent } = await mesh();
  const { page, dataDir } = await launch({ env: forConsole });
  const key = /[\w-]{43}=/.exec(execFileSync(process.execPath, [CLI, '--data-dir', dataDir, 'key']).toString())![0];
  const withoutGit = startAgent('bot', { ...forAgent, PATH: root }, `--owner=${key}`);
  await open(page, 'Recovery');
  await button(page, /bot Versioning off/).click();
  await expect(page.getByText(/git init: it could not be started/)).toHaveCount(2);
  await expect(page.getByText(/^Git failed:/)).toBeVisible();

  await withoutGit.end();
  await expect(page.getByText(/^Peer unreachable:/)).toBeVisible();

  rmSync(join(root, 'data/agents/bot/key.json'));
  startAgent('bot', forAgent, `--owner=${key}`);
  await open(page, 'Alarms');
  await expect(page.getByRole('main')).toContainText('Agent key changed');
  await open(page, 'Recovery');
  await expect(button(page, 'Trust the new key')).toBeVisible();
  await page.screenshot({ path: test.info().outputPath('key-changed.png') });
  await button(page, 'Trust the new key').click();
  await expect(page.getByRole('group', { name: 'Diff' })).toContainText('+speed: 1');

  // The version on the screen is taken out of the line of versions, and then out of the repository.
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  const git = (...args: string[]) =>
    execFileSync('git', ['--git-dir', join(root, 'data/agents/bot/versions.git'), ...identity, ...args])
      .toString()
      .trim();
  git(
    '-c',
    'core.logAllRefUpdates=false',
    'update-ref',
    'HEAD',
    git('commit-tree', '-m', git('log', '-1', '--format=other%n%n%b'), 'HEAD^{tree}'),
  );
  await button(page, 'Revert to this version').click();
  await expect(page.getByText(/^Not an ancestor:/)).toBeVisible();
  git('prune');
  await button(page, 'Cancel').click();
  await expect(page.getByText(/^Unknown revision:/)).toBeVisible();
});

test("the demo's agents have a history worth reverting, on screens that pass axe in both themes", async ({
  launch,
}, testInfo) => {
  const { page } = await launch({ demo: true });
  const check = async (name: string) => {
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
      await page.screenshot({ path: testInfo.outputPath(`${name}-${colorScheme}.png`) });
      const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
      expect(violations.map(({ id, nodes }) => [name, colorScheme, id, nodes.map(({ html }) => html)])).toEqual([]);
    }
  };
  await expect(page.getByRole('row', { name: /agent-2/ })).toContainText('1 not covered');
  await page.getByRole('rowheader', { name: 'agent-2' }).click();
  await check('fleet');
  await open(page, 'Recovery');
  await button(page, /agent-1/).click();
  await expect(page.getByRole('group', { name: 'Diff' })).toContainText('+  max_speed_m_s: 2.8');
  await check('diff');
  await button(page, /memory\/notes\.md/).click();
  await button(page, 'Revert to this version').click();
  await expect(button(page, 'Revert agent-1')).toBeDisabled();
  await check('preview');
  await button(page, 'Stop this peer').click();
  await expect(button(page, 'Revert agent-1')).toBeEnabled();
  await revertTo(page, 'agent-1', 'it rewrote its own rules');
  await expect(page.getByRole('group', { name: 'Diff' })).toContainText('+- Never route across the walkway.');
  await check('reverted');
  for (const tab of ['Run', 'Access']) {
    await page.getByRole('tab', { name: tab }).click();
    await expect(page.getByRole('tabpanel')).toContainText(/replanned a route|allstop agent enrol/);
    await check(tab);
  }
});
