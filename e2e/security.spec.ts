/** Electron's security checklist, on every window. The numbers are those of the table in docs/security.md. */
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Page } from '@playwright/test';
import { expect, test, type RunningConsole } from './support/fixture.ts';
import { button, demoIsLive, openScreen } from './support/screens.ts';

test.use({ consoleOptions: { demo: true } });

async function everyWindow({ app, page }: RunningConsole): Promise<Page[]> {
  await page.evaluate(() => window.allstopDesktop!.request({ do: 'prefer', changes: { stopWindow: true } }));
  await expect.poll(() => app!.windows().length).toBe(2);
  for (const shown of app!.windows()) await expect(shown.getByRole('button', { name: /^Stop/ }).first()).toBeVisible();
  return app!.windows();
}

test.describe('the checklist', { tag: '@electron' }, () => {
  test('every window is confined', async ({ allstop, dataDir }) => {
    const app = allstop.app!;
    const windows = await everyWindow(allstop);
    let visits = 0;
    const server = createServer((_request, response) => void (visits++, response.end())).unref();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const web = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
    writeFileSync(join(dataDir, 'page.html'), 'a file');
    const file = pathToFileURL(join(dataDir, 'page.html')).href;

    await test.step('2 to 4, 6, 8 to 12, 18: its preferences, session and address', async () => {
      const facts = await app.evaluate(({ session, webContents }) =>
        webContents.getAllWebContents().map((contents) => ({
          ...contents.getLastWebPreferences(),
          guardedSession: contents.session === session.defaultSession,
          address: contents.getURL().split('#')[0],
        })),
      );
      const confined = {
        ...{ sandbox: true, contextIsolation: true, webSecurity: true, guardedSession: true },
        ...{ nodeIntegration: false, nodeIntegrationInSubFrames: false },
        ...{ allowRunningInsecureContent: false, experimentalFeatures: false, webviewTag: false },
        enableBlinkFeatures: '',
        address: 'allstop://console/',
      };
      expect(facts).toMatchObject([confined, confined]);
    });

    for (const page of windows) {
      await test.step('1, 7: it runs no script but its own, and loads nothing from elsewhere', async () => {
        const refused = await page.evaluate(async (web) => {
          const directives = new Set<string>();
          addEventListener('securitypolicyviolation', (event) => directives.add(event.effectiveDirective));
          const holder = document.body.appendChild(document.createElement('div'));
          holder.innerHTML = `<img src="${web}" onerror="window.ran = 1"><iframe src="${web}"></iframe>`;
          holder.append(Object.assign(document.createElement('script'), { src: web }));
          setTimeout('window.ran = 1');
          await fetch(web).catch(() => {});
          while (directives.size < 6) await new Promise((resolve) => setTimeout(resolve, 20));
          holder.remove();
          return 'ran' in window ? [] : [...directives].sort();
        }, web);
        expect(refused).toEqual([
          'connect-src',
          'frame-src',
          'img-src',
          'script-src',
          'script-src-attr',
          'script-src-elem',
        ]);
      });

      await test.step('5: it is granted nothing but writing to the clipboard', async () => {
        const names = ['camera', 'microphone', 'geolocation', 'notifications', 'midi', 'clipboard-read'];
        const answers = await page.evaluate(
          async (names) => [
            await Notification.requestPermission(),
            ...(await Promise.all(names.map(async (name) => (await navigator.permissions.query({ name })).state))),
          ],
          names,
        );
        expect(new Set(answers)).toEqual(new Set(['denied']));
      });

      await test.step('2, 20: it has no Node, and the preload hands it functions alone', async () => {
        const seen = await page.evaluate(() => ({
          node: ['require', 'process', 'Buffer', 'ipcRenderer', 'electron'].filter((name) => name in window),
          offered: Object.entries(window)
            .filter(([name]) => name.startsWith('allstop'))
            .flatMap(([name, value]) => (typeof value === 'object' ? Object.entries(value) : [[name, value]]))
            .map(([name, value]) => `${typeof value} ${name}`),
        }));
        expect(seen.node).toEqual([]);
        expect(seen.offered).toContain('function stop');
        expect(seen.offered.filter((entry) => !/^function (?!(send|invoke|on|once)$)/.test(entry))).toEqual([]);
        // An IPC event would carry its sender, and with it the whole of IPC.
        const given = await page.evaluate(
          () => new Promise((resolve) => window.allstop!.subscribe((...all) => resolve(all))),
        );
        expect(given).toEqual([expect.stringContaining('"full":true')]);
      });

      await test.step('14: it opens no window', async () => {
        expect(await page.evaluate((web) => [window.open(web), window.open()], web)).toEqual([null, null]);
      });
    }

    await test.step('13: no window can leave its page', async () => {
      const prevented = await app.evaluate(({ webContents }, web) => {
        const leave = (contents) =>
          new Promise((resolve) => {
            contents.once('will-frame-navigate', (event) => resolve(event.defaultPrevented));
            void contents.executeJavaScript(`location.href = ${JSON.stringify(web)}`);
          });
        return Promise.all(webContents.getAllWebContents().map(leave));
      }, web);
      expect(prevented).toEqual([true, true]);
    });

    await test.step('1, 18: not even the main process can point a window at the web or at a file', async () => {
      const outcomes = await app.evaluate(
        async ({ BrowserWindow }, addresses) => {
          const window = new BrowserWindow({ show: false });
          const outcomes = [];
          for (const address of addresses) outcomes.push(await window.loadURL(address).catch(({ code }) => code));
          window.destroy();
          return outcomes;
        },
        [web, file],
      );
      expect(outcomes).toEqual(['ERR_BLOCKED_BY_CLIENT', 'ERR_BLOCKED_BY_CLIENT']);
    });
    expect(visits).toBe(0);
    server.close();
  });

  test('17: no channel answers a window that the console did not open', async ({ allstop: { app, page }, dataDir }) => {
    await demoIsLive(page);
    const preload = join(dataDir, 'preload.cjs');
    writeFileSync(
      preload,
      `const { contextBridge, ipcRenderer } = require('electron');
      contextBridge.exposeInMainWorld('ipc', { send: (name) => ipcRenderer.send(name), invoke: (name) => ipcRenderer.invoke(name) });`,
    );
    const { replies, told } = await app!.evaluate(async ({ BrowserWindow, ipcMain }, preload) => {
      const stranger = new BrowserWindow({ show: false, webPreferences: { preload } });
      const told: string[] = [];
      stranger.webContents.send = (channel) => void told.push(channel);
      await stranger.loadURL('allstop://console/');
      // Taken from Electron's own tables, so that a channel added later is tried too.
      const [oneWay, asked] = [ipcMain.eventNames().filter((name) => name !== 'error'), ipcMain._invokeHandlers.keys()];
      const replies = await stranger.webContents.executeJavaScript(`
        ${JSON.stringify(oneWay)}.forEach(ipc.send);
        Promise.all(${JSON.stringify([...asked])}.map(async (name) => [name, await ipc.invoke(name)]))`);
      stranger.destroy();
      return { replies: Object.fromEntries(replies), told };
    }, preload);
    expect(told).toEqual([]);
    expect(Object.keys(replies)).toContain('allstop:action:resume');
    for (const [channel, reply] of Object.entries(replies))
      expect(reply, channel).toEqual({ ok: false, error: expect.stringContaining('did not come from') });
  });

  test('the log holds the start, a fault, a crashed page and the end', async ({ allstop, dataDir }) => {
    await demoIsLive(allstop.page);
    await allstop.app!.evaluate(async ({ BrowserWindow }) => {
      process.emit('uncaughtException', new Error('A fault for the test'));
      const [{ webContents }] = BrowserWindow.getAllWindows();
      process.kill(webContents.getOSProcessId(), 'SIGKILL');
      await new Promise((resolve) => webContents.once('did-finish-load', resolve));
    });
    await allstop.close();
    const lines = readFileSync(join(dataDir, 'logs', 'allstop-1.log'), 'utf8');
    expect(lines).toMatch(/"start"[^]*"link"[^]*A fault for the test[^]*"crash".*killed[^]*"end","text":"Exit code 0"/);
  });
});

test('Settings saves a support bundle', async ({ allstop: { app, page }, dataDir }) => {
  await app?.evaluate(({ app }, folder) => app.setPath('downloads', folder), dataDir);
  await demoIsLive(page);
  await openScreen(page, 'Settings');
  const download = app ? null : page.waitForEvent('download');
  await button(page, 'Save a support bundle').click();
  const said = await page.getByRole('region', { name: 'Support' }).getByRole('status').innerText();
  const path = (await (await download)?.path()) ?? /^Saved (.*\.json)\./.exec(said)![1];
  expect(JSON.parse(readFileSync(path, 'utf8'))).toMatchObject({
    console: { mode: 'demo', link: { state: 'up' }, history: { pending: expect.any(Number) } },
    log: expect.arrayContaining([expect.objectContaining({ event: 'link' })]),
  });
});
