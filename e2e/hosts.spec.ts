/** What each host promises, whatever the screens show. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { actionSchemas } from '../src/shared/contract.ts';
import { expect, test } from './support/fixture.ts';
import { endProcess } from './support/hosts.ts';
import { demoIsLive } from './support/screens.ts';

test.use({ consoleOptions: { demo: true } });

const stopButton = (page: Page) => page.getByRole('button', { name: /stop/i }).first();

const firstUpdate = (page: Page) =>
  page.evaluate(() => new Promise<string>((resolve) => window.allstop!.subscribe(resolve))).then(JSON.parse);

test('the screens load, and reload, within the content security policy', async ({ page }) => {
  await expect(stopButton(page)).toBeVisible();
  const complaints: string[] = [];
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  await page.reload();
  await expect(stopButton(page)).toBeVisible();
  expect(complaints).toEqual([]);
});

test('injected markup cannot run, and the page has no Node', async ({ page }) => {
  const seen = await page.evaluate(async () => {
    const refused = new Promise((resolve) => addEventListener('securitypolicyviolation', resolve));
    const script = document.createElement('script');
    script.textContent = 'window.injected = true';
    document.body.append(script);
    await refused;
    return ['injected', 'require', 'process', 'Buffer'].filter((name) => name in window);
  });
  expect(seen).toEqual([]);
});

for (const signal of ['SIGTERM', 'SIGINT'] as const) {
  test(`${signal} closes the console in good order`, async ({ allstop }) => {
    await expect(stopButton(allstop.page)).toBeVisible();
    expect(await endProcess(allstop.process, signal)).toBe(0);
  });
}

test.describe('Electron', { tag: '@electron' }, () => {
  test('the window is sandboxed, and keeps its files in the data folder', async ({ allstop: { app, dataDir } }) => {
    const facts = await app!.evaluate(({ app, BrowserWindow }) => {
      const [window] = BrowserWindow.getAllWindows();
      const { sandbox, contextIsolation, nodeIntegration } = window.webContents.getLastWebPreferences();
      return {
        sandbox,
        contextIsolation,
        nodeIntegration,
        size: window.getMinimumSize(),
        files: app.getPath('userData'),
      };
    });
    const files = join(dataDir, 'electron');
    expect(facts).toEqual({ sandbox: true, contextIsolation: true, nodeIntegration: false, size: [1024, 640], files });
    await expect.poll(() => existsSync(files)).toBe(true);
  });

  test("the preload offers the contract's functions and nothing else", async ({ page }) => {
    const offered = await page.evaluate(() => Object.keys(window.allstop!));
    expect(offered.sort()).toEqual([...Object.keys(actionSchemas), 'subscribe'].sort());
  });

  test('a stop goes whatever its argument, while other actions are parsed', async ({ page }) => {
    expect(await page.evaluate(() => window.allstop!.stop(new MouseEvent('click')))).toMatchObject({ ok: true });
    expect(await page.evaluate(() => window.allstop!.stopPeer({ peer: 7 }))).toMatchObject({ ok: false });
  });

  test('the page cannot leave, open a window or gain a permission', async ({ allstop: { app, page } }) => {
    expect(await page.evaluate(() => window.open(location.href))).toBeNull();
    expect(await page.evaluate(() => Notification.requestPermission())).toBe('denied');
    const prevented = await app!.evaluate(({ BrowserWindow }) => {
      const [{ webContents }] = BrowserWindow.getAllWindows();
      return new Promise((resolve) => {
        webContents.once('will-frame-navigate', (event) => resolve(event.defaultPrevented));
        void webContents.executeJavaScript('location.href = "allstop://elsewhere/"');
      });
    });
    expect(prevented).toBe(true);
  });

  test('another window with the same page and preload is not answered', async ({ allstop: { app } }) => {
    const reply = await app!.evaluate(async ({ app, BrowserWindow }) => {
      const preload = `${app.getAppPath()}/out/preload/index.cjs`;
      const stranger = new BrowserWindow({ show: false, webPreferences: { preload, sandbox: true } });
      await stranger.loadURL('allstop://console/');
      return stranger.webContents.executeJavaScript('window.allstop.settings()');
    });
    expect(reply).toEqual({ ok: false, error: expect.stringContaining("did not come from the console's window") });
  });

  test("the console's window is not answered while it shows another page", async ({ allstop: { app, page } }) => {
    await expect(stopButton(page)).toBeVisible();
    const reply = await app!.evaluate(async ({ BrowserWindow }) => {
      const [{ webContents }] = BrowserWindow.getAllWindows();
      await webContents.loadURL('data:text/html,elsewhere');
      return webContents.executeJavaScript('window.allstop.settings()');
    });
    expect(reply).toMatchObject({ ok: false });
  });

  test('every subscriber, before and after a reload, starts from a full update', async ({ page }) => {
    expect(await firstUpdate(page)).toMatchObject({ full: true });
    await page.reload();
    expect(await firstUpdate(page)).toMatchObject({ full: true });
  });

  test('a crashed page comes back, and shows a stop sent from the menu meanwhile', async ({
    allstop: { app, page },
  }) => {
    await demoIsLive(page);
    const update = await app!.evaluate(async ({ BrowserWindow, Menu }) => {
      const [{ webContents }] = BrowserWindow.getAllWindows();
      const back = new Promise((resolve) => webContents.once('did-finish-load', resolve));
      process.kill(webContents.getOSProcessId(), 'SIGKILL');
      Menu.getApplicationMenu()!.getMenuItemById('stop')!.click();
      await back;
      return webContents.executeJavaScript('new Promise((resolve) => window.allstop.subscribe(resolve))');
    });
    expect(JSON.parse(update)).toMatchObject({ full: true, summary: { stop: { held: [{ local: true }] } } });
  });
});

test.describe('browser', { tag: '@browser' }, () => {
  /** Reloads, and resolves with the first update that the page's own socket receives. */
  async function updateAfterReload(page: Page) {
    const frame = page.waitForEvent('websocket').then((socket) => socket.waitForEvent('framereceived'));
    await page.reload();
    return JSON.parse(String((await frame).payload));
  }

  test('the token leaves the address bar, and a reload still has it', async ({ page }) => {
    await expect(page).not.toHaveURL(/token/);
    expect(await updateAfterReload(page)).toMatchObject({ type: 'update', update: { full: true } });
  });

  test('a tab without the token is refused', async ({ allstop: { page, url } }) => {
    const tab = await page.context().newPage();
    const refusal = tab.waitForEvent('websocket').then((socket) => socket.waitForEvent('socketerror'));
    await tab.goto(new URL(url!).origin);
    expect(await refusal).toMatch(/401|Authentication failed/);
  });

  test('a stop pressed after the console has gone reads "Nothing sent"', async ({ allstop }) => {
    await expect(stopButton(allstop.page)).toBeVisible();
    const retry = allstop.page.waitForEvent('websocket');
    await endProcess(allstop.process, 'SIGKILL');
    await retry;
    await stopButton(allstop.page).click();
    await expect(allstop.page.getByText(/Nothing sent/).first()).toBeVisible();
  });
});
