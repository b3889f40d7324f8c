/** When each peer last showed that it stops, and that it resumes. A real stop counts as much as a drill. */
import { z } from 'zod';
import { Refusal } from '../../shared/refusal.ts';
import type { Peer } from '../fleet/peer.ts';
import { MAX_PEERS } from '../fleet/roster.ts';
import { readJsonFile, Saver, writeJsonFile } from '../json-file.ts';
import type { StopAttempt } from '../safety/stop-attempt.ts';

/** Only times, so that two processes merge their findings by taking the later. */
const entrySchema = z.object({
  stoppedAt: z.number(),
  stopBeliedAt: z.number(),
  resumedAt: z.number(),
  refusedAt: z.number(),
  refusal: z.string(),
});
type Entry = z.infer<typeof entrySchema>;
const NEVER: Entry = { stoppedAt: 0, stopBeliedAt: 0, resumedAt: 0, refusedAt: 0, refusal: '' };

export interface PeerProofs {
  stopAt: number | null;
  resumeAt: number | null;
  /** Why it stayed locked at its latest resume, if it did. */
  refusal: string | null;
}

export class Proofs {
  readonly saver = new Saver(() => this.#save());
  readonly #path: string;
  readonly #entries = new Map<string, Entry>();
  readonly #noted = new WeakMap<StopAttempt, keyof Entry>();

  constructor(path: string) {
    this.#path = path;
  }

  /** Call `reload` first for what earlier runs and other processes have seen. */
  of(id: string): PeerProofs {
    const { stoppedAt, stopBeliedAt, resumedAt, refusedAt, refusal } = this.#entries.get(id) ?? NEVER;
    return {
      stopAt: stoppedAt > stopBeliedAt ? stoppedAt : null,
      resumeAt: resumedAt || null,
      refusal: refusedAt > resumedAt ? refusal : null,
    };
  }

  reload(): void {
    try {
      for (const [id, entry] of readJsonFile(this.#path, z.array(z.tuple([z.string(), entrySchema]))) ?? [])
        this.#merge(id, entry);
    } catch (error) {
      // A damaged file proves nothing, which is the safe reading.
      if (!(error instanceof Refusal)) throw error;
    }
  }

  noteStops(peers: Iterable<Peer>): void {
    for (const { id, stop, lockout } of peers) {
      if (stop?.scope !== 'fleet') continue;
      const { state } = stop.view;
      const belied = state === 'refused' || state.startsWith('still-');
      const field = belied ? 'stopBeliedAt' : state === 'stopped' && lockout === 'locked' ? 'stoppedAt' : null;
      // One that moved on after a stop has not proved that stop by coming to rest later.
      if (field === null || [field, 'stopBeliedAt'].includes(this.#noted.get(stop) ?? '')) continue;
      this.#noted.set(stop, field);
      this.#note(id, { [field]: Date.now() });
    }
  }

  noteResumed(id: string): void {
    this.#note(id, { resumedAt: Date.now() });
  }

  /** A resume key is filed like a peer, under a name that no peer can have. */
  noteAccepted(publicKey: string): void {
    this.noteResumed(`key/${publicKey}`);
  }

  hasAccepted(publicKey: string): boolean {
    return this.of(`key/${publicKey}`).resumeAt !== null;
  }

  noteRefused(id: string, refusal: string): void {
    this.#note(id, { refusedAt: Date.now(), refusal });
  }

  #note(id: string, news: Partial<Entry>): void {
    this.#merge(id, { ...NEVER, ...news });
    this.saver.touch();
  }

  #merge(id: string, other: Entry): void {
    const known = this.#entries.get(id) ?? NEVER;
    this.#entries.set(id, {
      stoppedAt: Math.max(known.stoppedAt, other.stoppedAt),
      stopBeliedAt: Math.max(known.stopBeliedAt, other.stopBeliedAt),
      resumedAt: Math.max(known.resumedAt, other.resumedAt),
      refusedAt: Math.max(known.refusedAt, other.refusedAt),
      refusal: other.refusedAt > known.refusedAt ? other.refusal : known.refusal,
    });
  }

  #save(): Promise<void> {
    this.reload();
    const latest = ({ stoppedAt, stopBeliedAt, resumedAt, refusedAt }: Entry): number =>
      Math.max(stoppedAt, stopBeliedAt, resumedAt, refusedAt);
    const entries = [...this.#entries].sort(([, left], [, right]) => latest(right) - latest(left));
    for (const [id] of entries.splice(MAX_PEERS)) this.#entries.delete(id);
    return writeJsonFile(this.#path, entries);
  }
}
