/** From launching `allstop stop` to the stop's running on real peers. */
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { upstreamPython } from '../interop/upstream.ts';
import { zenohLibraryPath } from '../src/mesh/native/library-path.ts';
import { resolveSettings } from '../src/mesh/settings.ts';
import { zenohConfig } from '../src/mesh/zenoh-config.ts';
import { withCleanUp } from './electron-rig.ts';
import type { Row } from './row.ts';
import { openStopRig, stopRow } from './stop-rig.ts';
import { waitFor, wallMs } from './waiting.ts';

const SCRIPT = 'a Python script using upstream';
const UPSTREAM_SCRIPT = `
from strands_robots.mesh import init_mesh
mesh = init_mesh(None, peer_id="script")
mesh.emergency_stop()
mesh.stop()`;

function bareStop(variables: Record<string, string>): string[] {
  const { settings, problems } = resolveSettings(variables, null);
  if (!settings) throw new Error(problems.join(' '));
  const config = JSON.stringify(zenohConfig(settings));
  return [join(import.meta.dirname, 'bare-stop.mjs'), zenohLibraryPath(), config];
}

export function commandRows(scale: 'quick' | 'full'): Promise<Row[]> {
  return withCleanUp(async (defer) => {
    const { fleet, operator, dataDir, byTurns } = await openStopRig(defer, scale === 'full' ? 15 : 5);
    const launch = (file: string, words: string[], env: object) => async () => {
      const at = wallMs();
      await promisify(execFile)(file, words, { env: { ...process.env, ...fleet.variables(), ...env } });
      return { at };
    };
    const { python, env } = upstreamPython('0.5.3');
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

    return [
      stopRow('`allstop stop`, launch to the first stop run', launched, 'firstRanMs', 3, SCRIPT),
      {
        ...stopRow('The same', [command, floor], 'firstRanMs', 1, 'a bare Node script: a session and a put'),
        target: 'within 1.5×',
        met: (measured, base) => measured.median <= 1.5 * base.median,
      },
      stopRow('`allstop stop`, launch to stop run on all', launched, 'stopRanMs', 3, SCRIPT),
    ];
  });
}
