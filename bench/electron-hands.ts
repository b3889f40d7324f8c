/** Real input through the X server, and a bystander on the mesh, both timed on this process's clock. */
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import type { ElectronApplication, Page } from '@playwright/test';
import { endProcess } from '../e2e/support/hosts.ts';
import { findProgram } from '../scripts/setup/shell.mjs';
import { demoSettings, freePort } from '../src/demo/network.ts';
import { BROADCAST_KEY } from '../src/mesh/keys.ts';
import { NativeLink } from '../src/mesh/native/native-link.ts';
import { zenohConfig } from '../src/mesh/zenoh-config.ts';
import { loopback, type Defer } from './electron-rig.ts';
import { inTime } from './waiting.ts';

export const SANDBOX_FLAGS = process.getuid?.() === 0 ? ['--no-sandbox'] : [];

/** One xdotool that reads its commands as they come, so that no press waits for a program to start. */
export function openHands(defer: Defer): (command: string) => void {
  if (!findProgram('xdotool')) throw new Error('This benchmark needs xdotool.');
  const child = spawn('xdotool', ['-'], { stdio: ['pipe', 'ignore', 'inherit'] });
  defer(() => endProcess(child));
  return (command) => void child.stdin.write(`${command}\n`);
}

/** The middle of the stop button on the screen, as "X Y". */
export async function stopButtonAt(app: ElectronApplication, page: Page): Promise<string> {
  const box = (await page
    .getByRole('button', { name: /^Stop all/ })
    .first()
    .boundingBox())!;
  const { x, y } = await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.getContentBounds());
  return `${Math.round(x + box.x + box.width / 2)} ${Math.round(y + box.y + box.height / 2)}`;
}

export type Tap = Awaited<ReturnType<typeof openTap>>;

/** A Zenoh peer that a sender links to directly. It hears broadcasts alone, so no other traffic delays it. */
export async function openTap(defer: Defer) {
  const port = await freePort();
  const stops = new EventEmitter();
  const heardAt = new Map<string, number>();
  const config = {
    ...zenohConfig({ ...demoSettings(port), connect: [], listen: [loopback(port)] }),
    scouting: { multicast: { enabled: false }, gossip: { enabled: false } },
  };
  const link = new NativeLink(
    { config, subscriptions: [{ key: BROADCAST_KEY, delivery: 'lossless' }] },
    {
      onSample({ payload }) {
        const at = performance.now();
        const { sender_id: sender, command } = JSON.parse(String(payload));
        if (command.action !== 'stop') return;
        heardAt.set(sender, at);
        for (const name of [sender, 'anyone']) stops.emit(name, at);
      },
      onConnectivity: () => undefined,
      onFault: console.error,
    },
  );
  defer(() => link.close());
  return {
    port,
    quietMs: (sender: string): number => performance.now() - (heardAt.get(sender) ?? -Infinity),
    /** When the next stop arrives. */
    next: async (sender = 'anyone'): Promise<number> => (await inTime(`a stop from ${sender}`, once(stops, sender)))[0],
  };
}
