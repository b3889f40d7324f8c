import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { jsonOrUndefined } from '../../shared/json.ts';
import { checkpointSchema, validCheckpoint, type Checkpoint } from './checkpoint.ts';

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const MAX_CONSOLES = 64;
/** A console silent for this long gives up its place when the store is full. */
const RETIRED_MS = 90 * DAY;
/**
 * Of each of the latest `periods` periods, the first and last checkpoint are kept. Periods go by the witness's clock,
 * so whoever rewrites a history cannot push the true checkpoints out by sending many false ones.
 */
const RETENTION = [
  { span: MINUTE, periods: 10 },
  { span: 60 * MINUTE, periods: 24 },
  { span: DAY, periods: 30 },
];

const heldSchema = z.array(z.object({ receivedAt: z.number(), checkpoint: checkpointSchema }));
type Held = z.infer<typeof heldSchema>;

/** `conflict` means that the console signed two different histories. The first is kept. */
export type Offered = 'kept' | 'old' | 'conflict' | 'invalid' | 'full';

/** Keeps other consoles' checkpoints, so that they can later prove that their history was not rewritten. */
export class Witness {
  readonly #folder: string;
  readonly #onError: (error: unknown) => void;
  readonly #held = new Map<string, Held>();
  readonly #unsaved = new Set<string>();
  #saving: Promise<void> | undefined;

  private constructor(folder: string, onError: (error: unknown) => void) {
    this.#folder = folder;
    this.#onError = onError;
  }

  /** `onError` hears of a file that is damaged or cannot be saved; the witness carries on from memory. */
  static async open(folder: string, onError: (error: unknown) => void): Promise<Witness> {
    const witness = new Witness(folder, onError);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    for (const name of (await readdir(folder)).filter((file) => file.endsWith('.json'))) {
      const { data } = heldSchema.safeParse(jsonOrUndefined(await readFile(join(folder, name), 'utf8')));
      if (data?.[0]) witness.#held.set(data[0].checkpoint.publicKey, data);
      else onError(new Error(`${join(folder, name)} is damaged`));
    }
    return witness;
  }

  /** Takes a value straight off the wire. It costs one signature check, so limit how often a stranger can call it. */
  offer(value: unknown, now: number = Date.now()): Offered {
    const checkpoint = validCheckpoint(value);
    if (!checkpoint) return 'invalid';
    const held = this.#held.get(checkpoint.publicKey) ?? [];
    if (held.some(({ checkpoint: { seq, mac } }) => seq === checkpoint.seq && mac !== checkpoint.mac))
      return 'conflict';
    if (checkpoint.seq <= (held.at(-1)?.checkpoint.seq ?? 0)) return 'old';
    if (held.length === 0 && !this.#makeRoom(now)) return 'full';
    this.#held.set(checkpoint.publicKey, thin([...held, { receivedAt: now, checkpoint }]));
    this.#save(checkpoint.publicKey);
    return 'kept';
  }

  /** Oldest first; at most 129. */
  checkpointsOf(publicKey: string): Checkpoint[] {
    return (this.#held.get(publicKey) ?? []).map(({ checkpoint }) => checkpoint);
  }

  async close(): Promise<void> {
    await this.#saving;
  }

  #makeRoom(now: number): boolean {
    if (this.#held.size < MAX_CONSOLES) return true;
    const [retired] = [...this.#held].find(([, held]) => now - (held.at(-1)?.receivedAt ?? 0) > RETIRED_MS) ?? [];
    if (retired === undefined) return false;
    this.#held.delete(retired);
    this.#save(retired);
    return true;
  }

  #save(publicKey: string): void {
    this.#unsaved.add(publicKey);
    this.#saving ??= this.#saveAll();
  }

  async #saveAll(): Promise<void> {
    for (const publicKey of this.#unsaved) {
      this.#unsaved.delete(publicKey);
      // Hexadecimal, because some file systems ignore case.
      const path = join(this.#folder, `${Buffer.from(publicKey, 'base64url').toString('hex')}.json`);
      const held = this.#held.get(publicKey);
      await (held ? writeFileAtomic(path, JSON.stringify(held)) : rm(path, { force: true })).catch(this.#onError);
    }
    this.#saving = undefined;
  }
}

function thin(held: Held): Held {
  const kept = new Set(held.slice(0, 1));
  for (const { span, periods } of RETENTION) {
    const ends = new Map<number, Held>();
    for (const item of held) {
      const period = Math.floor(item.receivedAt / span);
      ends.set(period, [ends.get(period)?.[0] ?? item, item]);
    }
    for (const item of [...ends.values()].slice(-periods).flat()) kept.add(item);
  }
  return held.filter((item, index) => kept.has(item) || index === held.length - 1);
}
