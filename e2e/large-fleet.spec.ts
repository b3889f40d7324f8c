/** More peers than a screen has rows for, run by `allstop demo` in a process of its own. */
import { expect, test } from './support/fixture.ts';
import { endProcess, startCommand } from './support/hosts.ts';
import {
  button,
  consoleStatus,
  openScreen,
  peerNames,
  peerRows,
  resumeFleet,
  stopBanner,
  stopFleet,
} from './support/screens.ts';

const PEERS = 60;

test(
  'long lists are drawn a part at a time, and a stop counts every peer',
  { tag: '@browser' },
  async ({ launch, dataDir }) => {
    const { child } = await startCommand({
      args: ['demo', `--peers=${PEERS}`, `--data-dir=${dataDir}`],
      env: process.env as Record<string, string>,
      log: console.error,
    });
    try {
      const { page, close } = await launch({ demo: true });
      await expect(consoleStatus(page)).toContainText(`${PEERS} live`);
      expect(await peerRows(page).count()).toBeLessThan(PEERS);
      await button(page, 'agent-1').press('End');
      await expect(peerNames(page).last()).toHaveText('sim-10');

      await stopFleet(page);
      await expect(stopBanner(page)).toContainText(`All ${PEERS} peers stopped`);
      await resumeFleet(page, 'A large fleet');
      for (const screen of ['Resume', 'Readiness']) {
        await openScreen(page, screen);
        const rows = page.getByRole('table').first().getByRole('rowheader');
        await expect(rows).toHaveCount(50);
        await button(page, 'Show more (10 left)').click();
        await expect(rows).toHaveCount(PEERS);
      }
      await close();
    } finally {
      await endProcess(child);
    }
  },
);
