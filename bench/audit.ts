import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { upstreamAudit } from '../interop/audit-log.ts';
import {
  fill,
  FLEET_KEY,
  inScratchFolder,
  inTurns,
  openAt,
  robotLog,
  sampleRecord,
  spelled,
  timed,
  withHistory,
} from './audit-workload.ts';
import { openBare, type Bare } from './audit-bare.ts';
import type { Row } from './row.ts';

const SIZES = {
  quick: { burst: 1000, singles: 300, verify: 200_000, runs: 1 },
  full: { burst: 5000, singles: 2000, verify: 1_000_000, runs: 2 },
};
const TURN = 100;
type Sizes = (typeof SIZES)['quick'];

const upstreamIn = (folder: string, ...input: string[]): ReturnType<typeof upstreamAudit> =>
  upstreamAudit('0.5.3', { STRANDS_MESH_AUDIT_DIR: folder, STRANDS_MESH_AUDIT_PSK: FLEET_KEY }, ...input);

export function auditRows(scale: 'quick' | 'full'): Promise<Row[]> {
  const sizes = SIZES[scale];
  return inScratchFolder(async (root) => [...(await appendRows(root, sizes)), await verifyRow(root, sizes)]);
}

async function inThread(path: string, indexed: boolean): Promise<Bare> {
  const worker = new Worker(new URL('./audit-bare.ts', import.meta.url), { workerData: { path, indexed } });
  await once(worker, 'message');
  return { commit: (record) => (worker.postMessage(record), once(worker, 'message')), close: () => worker.terminate() };
}

async function appendRows(root: string, { burst, singles, runs }: Sizes): Promise<Row[]> {
  const history = openAt(join(root, 'append'));
  await fill(history, 0, burst);
  const bursts = await timed(5, (run) => {
    const last = (run + 2) * burst - 1;
    for (let index = last - burst + 1; index < last; index++) history.record(sampleRecord(index));
    return history.recordDurably(sampleRecord(last));
  });
  const upstream = [];
  for (let run = 0; run < runs; run++)
    upstream.push((await upstreamIn(join(root, 'written'), 'write', String(burst))).ms);
  const sides: Bare[] = [
    { commit: (record) => history.recordDurably(record), close: () => history.close() },
    openBare(join(root, 'bare.db')),
    await inThread(join(root, 'threaded.db'), false),
    await inThread(join(root, 'indexed.db'), true),
  ];
  const appends = sides.map(
    ({ commit }) =>
      (run: number) =>
        commit(sampleRecord(6 * burst + run)),
  );
  const [ours = [], commits = [], threaded = [], indexed = []] = await inTurns(appends, singles / TURN, TURN);
  for (const { close } of sides) await close();
  const oneAtATime = (baseline: string, baselineMs: number[]): Row => ({
    work: 'Audit appends to durable, one at a time',
    baseline,
    target: 'within 1.5×',
    oursMs: ours,
    baselineMs,
    met: (mine, theirs) => mine.median <= 1.5 * theirs.median,
  });
  return [
    {
      work: `Audit appends to durable, a burst of ${spelled(burst)}`,
      baseline: "upstream's audit writer",
      target: '20× faster',
      oursMs: bursts,
      baselineMs: upstream,
      met: (mine, theirs) => mine.median * 20 <= theirs.median,
    },
    oneAtATime('a bare SQLite commit', commits),
    oneAtATime('the same in a thread, where it cannot hold up a stop', threaded),
    oneAtATime('the same in a thread, into tables with the same indexes', indexed),
  ];
}

async function verifyRow(root: string, { verify: count, runs }: Sizes): Promise<Row> {
  await withHistory(join(root, 'verify'), (history) => fill(history, 0, count));
  const oursMs = await withHistory(join(root, 'verify'), (history) =>
    timed(runs, async () => {
      const { verdict, headline } = await history.tasks.verify();
      if (verdict !== 'intact') throw new Error(headline);
    }),
  );
  await robotLog(join(root, 'log'), count);
  const baselineMs = [];
  for (let run = 0; run < runs; run++) {
    const { ms, verified } = await upstreamIn(join(root, 'log'), 'verify');
    if (verified !== count) throw new Error(`Upstream verified ${String(verified)} of ${count} rows`);
    baselineMs.push(ms);
  }
  return {
    work: `Verifying ${spelled(count)} records and their indexes`,
    baseline: "upstream's verify_audit_integrity()",
    target: '3× faster',
    oursMs,
    baselineMs,
    met: (mine, theirs) => mine.median * 3 <= theirs.median,
  };
}
