/**
 * A flood of stops, half of them replays, given straight to each side's handler and timed until all are on disk.
 * The console would keep samples of such a flood and count the rest. Here it records every one, as upstream does.
 */
import { ok, strictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { upstreamPython } from '../interop/upstream.ts';
import { freeEndpoint, settingsFrom } from '../src/cli/agent/test-desk.ts';
import { historyPaths } from '../src/main/audit/paths.ts';
import { withSnapshot } from '../src/main/audit/store/database.ts';
import { Station } from '../src/main/station.ts';
import { openWorkstation } from '../src/main/workstation.ts';
import { openConsoleLink } from '../src/mesh/console-link.ts';
import { stopEnvelope } from '../src/mesh/envelopes.ts';
import { newHexId } from '../src/mesh/ids.ts';
import { ESTOP_KEY } from '../src/mesh/keys.ts';
import type { LinkEvents } from '../src/mesh/link.ts';
import { signerOf, type Signer } from '../src/mesh/signing.ts';
import { FLEET_KEY, inScratchFolder, spelled, timed } from './audit-workload.ts';
import type { Row } from './row.ts';

const SIZES = { quick: { count: 1000, runs: 2 }, full: { count: 2000, runs: 3 } };
const ISSUERS = 10;

type Stop = [text: string, wireId: string];

function flood(count: number, signer: Signer | null): Stop[] {
  const issuers = Array.from({ length: ISSUERS }, (_, index) => ({
    id: `issuer-${index}`,
    wireId: newHexId(),
    signer,
  }));
  return Array.from({ length: count / 2 / ISSUERS }, () => issuers)
    .flat()
    .flatMap((issuer): Stop[] => {
      const { text } = stopEnvelope(issuer, { stopId: newHexId(), epoch: newHexId(), repeat: false, acknowledged: 0 });
      return [
        [text, issuer.wireId],
        [text, issuer.wireId],
      ];
    });
}

async function loneFleet(): Promise<Record<string, string>> {
  return { STRANDS_MESH_LOCAL_DEV: '1', ZENOH_LISTEN: await freeEndpoint() };
}

async function timeOurs(dir: string, stops: () => Stop[]): Promise<number[]> {
  const settings = settingsFrom(await loneFleet());
  const workstation = openWorkstation(dir, process.env);
  const { history } = workstation;
  history.recordSample = (_group, record) => history.record(record);
  let heard: LinkEvents | undefined;
  const station = new Station({
    workstation,
    settings,
    role: 'console',
    openLink: (given, subscriptions, events) => openConsoleLink(given, subscriptions, (heard = events)),
  });
  const onDisk = () => history.recordDurably({ kind: 'bench.mark', severity: 'info', summary: 'Written' });
  try {
    await Promise.all([station.keysRead, history.tasks.seal()]);
    const samples = stops().map(([text, wireId]) => ({ key: ESTOP_KEY, payload: Buffer.from(text), wireId }));
    const times = await timed(1, async () => {
      for (const [index, sample] of samples.entries()) {
        heard?.onSample(sample);
        // The link, too, hands a flood over in slices.
        if (index % 100 === 99) await new Promise(setImmediate);
      }
      await Promise.all([onDisk(), station.latch.saver.flush()]);
    });
    for (const kind of ['stop.heard', 'safety.rejected']) {
      const recorded = await withSnapshot(historyPaths(dir).database, (connection) =>
        connection.number('SELECT count(*) FROM records WHERE kind = ?', kind),
      );
      strictEqual(recorded, samples.length / 2, `Records of ${kind}: ${recorded}`);
    }
    return times;
  } finally {
    await station.close();
    await history.close();
  }
}

async function timeUpstream(dir: string, stops: () => Stop[]): Promise<number[]> {
  const { python, env } = upstreamPython('0.5.3');
  const audit = { STRANDS_MESH_AUDIT_DIR: dir, STRANDS_MESH_AUDIT_PSK: FLEET_KEY };
  const child = spawn(python, [join(import.meta.dirname, 'safety.py')], {
    env: { ...process.env, ...env, ...(await loneFleet()), ...audit },
  });
  const closed = once(child, 'close');
  let log = '';
  child.stderr.on('data', (chunk: Buffer) => (log = (log + chunk.toString()).slice(-2000)));
  let [given, ms] = [0, NaN];
  for await (const line of createInterface(child.stdout)) {
    if (line !== 'ready') ms = Number(line);
    else {
      const all = stops();
      given = all.length;
      child.stdin.end(JSON.stringify(all));
    }
  }
  await closed;
  ok(ms > 0, log);
  const written = readFileSync(join(dir, 'mesh_audit.jsonl'), 'utf8');
  for (const event of [/"remote_estop_(engaged|redundant)"/g, /"estop_replay_rejected"/g])
    strictEqual(written.match(event)?.length, given / 2, `Upstream's records of ${event.source}. ${log}`);
  return [ms];
}

export async function safetyRows(scale: 'quick' | 'full'): Promise<Row[]> {
  const { count, runs } = SIZES[scale];
  const signers = {
    "a robot's": null,
    'signed, which upstream does not check': signerOf(generateKeyPairSync('ed25519').privateKey),
  };
  const rows: Row[] = [];
  for (const [sort, signer] of Object.entries(signers)) {
    const [oursMs, baselineMs]: [number[], number[]] = [[], []];
    for (let run = 0; run < runs; run++) {
      oursMs.push(...(await inScratchFolder((dir) => timeOurs(dir, () => flood(count, signer)))));
      baselineMs.push(...(await inScratchFolder((dir) => timeUpstream(dir, () => flood(count, signer)))));
    }
    rows.push({
      work: `${spelled(count)} stops and replays judged and recorded: ${sort}`,
      baseline: "upstream's handler",
      target: '10× faster',
      oursMs,
      baselineMs,
      met: (ours, theirs) => ours.median * 10 <= theirs.median,
    });
  }
  return rows;
}
