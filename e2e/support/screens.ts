/** How an operator finds things on the screens. */
import type { Locator, Page } from '@playwright/test';
import { scenarioList, type ScenarioId } from '../../src/demo/scenario-list.ts';
import { expect } from './fixture.ts';

export const DEMO_PEERS = 12;

export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole('button', { name, exact: true });
export const stopControl = (page: Page) => button(page.getByRole('banner'), /^Stop (all|1 peer)/);
export const stopBanner = (page: Page) => page.getByRole('region', { name: 'Stop status' });
export const consoleStatus = (page: Page) => page.getByRole('group', { name: 'Console status' });
export const peerTable = (page: Page) => page.getByRole('table', { name: 'Peers', exact: true });
export const peerRows = (page: Page) => peerTable(page).getByRole('rowgroup').getByRole('row');
export const peerNames = (page: Page) => peerTable(page).getByRole('rowheader');
export const peerRow = (page: Page, id: string) =>
  peerRows(page).filter({ has: page.getByRole('rowheader', { name: id, exact: true }) });
export const rowsSaying = (page: Page, word: string) =>
  peerRows(page).filter({ has: page.getByText(word, { exact: true }) });

export const alarmRows = (page: Page) => page.getByRole('list', { name: 'Alarms' }).getByRole('button');
export const alarmRow = (page: Page, title: string) => alarmRows(page).filter({ hasText: title });

export const openScreen = (page: Page, name: string) => button(page.getByRole('navigation'), name).click();

export async function demoIsLive(page: Page) {
  await expect(consoleStatus(page)).toContainText(`${DEMO_PEERS} live`);
}

export async function stopFleet(page: Page) {
  await stopControl(page).click();
  await expect(stopBanner(page)).toContainText('Stop confirmed');
}

export async function requestResume(page: Page, reason: string) {
  await button(stopBanner(page), 'Resume…').click();
  await page.getByLabel('Reason').fill(reason);
  await page.getByRole('checkbox').check();
  await button(page, 'Resume the fleet').click();
}

export async function resumeFleet(page: Page, reason: string) {
  await requestResume(page, reason);
  await expect(page.getByRole('region', { name: 'Latest resume' })).toContainText('Resume confirmed');
}

export async function stageScenario(page: Page, id: ScenarioId) {
  const { title } = scenarioList.find((scenario) => scenario.id === id)!;
  await button(page, 'Training').click();
  const scenario = page.getByRole('listitem').filter({ has: page.getByRole('heading', { name: title, exact: true }) });
  await button(scenario, /^Stage/).click();
  await expect(scenario).toContainText('Staged.');
  await button(page, 'Close Training').click();
}

/** The name of a peer whose row shows it moving. */
export async function movingPeer(page: Page) {
  return (await rowsSaying(page, 'Moving').first().getByRole('rowheader').textContent())!;
}
