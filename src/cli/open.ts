import { once } from 'node:events';
import { join } from 'node:path';
import { plainText } from '../shared/plain-text.ts';
import { EXIT, type CommonOptions } from './context.ts';
import { hasDisplay, runElectron } from './electron.ts';
import { quitSignal } from './prompt.ts';

export type ScreenOptions = CommonOptions & { browser: boolean; port?: number };

/** This file is two folders deep both as source and in the build. */
const ROOT = join(import.meta.dirname, '..', '..');

async function runBrowserHost({ dataDir, demo, json, port }: ScreenOptions, quit: AbortSignal): Promise<number> {
  const quitting = once(quit, 'abort');
  const [{ openConsole }, { launchDemo }, { serveBrowser }] = await Promise.all([
    import('../main/console.ts'),
    import('../demo/launcher.ts'),
    import('../main/web/server.ts'),
  ]);
  const service = openConsole({ dataDir, demo, env: process.env, launchDemo });
  try {
    const host = await serveBrowser(service, join(ROOT, 'out', 'renderer'), port);
    const { url } = host;
    console.log(json ? JSON.stringify({ host: 'browser', url }) : `Allstop is at ${url}\nPress Ctrl+C to close it.`);
    if (hasDisplay() && process.stdout.isTTY) {
      const { default: open } = await import('open');
      open(host.singleUseUrl).catch(() => console.error('No browser could be started. Open the address yourself.'));
    }
    await quitting;
    await host.close();
    return EXIT.confirmed;
  } finally {
    await service.close();
  }
}

/** Opens the console in Electron, or else for a browser, and resolves with the exit code when it has closed. */
export async function openScreen(options: ScreenOptions): Promise<number> {
  const quit = quitSignal();
  if (!options.browser) {
    const outcome = await runElectron(ROOT, options, quit);
    if ('exitCode' in outcome) return outcome.exitCode;
    console.error(
      `Electron cannot run here (${plainText(outcome.cannotRun)}), so Allstop is serving a browser instead.`,
    );
  }
  return runBrowserHost(options, quit);
}
