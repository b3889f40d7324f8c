/** Zenoh has no revocation list, so the only proof that a router shuts a certificate out is to try it there. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { newHexId } from '../../mesh/ids.ts';
import { consoleKey } from '../../mesh/keys.ts';
import { readNamedFile } from '../../mesh/named-file.ts';
import { NativeLink } from '../../mesh/native/native-link.ts';
import type { Tls } from '../../mesh/tls.ts';
import { zenohConfig } from '../../mesh/zenoh-config.ts';
import { writePrivateFile } from '../keys/files.ts';
import type { Station } from '../station.ts';

const KEY = consoleKey('trust');
const PROBE_MS = 100;
const MOST_PROBES = 100;
/** How many probes must reach our own certificate, while the lost one is linked and gets none. */
const PROBES_TO_BELIEVE = 15;

export const lostPaths = (dir: string): { cert: string; key: string } => ({
  cert: join(dir, 'lost-certificate', 'cert.pem'),
  key: join(dir, 'lost-certificate', 'key.pem'),
});

/** The files that the settings name are about to be replaced. */
export async function keepLostCertificate(dir: string, { paths }: Tls): Promise<void> {
  for (const part of ['cert', 'key'] as const) await writePrivateFile(lostPaths(dir)[part], readNamedFile(paths[part]));
}

/** Links to one router under both certificates, and sees which of them hears this console. */
export async function tryLostCertificate(
  station: Station,
  tls: Tls,
  router: string,
): Promise<'admitted' | 'shut-out' | 'unknown'> {
  const probe = JSON.stringify({ probe: newHexId() });
  const links: NativeLink[] = [];
  function listenAs(files: { cert: string; key: string }): { link: NativeLink; heard: number } {
    const own = { connect: [router], listen: [], acl: null, tls: { ...tls, paths: { ...tls.paths, ...files } } };
    // As a router it would change the fleet's routes, and as a client it would hold up the console until it connected.
    const config = { ...zenohConfig({ ...station.settings, ...own }), mode: 'peer' };
    const link = new NativeLink(
      { config, subscriptions: [{ key: KEY, delivery: 'lossless' }], polled: true },
      {
        onSample: ({ payload }): void => void (listener.heard += Number(String(payload) === probe)),
        onConnectivity: (): void => undefined,
        onFault: (error): void => station.fault(error),
      },
    );
    const listener = { link, heard: 0 };
    links.push(link);
    return listener;
  }
  try {
    const [lost, ours] = [listenAs(lostPaths(station.workstation.dir)), listenAs(tls.paths)];
    for (let sent = 0; sent < MOST_PROBES; sent++) {
      station.link.put(KEY, probe, 'bulk');
      await sleep(PROBE_MS);
      for (const link of links) link.poll();
      if (lost.heard > 0) return 'admitted';
      if (!lost.link.hasOnlyRouters()) ours.heard = 0;
      if (ours.heard >= PROBES_TO_BELIEVE) return 'shut-out';
    }
    return 'unknown';
  } finally {
    await Promise.all(links.map((link) => link.close()));
  }
}
