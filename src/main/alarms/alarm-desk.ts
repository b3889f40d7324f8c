/** The operator's actions on alarms, and keeping the board across restarts. */
import { z } from 'zod';
import type { Alarm } from '../../shared/alarms.ts';
import type { ActionArguments } from '../../shared/contract.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { Recorder } from '../audit/recorder.ts';
import { readJsonFile, Saver, writeJsonFile } from '../json-file.ts';
import { AlarmBoard } from './board.ts';
import { CATALOGUE } from './catalogue.ts';

const savedAlarm = z.object({
  id: z.string(),
  kind: z.enum(Object.keys(CATALOGUE) as Alarm['kind'][]),
  priority: z.enum(['high', 'medium', 'low']),
  subject: z.string().nullable(),
  title: z.string(),
  cause: z.string(),
  latest: z.string(),
  advice: z.string(),
  count: z.number(),
  firstAt: z.number(),
  lastAt: z.number(),
  active: z.boolean(),
  acknowledged: z.object({ by: z.string(), at: z.number(), comment: z.string() }).nullable(),
  shelved: z.object({ by: z.string(), until: z.number(), comment: z.string() }).nullable(),
  shelvable: z.boolean(),
  evidence: z.array(
    z.object({
      label: z.string(),
      key: z.string(),
      issuer: z.string().nullable(),
      wireId: z.string().nullable(),
      claimedAt: z.number().nullable(),
      receivedAt: z.number(),
      signedBy: z.string().nullable(),
      payload: z.string(),
    }),
  ),
  reportedBy: z.array(z.string()),
  reportedByCount: z.number(),
});

export function savedAlarms(path: string): Alarm[] {
  return readJsonFile(path, z.array(savedAlarm)) ?? [];
}

export class AlarmDesk {
  readonly board: AlarmBoard;
  readonly #saver: Saver | null;
  readonly #history: Recorder;
  readonly #desk: { readonly operator: string };
  #savedVersion = 0;

  /** A one-shot command passes no path: its alarms are its own, and are neither kept nor recorded. */
  constructor(path: string | null, history: Recorder, desk: { readonly operator: string }) {
    this.#history = history;
    this.#desk = desk;
    let saved: Alarm[] = [];
    let damage: string | null = null;
    try {
      if (path !== null) saved = savedAlarms(path);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      damage = `Alarms from before the restart are only in the history, because ${error.message}`;
    }
    this.board = new AlarmBoard(path === null ? null : history, saved);
    if (damage) this.board.raise('internal-error', null, damage);
    this.#saver = path === null ? null : new Saver(() => writeJsonFile(path, this.board.rows));
  }

  async save(): Promise<void> {
    if (this.board.version !== this.#savedVersion) this.#saver?.touch();
    this.#savedVersion = this.board.version;
    await this.#saver?.flush();
  }

  /** Not held up by its record, or the alarm that says the history is failing could never be acknowledged. */
  acknowledge({ ids, comment }: ActionArguments<'acknowledgeAlarms'>): void {
    const alarms = this.board.rows.filter(({ id, acknowledged }) => ids.includes(id) && !acknowledged);
    this.board.acknowledge(ids, this.#desk.operator, comment);
    for (const alarm of alarms)
      this.#history.record(this.#action('alarm.acknowledged', 'Acknowledged', alarm, comment));
  }

  async shelve({ id, minutes, comment }: ActionArguments<'shelveAlarm'>): Promise<void> {
    const alarm = this.board.require(id);
    if (!alarm.shelvable) throw new Refusal(`"${alarm.title}" cannot be shelved.`);
    await this.#history.recordDurably(this.#action('alarm.shelved', `Shelved for ${minutes} minutes`, alarm, comment));
    this.board.setShelf(id, { by: this.#desk.operator, until: Date.now() + minutes * 60_000, comment });
  }

  unshelve(id: string): void {
    this.#history.record(this.#action('alarm.unshelved', 'Took off the shelf', this.board.require(id), ''));
    this.board.setShelf(id, null);
  }

  #action(kind: string, verb: string, alarm: Alarm, comment: string): Parameters<Recorder['record']>[0] {
    const summary = `${verb}: ${alarm.title}${comment ? ` (${comment})` : ''}`;
    const detail = { alarm: alarm.id, count: alarm.count, comment };
    return { kind, severity: 'info', summary, actor: this.#desk.operator, peer: alarm.subject ?? undefined, detail };
  }
}
