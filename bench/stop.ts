/** A stop against ten real strands-robots peers, ours and upstream's by turns, timed on the peers' own clocks. */
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { RealFleet } from '../interop/fleet.ts';
import { upstreamPython } from '../interop/upstream.ts';
import { zenohLibraryPath } from '../src/mesh/native/library-path.ts';
import { resolveSettings } from '../src/mesh/settings.ts';
import { zenohConfig } from '../src/mesh/zenoh-config.ts';
import { allstop, TestConsole } from '../test-support/console.ts';
import type { Row } from './row.ts';
import { waitFor, wallMs } from './waiting.ts';

const PEERS = 10;
const ISSUER = 'issuer';
const SILENT = 'arm-10';
const UPSTREAM = 'upstream emergency_stop()';
const SCRIPT = 'a Python script using upstream';
const UPSTREAM_SCRIPT = `
from strands_robots.mesh import init_mesh
mesh = init_mesh(None, peer_id="script")
mesh.emergency_stop()
mesh.stop()`;

interface Timing {
  firstRanMs: number;
  stopRanMs: number;
  lockedMs: number;
  confirmedMs: number;
}

function bareStop(variables: Record<string, string>): string[] {
  const { settings, problems } = resolveSettings(variables, null);
  if (!settings) throw new Error(problems.join(' '));
  const config = JSON.stringify(zenohConfig(settings));
  return [join(import.meta.dirname, 'bare-stop.mjs'), zenohLibraryPath(), config];
}

export async function stopRows(scale: 'quick' | 'full'): Promise<Row[]> {
  const runs = scale === 'full' ? 15 : 5;
  const fleet = await RealFleet.create();
  const dataDir = join(fleet.folder, 'data');
  fleet.options.env = { STRANDS_MESH_RESUME_PUBLIC_KEY: (await allstop(dataDir, {}, ['key'])).stdout.trim() };
  const operator = new TestConsole(dataDir, fleet.variables());
  try {
    const ids = [ISSUER, ...Array.from({ length: PEERS }, (_, index) => `arm-${index + 1}`)];
    await fleet.addAll(Object.fromEntries(ids.map((id) => [id, 'arm'])));
    await waitFor('the peers', () => operator.summary.peers.live === ids.length);

    /** Times one stop, checks from the peers' side that it stopped them all, and frees them again. */
    async function time(silent: string[], press: () => Promise<{ at: number; confirmedMs?: number }>): Promise<Timing> {
      await fleet.work();
      await sleep(1200);
      for (const id of silent) fleet.peer(id).process.kill('SIGSTOP');
      const { at, confirmedMs } = await press();
      await sleep(500);
      const answering = (): ReturnType<RealFleet['states']> => fleet.states([ISSUER, ...silent]);
      await waitFor('every peer to lock', async () => (await answering()).every(({ locked }) => locked));
      const states = await answering();
      if (states.some(({ moving }) => moving)) throw new Error('A peer that answers was left moving');
      const last = (times: number[]): number => Math.max(...times) * 1000 - at;
      for (const id of silent) fleet.peer(id).process.kill('SIGCONT');
      await waitFor('the stop to be confirmed', () => operator.outcome === 'confirmed');
      const ranAt = states.map(({ stops }) => stops.find((ran) => ran * 1000 >= at) ?? NaN);
      const timing = {
        firstRanMs: Math.min(...ranAt) * 1000 - at,
        stopRanMs: last(ranAt),
        lockedMs: last(states.map(({ lockedAt }) => lockedAt)),
        confirmedMs: confirmedMs ?? operator.summary.stop?.confirmedMs ?? NaN,
      };
      await waitFor(
        'a resume',
        async () => (await operator.do('resume', { reason: 'next run' })).outcome === 'confirmed',
      );
      return timing;
    }

    async function byTurns(silent: string[], ...presses: Parameters<typeof time>[1][]): Promise<Timing[][]> {
      const timings = presses.map((): Timing[] => []);
      for (let run = 0; run < runs; run++) {
        for (const [index, press] of presses.entries()) timings[index]?.push(await time(silent, press));
      }
      return timings;
    }
    const launch = (file: string, words: string[], env: object) => async () => {
      const at = wallMs();
      await promisify(execFile)(file, words, { env: { ...process.env, ...fleet.variables(), ...env } });
      return { at };
    };
    const ours = async () => {
      const at = wallMs();
      await operator.do('stop');
      return { at };
    };
    const upstream = async () => {
      const { pressedAt, returnedAt } = await fleet
        .peer(ISSUER)
        .call<Record<'pressedAt' | 'returnedAt', number>>('emergency_stop');
      return { at: pressedAt * 1000, confirmedMs: (returnedAt - pressedAt) * 1000 };
    };

    const { python, env } = upstreamPython('0.5.3');
    const everyone = await byTurns([], ours, upstream);
    const oneSilent = await byTurns([SILENT], ours, upstream);
    const launched = await byTurns(
      [],
      launch(process.execPath, [join(import.meta.dirname, '..', 'bin', 'allstop'), '--data-dir', dataDir, 'stop'], {}),
      async () => {
        const pressed = await launch(python, ['-c', UPSTREAM_SCRIPT], {
          ...env,
          STRANDS_MESH_AUDIT_DIR: join(fleet.folder, 'script'),
        })();
        // It announced itself as a peer, and would count as a lost one from now on.
        await waitFor('the script to be gone', () => operator.rows.get('script')?.liveness !== 'live');
        await operator.do('retirePeer', { peer: 'script' });
        return pressed;
      },
      async () => {
        const pressed = await launch(process.execPath, bareStop(fleet.variables()), {})();
        await sleep(500);
        await operator.do('stop');
        return pressed;
      },
    );
    const [command = [], , floor = []] = launched;

    const row = (
      work: string,
      [mine, theirs]: Timing[][],
      field: keyof Timing,
      times: number,
      baseline = UPSTREAM,
    ): Row => ({
      work,
      baseline,
      target: times === 1 ? 'at most 1 ms later' : `${times}× sooner`,
      oursMs: (mine ?? []).map((timing) => timing[field]),
      baselineMs: (theirs ?? []).map((timing) => timing[field]),
      met: (measured, base) =>
        times === 1 ? measured.median <= base.median + 1 : measured.median * times <= base.median,
    });
    return [
      row(`Press to stop run on all ${PEERS} real peers`, everyone, 'stopRanMs', 1),
      row('Press to every peer locked out', everyone, 'lockedMs', 20),
      row('The same, with one peer silent', oneSilent, 'lockedMs', 20),
      row('Press to all confirmed at the issuer', everyone, 'confirmedMs', 20),
      row('`allstop stop`, launch to the first stop run', launched, 'firstRanMs', 3, SCRIPT),
      {
        ...row('The same', [command, floor], 'firstRanMs', 1, 'a bare Node script: a session and a put'),
        target: 'within 1.5×',
        met: (measured, base) => measured.median <= 1.5 * base.median,
      },
      row('`allstop stop`, launch to stop run on all', launched, 'stopRanMs', 3, SCRIPT),
    ];
  } finally {
    await operator.close();
    await fleet.close();
  }
}
