import { createHmac } from 'node:crypto';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openHistory, type History } from '../src/main/audit/history.ts';
import type { NewRecord } from '../src/main/audit/recorder.ts';
import { openKeyStore } from '../src/main/keys/open-key-store.ts';
import { canonicalJson, float } from '../src/mesh/python-json.ts';

export const FLEET_KEY = 'benchmark';
export const START = Date.UTC(2026, 0, 1);

export const spelled = (count: number): string => count.toLocaleString('en-US');

export const median = (times: number[]): number => times.toSorted((a, b) => a - b)[times.length >> 1] ?? NaN;

export async function inScratchFolder<Result>(work: (dir: string) => Promise<Result>): Promise<Result> {
  const dir = await mkdtemp(join(tmpdir(), 'allstop-bench-'));
  return work(dir).finally(() => rm(dir, { recursive: true, force: true }));
}

export const STOP = { records: 5000, everyMs: 3_600_000 };
const KINDS = ['stop.reply', 'stop.peer', 'stop.peer', 'stop.locked', 'resume.peer'];

/** An hourly stop of 1,000 peers, which writes 5,000 records in half a second. */
export function sampleRecord(index: number): NewRecord {
  const [stop, step] = [Math.floor(index / STOP.records), index % STOP.records];
  const peer = `arm-${step % 1000}`;
  const shared = { at: START + stop * STOP.everyMs + step / 10, incident: `stop-${stop}` };
  if (step === 0)
    return { ...shared, kind: 'stop.pressed', severity: 'critical', actor: 'day-shift', summary: 'Stop pressed' };
  const silent = index % 997 === 0;
  return {
    ...shared,
    kind: KINDS[Math.floor(step / 1000)] ?? '',
    severity: silent ? 'warning' : 'info',
    peer,
    summary: silent ? `No answer from ${peer}` : `${peer} stopped, idle and still`,
    detail: { state: silent ? 'no-answer' : 'stopped', ms: step % 400 },
    raw: step < 1000 ? Buffer.from(`{"type":"response","responder_id":"${peer}","result":{"ok":true}}`) : undefined,
  };
}

export function openAt(dir: string): History {
  const env = { ALLSTOP_KEY_STORE: 'file', STRANDS_MESH_AUDIT_PSK: FLEET_KEY };
  return openHistory({ dir, keys: openKeyStore(dir, env), actor: 'day-shift', env });
}

export function withHistory<Result>(dir: string, work: (history: History) => Promise<Result>): Promise<Result> {
  const history = openAt(dir);
  return work(history).finally(() => history.close());
}

/** Resolves once all are on disk, however long a busy machine takes. */
export async function fill(history: History, first: number, count: number): Promise<void> {
  for (let done = 1; done <= count; done++) {
    history.record(sampleRecord(first + done - 1));
    if (done === count || done % 50_000 === 0) await history.tasks.seal();
  }
}

export async function timed(runs: number, work: (run: number) => unknown): Promise<number[]> {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const started = performance.now();
    await work(run);
    times.push(performance.now() - started);
  }
  return times;
}

/** Upstream's writer would take a quarter of an hour over a million rows, so the same rows are made here. */
export async function robotLog(folder: string, rows: number): Promise<string> {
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
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'mesh_audit.jsonl'), pages());
  return join(folder, 'mesh_audit.jsonl');
}

/** The sides take turns, because a machine's speed may drift by more than they differ. Each counts its own runs. */
export async function inTurns(
  sides: ((run: number) => unknown)[],
  turns: number,
  runsATurn: number,
): Promise<number[][]> {
  const times = sides.map((): number[] => []);
  for (let turn = 0; turn < turns; turn++) {
    for (const [side, work] of sides.entries())
      times[side]!.push(...(await timed(runsATurn, (index) => work(turn * runsATurn + index))));
  }
  return times;
}
