/**
 * The stops that are held, kept across restarts. The console and the command line share one folder, with a file for
 * each stop and another for its release, so that neither can overwrite what the other has done.
 */
import { mkdirSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { errorCode } from '../../shared/error-code.ts';
import { Refusal } from '../../shared/refusal.ts';
import { modifiedAt, readJsonFile, Saver, writeJsonFile } from '../json-file.ts';
import { resumeRecordSchema, type ResumeRecord } from './resume-record.ts';

/** A flood of stops keeps the first of them and the latest. */
export const MAX_HELD = 16;
const MAX_RELEASED = 1024;
const FILE = /^(?<id>[0-9a-f]{32})\.(?<kind>stop|released)\.json$/;

const stopSchema = z.object({
  id: z.string(),
  epoch: z.string(),
  issuer: z.string(),
  operator: z.string().nullable(),
  local: z.boolean(),
  at: z.number(),
  /** False while it has reached no link. */
  delivered: z.boolean(),
  /** Its issuer's own time for it, if that is a little later than `at`. A proof must be later than both. */
  claimedAt: z.number().optional(),
});
export type Stop = z.infer<typeof stopSchema>;
/** Two sites can share a namespace and a data folder, so a file says where its stop was meant for. */
const savedStopSchema = stopSchema.extend({ site: z.array(z.string()) });
const disputeSchema = z.object({ stopId: z.string(), why: z.string() });

export class Latch {
  /** Oldest first. */
  stops: Stop[] = [];
  readonly saver = new Saver(() => this.#save());
  readonly #dir: string;
  readonly #site: string[];
  /** `true` stands for a record that is still on disk. */
  readonly #released = new LRUCache<string, ResumeRecord | true>({ max: MAX_RELEASED });
  /** Stops that a flood pushed out of the list: still held, and so not news when they are repeated. */
  readonly #folded = new LRUCache<string, true>({ max: 4096 });
  /** By file name; null removes the file. */
  readonly #unsaved = new Map<string, unknown>();
  /** On disk even while they are among the unsaved. */
  readonly #pressed = new WeakSet<Stop>();
  #readVersion = -1;

  constructor(dir: string, site: string[]) {
    this.#dir = dir;
    this.#site = site;
  }

  /** Why the latest stop was disputed, if it was, before a restart. */
  get savedDispute(): string | null {
    const saved = this.#read('disputed.json', disputeSchema);
    return saved && saved.stopId === this.latest?.id ? saved.why : null;
  }

  get latest(): Stop | undefined {
    return this.stops.at(-1);
  }

  /** When a console was last holding these stops, in Unix milliseconds. */
  get tendedAt(): number {
    return Math.max(modifiedAt(join(this.#dir, 'tended.json')), ...this.stops.map(({ at }) => at));
  }

  holds(id: string): boolean {
    return this.stops.some((stop) => stop.id === id) || this.#folded.has(id);
  }

  wasReleased(id: string): boolean {
    return this.#released.has(id);
  }

  recordOf(id: string): ResumeRecord | null {
    const record = this.#released.peek(id) ?? null;
    return record === true ? this.#read(`${id}.released.json`, resumeRecordSchema) : record;
  }

  hold(stop: Stop): void {
    this.#writeStop(stop);
    this.adopt(stop);
  }

  /**
   * Nobody else may know of our own press, so its file is there before this returns and outlives a kill. Waiting for
   * the disk, which takes it through a power cut too, is left to the saver.
   */
  holdPressed(stop: Stop): void {
    this.hold(stop);
    this.#pressed.add(stop);
    const name = `${stop.id}.stop.json`;
    try {
      mkdirSync(this.#dir, { recursive: true, mode: 0o700 });
      writeFileAtomic.sync(join(this.#dir, name), JSON.stringify(this.#unsaved.get(name)), {
        mode: 0o600,
        fsync: false,
      });
    } catch (error) {
      // The saver tries again, and says what is wrong with the disk.
      if (errorCode(error) === '') throw error;
    }
  }

  /** Holds a stop that is on disk already. */
  adopt(stop: Stop): void {
    this.stops.push(stop);
    const [folded] = this.stops.length > MAX_HELD ? this.stops.splice(MAX_HELD / 2, 1) : [];
    if (!folded) return;
    this.#folded.set(folded.id, true);
    // One that never reached the disk needs no removing, which keeps a flood from becoming a flood of file calls.
    if (!this.#unsaved.delete(`${folded.id}.stop.json`) || this.#pressed.has(folded))
      this.#write(`${folded.id}.stop.json`, null);
  }

  markDelivered(): void {
    for (const stop of this.stops.filter(({ delivered }) => !delivered)) {
      stop.delivered = true;
      this.#writeStop(stop);
    }
  }

  markDisputed(why: string): void {
    this.#write('disputed.json', { stopId: this.latest?.id, why });
  }

  markTended(): void {
    this.#write('tended.json', {});
  }

  release(record: ResumeRecord): void {
    for (const id of record.stops) {
      this.#released.set(id, record);
      this.#write(`${id}.released.json`, record);
      this.#write(`${id}.stop.json`, null);
    }
    this.stops = this.stops.filter(({ id }) => !record.stops.includes(id));
    if (this.stops.length === 0) this.#folded.clear();
  }

  /** What other processes have stopped and released since the last look. */
  readNews(): { stops: Stop[]; elsewhere: Stop[]; releases: ResumeRecord[] } {
    const version = modifiedAt(this.#dir);
    // A folder's time is coarse, so one that changed a moment ago is read again.
    if (version === 0 || (version === this.#readVersion && Date.now() - version > 2000))
      return { stops: [], elsewhere: [], releases: [] };
    this.#readVersion = version;
    const files = readdirSync(this.#dir).map((name): Record<string, string> => FILE.exec(name)?.groups ?? {});
    const idsOf = (kind: string): string[] => files.flatMap((file) => (file.kind === kind && file.id ? [file.id] : []));
    const released = new Set(idsOf('released'));
    for (const id of released) if (!this.#released.has(id)) this.#released.set(id, true);
    if (released.size > MAX_RELEASED) this.#prune([...released]);
    const found = idsOf('stop')
      .filter((id) => !this.holds(id) && !released.has(id) && !this.wasReleased(id))
      .flatMap((id) => this.#read(`${id}.stop.json`, savedStopSchema) ?? this.#unreadableStop(id))
      .sort((left, right) => left.at - right.at);
    const isHere = ({ site }: { site: string[] }): boolean =>
      site.length === 0 || site.some((address) => this.#site.includes(address));
    return {
      stops: found.filter(isHere),
      elsewhere: found.filter((stop) => !isHere(stop)),
      releases: this.stops.flatMap(({ id }) => (released.has(id) ? (this.recordOf(id) ?? []) : [])),
    };
  }

  /** A stop whose file is damaged is still a stop. One whose file has just been removed is not. */
  #unreadableStop(id: string): z.infer<typeof savedStopSchema>[] {
    const at = modifiedAt(join(this.#dir, `${id}.stop.json`));
    return at === 0
      ? []
      : [{ id, epoch: id, issuer: 'unknown', operator: null, local: false, at, delivered: true, site: this.#site }];
  }

  #writeStop(stop: Stop): void {
    this.#write(`${stop.id}.stop.json`, { ...stop, site: this.#site });
  }

  #prune(ids: string[]): void {
    const aged = ids.map((id) => ({
      name: `${id}.released.json`,
      at: modifiedAt(join(this.#dir, `${id}.released.json`)),
    }));
    for (const { name } of aged.sort((left, right) => right.at - left.at).slice(MAX_RELEASED / 2))
      this.#write(name, null);
  }

  #read<Value>(name: string, schema: z.ZodType<Value>): Value | null {
    try {
      return readJsonFile(join(this.#dir, name), schema);
    } catch (error) {
      if (error instanceof Refusal) return null;
      throw error;
    }
  }

  #write(name: string, content: unknown): void {
    this.#unsaved.delete(name);
    this.#unsaved.set(name, content);
    this.saver.touch();
  }

  async #save(): Promise<void> {
    for (const [name, content] of [...this.#unsaved]) {
      if (this.#unsaved.get(name) !== content) continue;
      this.#unsaved.delete(name);
      try {
        const path = join(this.#dir, name);
        await (content === null ? rm(path, { force: true }) : writeJsonFile(path, content));
      } catch (error) {
        if (!this.#unsaved.has(name)) this.#unsaved.set(name, content);
        throw error;
      }
    }
  }
}
