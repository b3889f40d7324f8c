import { createHmac } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { onTestFinished } from 'vitest';
import type { z } from 'zod';
import { canonicalJson, float } from '../../../mesh/python-json.ts';
import { historyActions, type HistoryRecord } from '../../../shared/history.ts';
import { openKeyStore } from '../../keys/open-key-store.ts';
import { openHistory, type History, type HistoryOptions } from '../history.ts';
import { historyPaths } from '../paths.ts';
import type { NewRecord } from '../recorder.ts';

export const FLEET_KEY = 'fleet key ü';
export const START = Date.UTC(2026, 5, 1);

export function scratchDir(): string {
  const dir = mkdtempSync(join(tmpdir(), 'allstop-history-'));
  onTestFinished(() => {
    rmSync(dir, { recursive: true, force: true });
  });
  return dir;
}

export function open(dir: string, options: Partial<HistoryOptions> = {}): History {
  const keys = openKeyStore(dir, { ALLSTOP_KEY_STORE: 'file' });
  const history = openHistory({
    dir,
    keys,
    actor: 'day-shift',
    env: { STRANDS_MESH_AUDIT_PSK: FLEET_KEY },
    ...options,
  });
  onTestFinished(() => history.close());
  return history;
}

export function note(summary: string, rest: Partial<NewRecord> = {}): NewRecord {
  return { kind: 'peer.joined', severity: 'info', summary, ...rest };
}

export async function write(dir: string, records: NewRecord[]): Promise<void> {
  const history = open(dir);
  for (const record of records) history.record(record);
  await history.close();
}

export function find(
  history: History,
  query: z.input<typeof historyActions.searchHistory> = {},
): Promise<HistoryRecord[]> {
  return history.actions.searchHistory(historyActions.searchHistory.parse(query));
}

export async function summaries(...input: Parameters<typeof find>): Promise<string[]> {
  return (await find(...input)).map(({ summary }) => summary);
}

/** Edits the database as a careful intruder would, leaving its structure as it was. */
export function tamper(dir: string, edit: string | ((database: Database) => void)): void {
  const database = new Sqlite(historyPaths(dir).database).unsafeMode(true);
  const triggers = database.prepare("SELECT sql FROM sqlite_schema WHERE type = 'trigger'").pluck().all();
  database.exec('DROP TRIGGER no_update; DROP TRIGGER no_delete');
  if (typeof edit === 'string') database.exec(edit);
  else edit(database);
  database.exec(triggers.join(';'));
  database.close();
}

export function robotLine(seq: number, payload: object = {}, peer = 'arm-1', key: string | null = FLEET_KEY): string {
  const row = { ts: float(START / 1000 + seq), event: 'command_executed', peer_id: peer, payload, seq };
  const sig = key === null ? undefined : createHmac('sha256', key).update(canonicalJson(row)).digest('hex');
  return canonicalJson({ ...row, sig });
}
