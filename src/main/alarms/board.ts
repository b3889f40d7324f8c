/** The current alarms: one row for each condition and source, however often it recurs. */
import type { Alarm, AlarmBoard as BoardView, AlarmKind, Evidence } from '../../shared/alarms.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { Recorder } from '../audit/recorder.ts';
import { CATALOGUE } from './catalogue.ts';

/** Sources are named by whoever sends, so past this many a kind gets one row for all the rest. */
const ROWS_PER_KIND = 3;
/** An acknowledged row lingers, so that a link that flaps or a flood that goes on is still the one alarm. */
const LINGER_MS = 60_000;
/** An alarm that comes back after this much quiet is a new one, though it was acknowledged or silenced. */
const RECURRENCE_MS = 20_000;
const FLOOD = { alarms: 10, windowMs: 10 * 60_000 };
const MAX_REPORTERS = { shown: 20, counted: 10_000 };
const RANK = { high: 0, medium: 1, low: 2 };

export class AlarmBoard {
  /** Goes up with every change. */
  version = 0;
  readonly #history: Recorder | null;
  readonly #rows = new Map<string, Alarm>();
  readonly #reporters = new Map<string, Set<string>>();
  readonly #unsilenced = new Set<string>();
  /** For each kind that is a standing condition, the sources in its one unnamed row and when each last held. */
  readonly #folded = new Map<AlarmKind, Map<string | null, number>>();
  /** When the latest alarms were raised, on the monotonic clock. */
  #raisedAt: number[] = [];
  #flood = false;

  constructor(history: Recorder | null, saved: Alarm[]) {
    this.#history = history;
    for (const alarm of saved) {
      this.#rows.set(alarm.id, alarm);
      if (!alarm.acknowledged) this.#unsilenced.add(alarm.id);
    }
  }

