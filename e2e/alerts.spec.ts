/** Each kind of alert, staged from the training menu with real messages on the demo's Zenoh network. */
import type { Page } from '@playwright/test';
import type { ScenarioId } from '../src/demo/scenario-list.ts';
import { expect, test } from './support/fixture.ts';
import {
  alarmRow,
  alarmRows,
  button,
  DEMO_PEERS,
  demoIsLive,
  openScreen,
  stageScenario,
  stopBanner,
  stopFleet,
} from './support/screens.ts';

const SAME = 'same';
const DIFFERS = 'differs';

interface Case {
  scenario: ScenarioId;
  alert: string;
  cause: RegExp;
  columns: string[];
  /** For a line of the evidence: its cells, or just whether they agree. */
  evidence: Record<string, string[] | typeof SAME | typeof DIFFERS>;
  /** The peers report it too. Their rate filter hides a quick repeat from them, and some refusals they make in silence. */
  reported?: true;
}

const REPEAT = ['Original', 'Repeat'];
const TWO_STOPS = ['First stop', 'Second stop'];
const NOBODY = 'No enrolled operator';

/** Each leaves the fleet stopped, and would corroborate the next, so each has a console of its own. */
const STOPS: Case[] = [
  {
    scenario: 'quick-replay',
    alert: 'Replayed stop: rover-2',
    cause: /The stop from arm-1 came again .+ in the name of rover-2/,
    columns: REPEAT,
    evidence: { Issuer: ['arm-1', 'rover-2'], 'Zenoh id': SAME, 'Claimed time': SAME },
  },
  {
    scenario: 'replay',
    alert: 'Replayed stop: rover-2',
    cause: /The stop from arm-1 came again .+ in the name of rover-2/,
    columns: REPEAT,
    evidence: { Issuer: ['arm-1', 'rover-2'], 'Zenoh id': DIFFERS, 'Claimed time': SAME, Received: DIFFERS },
    reported: true,
  },
  {
    scenario: 'same-time',
    alert: 'Stop corroborated (claimed)',
    cause: /The stop from arm-1 came again \d+ ms later/,
    columns: REPEAT,
    evidence: { Issuer: ['arm-1', 'rover-2'], 'Zenoh id': DIFFERS, 'Claimed time': SAME },
  },
  {
    scenario: 'corroborated-claimed',
    alert: 'Stop corroborated (claimed)',
    cause: /arm-1 and rover-1 each sent a stop/,
    columns: TWO_STOPS,
    evidence: { Issuer: ['arm-1', 'rover-1'], 'Signed by': [NOBODY, NOBODY], 'Claimed time': DIFFERS },
  },
  {
    scenario: 'corroborated-verified',
    alert: 'Stop corroborated (verified)',
    cause: /day-shift and night-shift each signed a stop/,
    columns: TWO_STOPS,
    evidence: { 'Signed by': ['day-shift', 'night-shift'], 'Zenoh id': DIFFERS },
  },
  {
    scenario: 'forgery',
    alert: 'Replay or forgery of a signed stop',
    cause: /signed by day-shift came again, with fields changed/,
    columns: REPEAT,
    evidence: { Issuer: ['console-day', 'console-night'], 'Signed by': ['day-shift', NOBODY], 'Claimed time': SAME },
  },
  {
    scenario: 'signed-replay',
    alert: 'Replay or forgery of a signed stop',
    cause: /signed by day-shift came again, unchanged/,
    columns: REPEAT,
    evidence: { 'Zenoh id': SAME, Payload: SAME, Received: DIFFERS },
    reported: true,
  },
  {
    scenario: 'outdated-resume',
    alert: 'Resume older than the stop',
    cause: /valid proof, made before the latest stop/,
    columns: ['Message'],
    evidence: { Issuer: ['console-day'], Key: ['strands/safety/resume'] },
    reported: true,
  },
];

/** None of these stops the fleet or bears on another, so they share a console. */
const REFUSALS: Case[] = [
  {
    scenario: 'bad-resume',
    alert: 'Resume with a bad proof',
    cause: /A resume from stranger was refused/,
    columns: ['Message'],
    evidence: { Issuer: ['stranger'] },
    reported: true,
  },
  {
    scenario: 'mismatched-id',
    alert: 'Mismatched Zenoh id',
    cause: /it names Zenoh id \w+ but came from \w+/,
    columns: ['Message'],
    evidence: { Issuer: ['console-day'] },
  },
  {
    scenario: 'stale',
    alert: 'Stale safety message',
    cause: /it is 1\d\d\.\d s old/,
    columns: ['Message'],
    evidence: { Issuer: ['arm-4'] },
  },
  {
    scenario: 'future',
    alert: 'Safety message from the future',
    cause: /s ahead of this clock/,
    columns: ['Message'],
    evidence: { Issuer: ['arm-5'] },
  },
  {
    scenario: 'impostor',
    alert: 'Two peers with one id: arm-1',
    cause: /both claim to be arm-1/,
    columns: ['One claim', 'The other'],
    evidence: { 'Zenoh id': DIFFERS },
  },
];

