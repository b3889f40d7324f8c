import { once } from 'node:events';
import { join } from 'node:path';
import { ROOT } from '../main/installation.ts';
import { plainText } from '../shared/plain-text.ts';
import { EXIT, type CommonOptions } from './context.ts';
import { hasDisplay, runElectron } from './electron.ts';
import { environmentFor } from './lifeline.ts';
import { quitSignal } from './quit.ts';

export type ScreenOptions = CommonOptions & { browser: boolean; port?: number };

async function runBrowserHost(
  { dataDir, demo, json, port }: ScreenOptions,
  env: NodeJS.ProcessEnv,
  quit: AbortSignal,
): Promise<number> {
  const quitting = once(quit, 'abort');
  const [{ openConsole }, { launchDemo }, { serveBrowser }] = await Promise.all([
    import('../main/console.ts'),
    import('../demo/launcher.ts'),
    import('../main/web/server.ts'),
  ]);
  const service = openConsole({ dataDir, demo, env, launchDemo });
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
  if (options.browser) return runBrowserHost(options, process.env, quit);
  const outcome = await runElectron({ dataDir: options.dataDir, demo: options.demo }, options.json, quit);
  if ('exitCode' in outcome) return outcome.exitCode;
  console.error(`Electron cannot run here (${plainText(outcome.cannotRun)}), so Allstop is serving a browser instead.`);
  return runBrowserHost({ ...options, demo: outcome.opening.demo }, environmentFor(outcome.opening), quit);
}