  get rows(): Alarm[] {
    return [...this.#rows.values()];
  }

  /** Something happened. The row stands until it is acknowledged. */
  raise(kind: AlarmKind, subject: string | null, cause: string, evidence?: () => Evidence[]): Alarm {
    const alarm = this.#occur(kind, this.#subjectFor(kind, subject), cause);
    alarm.active = alarm.acknowledged === null;
    if (evidence && alarm.evidence.length === 0) alarm.evidence = evidence();
    return alarm;
  }

  /** A peer says that it saw the same, which adds a witness and not an occurrence. */
  report(kind: AlarmKind, subject: string | null, peer: string, cause: string): void {
    const recent = this.rows.filter((row) => row.kind === kind && Date.now() - row.lastAt < LINGER_MS);
    const alarm =
      recent.find((row) => row.subject === subject) ??
      recent.sort((left, right) => right.lastAt - left.lastAt)[0] ??
      this.raise(kind, subject, cause);
    const reporters = this.#reporters.get(alarm.id) ?? new Set(alarm.reportedBy);
    this.#reporters.set(alarm.id, reporters);
    if (reporters.has(peer) || reporters.size >= MAX_REPORTERS.counted) return;
    reporters.add(peer);
    if (alarm.reportedBy.length < MAX_REPORTERS.shown) alarm.reportedBy = [...alarm.reportedBy, peer];
    alarm.reportedByCount++;
    this.version++;
  }

  /** Says for which sources a condition holds now. Rows for any others clear. */
  setCondition(kind: AlarmKind, causes: [subject: string | null, cause: string][]): void {
    const holding = new Set<string>();
    const folded: [string | null, string][] = [];
    const known = this.#folded.get(kind);
    const sharing = known ?? new Map<string | null, number>();
    const keep = (subject: string | null, cause: string, grew: boolean): void => {
      const row = this.#rows.get(idOf(kind, subject));
      const alarm = row?.active && !grew ? row : this.#occur(kind, subject, cause, grew);
      if (alarm.latest !== cause) this.version++;
      Object.assign(alarm, { active: true, latest: cause });
      holding.add(alarm.id);
    };
    for (const [subject, cause] of causes) {
      if (sharing.has(subject) || this.#subjectFor(kind, subject) === null) folded.push([subject, cause]);
      else keep(subject, cause, false);
    }
    // A further source in the shared row is news, even if the row has been acknowledged.
    const grew = known !== undefined && folded.some(([subject]) => subject !== null && !known.has(subject));
    const now = performance.now();
    for (const [subject] of folded) sharing.set(subject, now);
    const rememberedMs = CATALOGUE[kind].unshelvable ? 0 : RECURRENCE_MS;
    for (const [subject, heldAt] of sharing) if (now - heldAt > rememberedMs) sharing.delete(subject);
    this.#folded.set(kind, sharing);
    const others = folded.length > 1 ? ` The same goes for ${folded.length - 1} more.` : '';
    if (folded[0]) keep(null, folded[0][1] + others, grew);
    for (const alarm of this.#rows.values()) {
      if (alarm.kind !== kind || !alarm.active || holding.has(alarm.id)) continue;
      Object.assign(alarm, { active: false, lastAt: Date.now() });
      this.#note('alarm.cleared', alarm, `Cleared: ${alarm.title}`);
    }
  }

  acknowledge(ids: string[], by: string, comment: string): void {
    for (const alarm of ids.flatMap((id) => this.#rows.get(id) ?? [])) {
      alarm.acknowledged ??= { by, at: Date.now(), comment };
      alarm.active &&= this.#folded.has(alarm.kind);
      this.#unsilenced.delete(alarm.id);
      this.version++;
    }
  }

  require(id: string): Alarm {
    const alarm = this.#rows.get(id);
    if (!alarm) throw new Refusal('That alarm is no longer listed.');
    return alarm;
  }

  setShelf(id: string, shelf: Alarm['shelved']): void {
    this.require(id).shelved = shelf;
    this.version++;
  }

  silence(): void {
    this.#unsilenced.clear();
    this.version++;
  }

  age(): void {
    const now = Date.now();
    for (const alarm of this.#rows.values()) {
      if (alarm.shelved && alarm.shelved.until <= now) {
        alarm.shelved = null;
        if (!alarm.acknowledged) this.#unsilenced.add(alarm.id);
        this.#note('alarm.unshelved', alarm, `The shelf ran out: ${alarm.title}`);
      }
      if (alarm.active || !alarm.acknowledged || alarm.shelved || now - alarm.lastAt < LINGER_MS) continue;
      this.#rows.delete(alarm.id);
      this.#reporters.delete(alarm.id);
      this.version++;
    }
    const flood = performance.now() - (this.#raisedAt.at(-FLOOD.alarms - 1) ?? -Infinity) < FLOOD.windowMs;
    if (flood !== this.#flood) this.version++;
    this.#flood = flood;
  }

  view(): BoardView {
    const alarms = this.rows
      .filter((alarm) => alarm.active || !alarm.acknowledged)
      .map((alarm) => ({ ...alarm }))
      .sort((left, right) => rank(left) - rank(right) || right.firstAt - left.firstAt);
    const sounding = alarms.some(
      ({ id, priority, shelved }) => priority !== 'low' && !shelved && this.#unsilenced.has(id),
    );
    return { alarms, flood: this.#flood, sounding };
  }

  #subjectFor(kind: AlarmKind, subject: string | null): string | null {
    if (subject === null || this.#rows.has(idOf(kind, subject))) return subject;
    let named = 0;
    for (const row of this.#rows.values()) if (row.kind === kind && row.subject !== null) named++;
    return named < ROWS_PER_KIND ? subject : null;
  }

  #occur(kind: AlarmKind, subject: string | null, cause: string, grew = false): Alarm {
    const id = idOf(kind, subject);
    const now = Date.now();
    const { priority, title, advice, unshelvable = false } = CATALOGUE[kind];
    let alarm = this.#rows.get(id);
    // What may not be shelved may not hide behind an earlier acknowledgement or silence either.
    const returned = !alarm || grew || unshelvable || Math.abs(now - alarm.lastAt) > RECURRENCE_MS;
    const isNews = returned && alarm?.acknowledged !== null;
    if (returned) this.#unsilenced.add(id);
    alarm ??= {
      ...{ id, kind, priority, subject, title, cause, latest: cause, advice, count: 0, firstAt: now, lastAt: now },
      ...{ active: true, acknowledged: null, shelved: null, shelvable: !unshelvable },
      ...{ evidence: [], reportedBy: [], reportedByCount: 0 },
    };
    Object.assign(alarm, { latest: cause, lastAt: now, count: alarm.count + 1 });
    this.#rows.set(id, alarm);
    this.version++;
    if (isNews) {
      Object.assign(alarm, { acknowledged: null, cause, evidence: [], reportedBy: [], reportedByCount: 0 });
      this.#reporters.delete(id);
      this.#raisedAt = [...this.#raisedAt.slice(-FLOOD.alarms), performance.now()];
      this.#note('alarm.raised', alarm, `${title}: ${cause}`);
    }
    return alarm;
  }

  #note(kind: string, alarm: Alarm, summary: string): void {
    this.version++;
    const severity =
      kind !== 'alarm.raised' || alarm.priority === 'low' ? 'info' : alarm.priority === 'high' ? 'critical' : 'warning';
    const detail = { alarm: alarm.id, priority: alarm.priority, count: alarm.count };
    this.#history?.recordSample(`${kind}/${alarm.id}`, {
      kind,
      severity,
      summary,
      peer: alarm.subject ?? undefined,
      detail,
    });
  }
}

function idOf(kind: AlarmKind, subject: string | null): string {
  return subject === null ? kind : `${kind}/${subject}`;
}

function rank({ priority, acknowledged, shelved }: Alarm): number {
  return (shelved ? 100 : 0) + (acknowledged ? 10 : 0) + RANK[priority];
}