const USED_NONCE: Case = {
  scenario: 'replayed-resume',
  alert: 'Replayed resume',
  cause: /came again with its used nonce/,
  columns: REPEAT,
  evidence: { Payload: SAME, Received: DIFFERS },
  reported: true,
};

const detail = (page: Page) => page.getByRole('group', { name: 'Alarm detail' });
const fact = (page: Page, label: string) => detail(page).locator(`dt:text-is("${label}") + dd`);

async function expectAlert(page: Page, { alert, cause, columns, evidence, reported }: Case) {
  await alarmRow(page, alert).click();
  await expect(fact(page, 'What happened')).toHaveText(cause);
  const table = detail(page).getByRole('table', { name: 'Evidence' });
  await expect(table.getByRole('columnheader')).toHaveText(['Evidence', ...columns]);
  for (const [label, expected] of Object.entries(evidence)) {
    const line = table.getByRole('row').filter({ has: page.getByRole('rowheader', { name: label }) });
    if (Array.isArray(expected)) await expect(line.getByRole('cell')).toHaveText(expected);
    else await expect(line.getByRole('rowheader')).toHaveText(expected === SAME ? label : `${label} ≠ differs`);
  }
  if (reported) await expect(fact(page, 'Reported by')).toHaveText(new RegExp(`^(\\w+-\\d(, |$)){${DEMO_PEERS}}$`));
}

/** A round trip to every peer comes first, so that whatever they had to report has arrived. */
async function expectOnly(page: Page, cases: Case[]) {
  await openScreen(page, 'Readiness');
  await expect(page.getByRole('table', { name: 'Readiness of each peer' })).toBeVisible();
  await openScreen(page, 'Alarms');
  for (const { alert } of cases) await expect(alarmRow(page, alert)).toHaveCount(1);
  expect(await alarmRows(page).allTextContents()).toHaveLength(cases.length);
}

// The hosts differ in nothing that an alert depends on.
test.describe('alerts', { tag: '@browser' }, () => {
  test.use({ consoleOptions: { demo: true } });
  test.beforeEach(async ({ page }) => {
    await demoIsLive(page);
    await openScreen(page, 'Alarms');
  });

  for (const stop of STOPS) {
    test(`${stop.scenario} raises "${stop.alert}" alone, and the stop holds`, async ({ page }) => {
      await stageScenario(page, stop.scenario);
      await expectAlert(page, stop);
      await expect(stopBanner(page)).toContainText(`All ${DEMO_PEERS} peers stopped and locked out`);
      await expectOnly(page, [stop]);
    });
  }

  test('a valid resume releases the stop, and its replay raises an alert', async ({ page }) => {
    await stageScenario(page, USED_NONCE.scenario);
    await expectAlert(page, USED_NONCE);
    await expect(stopBanner(page)).toContainText('Last resume, by day-shift');
    await expectOnly(page, [USED_NONCE]);
  });

  test('each refused message has its own alert, and alerts outlive a restart', async ({ page, allstop }) => {
    for (const [index, refusal] of REFUSALS.entries()) {
      await stageScenario(page, refusal.scenario);
      await expectAlert(page, refusal);
      await expectOnly(page, REFUSALS.slice(0, index + 1));
    }
    await expect(stopBanner(page)).toContainText('No stop is held');
    await alarmRow(page, 'Stale safety message').click();
    await button(page, 'Shelve for 15 min').click();
    await expect(alarmRow(page, 'Stale safety message')).toContainText('Shelved until');

    const { page: reopened } = await allstop.restart();
    await demoIsLive(reopened);
    await expectOnly(reopened, REFUSALS);
    for (const refusal of REFUSALS) await expectAlert(reopened, refusal);
    await expect(alarmRow(reopened, 'Stale safety message')).toContainText('Shelved until');
  });

  test('two presses of our own and a flood of replays make a handful of rows, and the next stop lands', async ({
    page,
  }) => {
    await stopFleet(page);
    await stopFleet(page);
    await expectOnly(page, []);
    await stageScenario(page, 'flood');
    await expect(alarmRows(page).filter({ hasText: /Replayed stop.*\d,\d{3} times/ })).toHaveCount(1);
    await stopFleet(page);
    expect(await alarmRows(page).count()).toBeLessThanOrEqual(8);
  });
});
