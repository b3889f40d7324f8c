/**
 * One readable file for whoever helps with a fault. Every field is named here: nothing is copied whole, so a secret that
 * is added to the settings later stays out. It opens neither the key store, nor the history, nor a link.
 */
import { readFile, statfs } from 'node:fs/promises';
import { release } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import type { MeshSettings } from '../../mesh/settings.ts';
import { errorCode } from '../../shared/error-code.ts';
import { plainLines } from '../../shared/plain-text.ts';
import type { SupportResults } from '../../shared/support.ts';
import type { Summary } from '../../shared/view.ts';
import type { FleetHome } from '../data-dir.ts';
import { appResources, isCheckout } from '../installation.ts';
import { choiceAt, endpointsOf } from '../settings/saved-fleets.ts';
import { logFolder, readLog } from './log-files.ts';
import { flushLog, withoutSecrets } from './log.ts';

/** A bundle is wanted most when something is broken, so a part that cannot be read says so and the rest goes on. */
function orWhyNot<Value>(reading: Promise<Value>): Promise<Value | string> {
  return reading.catch((error: unknown) => {
    const code = errorCode(error);
    if (code === '') throw error;
    return code === 'ENOENT' ? 'none' : `unreadable (${code})`;
  });
}

function aboutProgram(): object {
  const { node, electron } = process.versions;
  return {
    version: manifest.version,
    installedAs: isCheckout() ? 'checkout' : appResources() === null ? 'package' : 'app',
    system: `${process.platform} ${release()} ${process.arch}`,
    node,
    electron,
  };
}

function aboutSettings(settings: MeshSettings): object {
  const { namespace, routers, multicast, tls, acl, resumeScheme, brakingMs, noiseAllowance } = settings;
  return {
    // What follows `#` or `?` in a Zenoh endpoint is its configuration, which can hold a key.
    endpoints: endpointsOf(settings).map((endpoint) => endpoint.replace(/[#?].*/s, '')),
    ...{ namespace, routers, multicast, resumeScheme, brakingMs, noiseAllowance },
    encrypted: tls !== null,
    accessRules: acl === null ? 'none' : acl === 'permissive' ? acl : 'file',
  };
}

function aboutConsole({ mode, link, peers, dropped, history, stop, resume, consoles }: Summary): object {
  return {
    mode,
    link: { state: link.state, detail: link.detail },
    peers: { total: peers.total, live: peers.live, stale: peers.stale, lost: peers.lost, locked: peers.locked },
    droppedMessages: dropped,
    history: { state: history.state, detail: history.detail, pending: history.pending },
    stop: stop?.outcome ?? null,
    resume: resume?.outcome ?? null,
    otherConsoles: consoles.length,
  };
}

const entrySchema = z.object({
  at: z.string(),
  pid: z.number(),
  event: z.string(),
  text: z.string(),
  leftOutBefore: z.number().optional(),
});

/** A full disk or a power cut can leave half a line. */
function entryIn(line: string): object {
  try {
    return entrySchema.parse(JSON.parse(line));
  } catch {
    return { event: 'damaged-line' };
  }
}

/** `summary` is what a running console shows; a command has none. */
export async function supportBundle(
  dataDir: string,
  home: FleetHome,
  summary?: Summary,
): Promise<SupportResults['supportBundle']> {
  await flushLog();
  const madeAt = new Date().toISOString();
  const { settings, problems } = choiceAt(home);
  const bundle = {
    madeAt,
    program: aboutProgram(),
    freeDiskBytes: await orWhyNot(statfs(dataDir).then(({ bavail, bsize }) => bavail * bsize)),
    keyStore: await orWhyNot(
      readFile(join(home.dir, 'keys', 'store'), 'utf8').then((choice) => /^(os|file)/.exec(choice)?.[0] ?? 'damaged'),
    ),
    variablesSet: Object.keys(home.env)
      .filter((name) => /^(ALLSTOP|STRANDS|ZENOH)_/.test(name))
      .sort(),
    settings: settings && aboutSettings(settings),
    // Not their text, which quotes the value at fault. That can be a secret put in the wrong variable.
    settingsProblems: problems.length,
    console: summary && aboutConsole(summary),
    log: await orWhyNot(readLog(logFolder(dataDir)).then((lines) => lines.map(entryIn))),
  };
  const blanking = (_name: string, value: unknown): unknown =>
    typeof value === 'string' ? withoutSecrets(value) : value;
  return {
    fileName: `allstop-support-${madeAt.slice(0, 19).replaceAll(':', '')}Z.json`,
    text: `${plainLines(JSON.stringify(bundle, blanking, 2))}\n`,
  };
}
