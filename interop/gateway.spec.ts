/** The built console, in Electron and in the browser host, through a real gateway and with no libzenohc. */
import { join } from 'node:path';
import { expect, test, type RunningConsole } from '../e2e/support/fixture.ts';
import { launchChromium, startInBrowser } from '../e2e/support/hosts.ts';
import { consoleStatus, resumeFleet, stopBanner, stopControl } from '../e2e/support/screens.ts';
import { Gateway } from '../site/gateway.ts';
import { allstop } from '../test-support/console.ts';
import { RealFleet } from './fleet.ts';

test('stops and resumes real peers through a gateway', async ({ launch, dataDir }) => {
  const publicKey = (await allstop(dataDir, {}, ['key'])).stdout.trim();
  const fleet = await RealFleet.create({ env: { STRANDS_MESH_RESUME_PUBLIC_KEY: publicKey } });
  const gateway = await Gateway.start(fleet.variables().STRANDS_MESH_PORT!);
  const browser = await launchChromium();
  const env = { ...fleet.variables(), ALLSTOP_GATEWAY: gateway.url, ALLSTOP_LIBZENOHC: join(dataDir, 'absent') };
  const inBrowser = () =>
    startInBrowser(
      { args: [`--data-dir=${dataDir}`], env: { ...(process.env as Record<string, string>), ...env }, log() {} },
      browser,
    );

  async function play({ page }: Pick<RunningConsole, 'page'>, host: string) {
    await fleet.work();
    await expect(consoleStatus(page)).toContainText('2 live');
    await stopControl(page).click();
    await expect(stopBanner(page)).toContainText('All 2 peers stopped and locked out');
    for (const state of await fleet.states()) expect(state).toMatchObject({ moving: false, locked: true });
    await resumeFleet(page, 'The cell is clear');
    for (const state of await fleet.states()) expect(state).toMatchObject({ moving: false, locked: false });
    await gateway.kill();
    await expect(page.getByText(/No link through the gateway .* nothing is listening/).first()).toBeVisible();
    await page.screenshot({ path: test.info().outputPath(`${host}-down.png`) });
    await expect(page.getByText('Fault in the console')).toHaveCount(0);
    await gateway.restart();
    await expect(consoleStatus(page)).toContainText('2 live');
  }

  try {
    await fleet.addAll({ 'arm-1': 'arm', 'agent-1': 'no-telemetry' });
    for (const [name, start] of Object.entries({ electron: () => launch({ env }), browser: inBrowser })) {
      const host = await start();
      await play(host, name).finally(() => host.close());
    }
    const faults = await allstop(dataDir, {}, ['audit', 'search', '--kind', 'console.fault', '--json']);
    expect(JSON.parse(faults.stdout)).toEqual([]);
  } finally {
    await Promise.all([browser.close(), gateway.kill(), fleet.close()]);
  }
});
