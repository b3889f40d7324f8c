/** Drills that other consoles announce. */
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Message } from '../../mesh/messages.ts';
import type { DrillNotice } from '../../shared/shift.ts';
import type { Latch } from '../safety/latch.ts';
import type { Station } from '../station.ts';
import { FORGET_MS, hear } from './statements.ts';

const announcementSchema = z.object({
  id: z.string().max(32),
  by: z.string().max(80),
  startsInMs: z.number().int().min(0).max(60_000),
  stopId: z.string().max(32).nullable(),
  state: z.enum(['on', 'over', 'interrupted']),
});
export type Announcement = z.infer<typeof announcementSchema>;

interface Followed extends Announcement {
  verified: boolean;
  saidAt: number;
  heardAt: number;
  marked: boolean;
}

export function holdsOnly({ stops }: Latch, stopId: string | null): boolean {
  return stops.length === 1 && stops[0]?.id === stopId;
}

export class DrillNotices {
  readonly #station: Station;
  /** Kept apart, so that a stranger's word can never push out an enrolled console's. */
  readonly #verified = new LRUCache<string, Followed>({ max: 32 });
  #unverified: Followed | null = null;

  constructor(station: Station) {
    this.#station = station;
  }

  get current(): DrillNotice | null {
    const drill = [...this.#verified.values(), this.#unverified].find((other) => other && isOn(other));
    if (!drill) return null;
    const { by, verified, stopId, heardAt, startsInMs } = drill;
    const holdsStop = verified && holdsOnly(this.#station.latch, stopId);
    return { by, verified, own: false, startsAt: stopId === null ? heardAt + startsInMs : null, holdsStop };
  }

  take(message: Message<'console'>): void {
    const heard = hear(this.#station, message, 'drill', announcementSchema);
    if (!heard) return;
    const { said, signer, at: saidAt } = heard;
    const drill = { ...said, verified: signer !== null, saidAt, heardAt: Date.now(), marked: false };
    if (!signer) {
      this.#unverified = drill;
      return;
    }
    const known = this.#verified.get(said.id);
    if (known && (known.state !== 'on' || known.saidAt > saidAt)) return;
    const followed = { ...drill, by: signer.name, marked: known?.marked ?? false };
    this.#verified.set(said.id, followed);
    if (!known) this.#record('announced', `${signer.name} announced a drill from another console`, followed);
    this.review();
  }

  /** Marks the incident as a drill, and takes that back if the stop outlasts the drill. */
  review(): void {
    const { latch } = this.#station;
    for (const drill of this.#verified.values()) {
      if (drill.stopId === null) continue;
      if (!drill.marked && isOn(drill) && holdsOnly(latch, drill.stopId)) {
        drill.marked = true;
        this.#record('started', `This stop is a drill by ${drill.by}`, drill);
      } else if (drill.marked && !isOn(drill) && drill.state !== 'over' && latch.holds(drill.stopId)) {
        Object.assign(drill, { marked: false, state: 'interrupted' });
        this.#record('interrupted', `The drill by ${drill.by} broke off. The stop is now a real one.`, drill);
      }
    }
  }

  #record(kind: string, summary: string, { by, stopId }: Followed): void {
    const detail = { stopId, by };
    this.#station.history.record({ kind: `drill.${kind}`, severity: 'warning', summary, actor: by, detail });
  }
}

function isOn({ state, heardAt }: Followed): boolean {
  return state === 'on' && Date.now() - heardAt < FORGET_MS;
}
