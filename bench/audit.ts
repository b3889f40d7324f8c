import { createHmac } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { upstreamAudit } from '../interop/audit-log.ts';
import { canonicalJson, float } from '../src/mesh/python-json.ts';
import { searchRows } from './audit-search.ts';
import { fill, FLEET_KEY, openAt, sampleRecord, START, timed, withHistory } from './audit-workload.ts';
import type { Row } from './row.ts';

const SIZES = {
  quick: { burst: 1000, singles: 300, verify: 50_000, search: 200_000, runs: 1 },
  full: { burst: 5000, singles: 2000, verify: 1_000_000, search: 10_000_000, runs: 2 },
};
type Sizes = (typeof SIZES)['quick'];

const upstreamIn = (folder: string, ...input: string[]): ReturnType<typeof upstreamAudit> =>
  upstreamAudit('0.5.3', { STRANDS_MESH_AUDIT_DIR: folder, STRANDS_MESH_AUDIT_PSK: FLEET_KEY }, ...input);
const spelled = (count: number): string => count.toLocaleString('en-US');

export async function auditRows(scale: 'quick' | 'full'): Promise<Row[]> {
  const sizes = SIZES[scale];
  const root = mkdtempSync(join(tmpdir(), 'allstop-bench-'));
  try {
    return [
      ...(await appendRows(root, sizes)),
      await verifyRow(root, sizes),
      await importRow(root, sizes),
      ...(await searchRows(root, sizes.search)),
    ];
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

async function appendRows(root: string, { burst, singles, runs }: Sizes): Promise<Row[]> {
  const history = openAt(join(root, 'append'));
  await fill(history, 0, burst);
  const bursts = await timed(5, (run) => fill(history, (run + 1) * burst, burst));
  const upstream = [];
  for (let run = 0; run < runs; run++)
    upstream.push((await upstreamIn(join(root, 'written'), 'write', String(burst))).ms);
  const ours = await timed(singles, (index) => history.recordDurably(sampleRecord(6 * burst + index)));
  await history.close();

  const bare = new Sqlite(join(root, 'bare.db'));
  bare.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; CREATE TABLE records (body)');
  const insert = bare.prepare('INSERT INTO records VALUES (?)');
  const commits = await timed(singles, (index) => insert.run(JSON.stringify(sampleRecord(index))));
  bare.close();
  return [
    {
      work: `Audit appends to durable, a burst of ${spelled(burst)}`,
      baseline: "upstream's audit writer",
      target: '20× faster',
      oursMs: bursts,
      baselineMs: upstream,
      met: (mine, theirs) => mine.median * 20 <= theirs.median,
    },
    {
      work: 'Audit appends to durable, one at a time',
      baseline: 'a bare SQLite commit',
      target: 'within 1.5×',
      oursMs: ours,
      baselineMs: commits,
      met: (mine, theirs) => mine.median <= 1.5 * theirs.median,
    },
  ];
}

/** Upstream's writer would take a quarter of an hour over a million rows, so the same rows are made here. */
async function robotLog(folder: string, rows: number): Promise<string> {
  function* pages(): Generator<string> {
    for (let first = 0; first < rows; first += 1000) {
      yield Array.from({ length: 1000 }, (_, offset) => {
        const { kind, summary, detail } = sampleRecord(first + offset);
        const seq = first + offset + 1;
        const event = kind.replace('.', '_');
        const row = {
          ts: float(START / 1000 + seq / 8),
          event,
          peer_id: 'arm-1',
          payload: { summary, ...detail },
          seq,
        };
        return `${canonicalJson({ ...row, sig: createHmac('sha256', FLEET_KEY).update(canonicalJson(row)).digest('hex') })}\n`;
      }).join('');
    }
  }
  mkdirSync(folder, { recursive: true });
  await writeFile(join(folder, 'mesh_audit.jsonl'), pages());
  return join(folder, 'mesh_audit.jsonl');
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

async function importRow(root: string, { verify }: Sizes): Promise<Row> {
  const rows = verify * 0.4;
  async function importOf(count: number): Promise<number[]> {
    const path = await robotLog(join(root, `log-${count}`), count);
    return withHistory(join(root, `import-${count}`), (history) =>
      timed(1, async () => {
        const { added, verdict, headline } = await history.tasks.importLogs([{ path, name: path }]);
        if (verdict !== 'intact' || added !== count) throw new Error(headline);
      }),
    );
  }
  return {
    work: `Importing a robot's log of ${spelled(rows)} rows`,
    baseline: 'our own time for a tenth of the rows',
    target: 'within 12×',
    oursMs: await importOf(rows),
    baselineMs: await importOf(rows / 10),
    met: (mine, tenth) => mine.median <= 12 * tenth.median,
  };
}
