/** Subscribes to a camera for as long as a screen keeps asking for it. */
import { z } from 'zod';
import { cameraKey } from '../../mesh/keys.ts';
import type { Link, Sample } from '../../mesh/link.ts';
import { jsonOrUndefined } from '../../shared/json.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { CameraFrame, CameraView } from '../../shared/roster.ts';
import { cameraNames } from '../fleet/peer-view.ts';
import type { Peer } from '../fleet/peer.ts';

/** A screen that has died cannot say so. */
const LEASE_MS = 3000;
const FRESH_MS = 2000;
const MAX_WATCHERS = 8;
/** The fleet's own default limit is 1 MiB. */
const MAX_FRAME_BYTES = 2 * 1024 * 1024;

const side = z.number().int().min(1).max(4096);
const frameSchema = z.object({
  peer_id: z.string(),
  t: z.number(),
  shape: z.tuple([side, side, z.literal([1, 3, 4]).optional()]),
  encoding: z.enum(['jpeg', 'raw']),
  data: z.string(),
});

interface Watch {
  key: string;
  end: () => void;
  askedAt: number;
  /** Read only when a screen asks, so that a fast camera costs no more than a slow one. */
  unread: { sample: Sample; heardAt: number } | null;
  latest: { frame: CameraFrame; t: number; takenAt: number } | null;
  detail: string;
}

export class Cameras {
  readonly #link: () => Pick<Link, 'watch'>;
  readonly #watches = new Map<string, Watch>();

  constructor(link: () => Pick<Link, 'watch'>) {
    this.#link = link;
  }

  look(watcher: string, peer: Peer, camera: string, now = performance.now()): CameraView {
    if (!cameraNames(peer).includes(camera)) throw new Refusal(`${peer.id} announces no such camera.`);
    const key = cameraKey(peer.id, camera);
    const known = this.#watches.get(watcher);
    const watch = known?.key === key ? known : this.#begin(watcher, key);
    watch.askedAt = now;
    this.#read(watch, peer, now);
    const freshForMs = watch.latest && peer.isLive ? FRESH_MS - (now - watch.latest.takenAt) : 0;
    if (watch.latest && freshForMs > 0) return { frame: watch.latest.frame, freshForMs, detail: '' };
    return { frame: null, freshForMs: 0, detail: watch.detail };
  }

  leave(watcher: string): void {
    this.#watches.get(watcher)?.end();
    this.#watches.delete(watcher);
  }

  step(now: number): void {
    for (const [watcher, { askedAt }] of this.#watches) if (now - askedAt > LEASE_MS) this.leave(watcher);
  }

  #begin(watcher: string, key: string): Watch {
    this.leave(watcher);
    if (this.#watches.size >= MAX_WATCHERS) throw new Refusal(`At most ${MAX_WATCHERS} cameras are shown at once.`);
    const watch: Watch = {
      key,
      end: this.#link().watch(
        key,
        MAX_FRAME_BYTES,
        (sample) => (watch.unread = { sample, heardAt: performance.now() }),
      ),
      askedAt: 0,
      unread: null,
      latest: null,
      detail: 'No picture yet. A peer sends none unless STRANDS_MESH_CAMERA_HZ is set.',
    };
    this.#watches.set(watcher, watch);
    return watch;
  }

  #read(watch: Watch, peer: Peer, now: number): void {
    if (!watch.unread) return;
    const { sample, heardAt } = watch.unread;
    watch.unread = null;
    const body = sample.payload && frameSchema.safeParse(jsonOrUndefined(sample.payload.toString())).data;
    if (body?.peer_id !== peer.id || !fitsItsShape(body)) {
      watch.detail = sample.payload
        ? 'Its pictures cannot be read.'
        : 'Its pictures are over 2 MiB, which is too large.';
      return;
    }
    const { t, shape, encoding, data: base64 } = body;
    // Its age by the peer's own clock, so that a frame that was held up or sent again is not taken for new.
    const ageMs = Date.now() + ((peer.clockSkewS ?? 0) - t) * 1000;
    watch.detail = `No picture from the last ${FRESH_MS / 1000} s.`;
    if (ageMs < -FRESH_MS || t === watch.latest?.t) return;
    const frame = { height: shape[0], width: shape[1], encoding, base64 };
    watch.latest = { frame, t, takenAt: Math.min(heardAt, now - ageMs) };
  }
}

/** A few bytes of JPEG can claim gigabytes of pixels, which the screen that holds the stop control would decode. */
function fitsItsShape({ encoding, data, shape: [height, width, channels = 1] }: z.infer<typeof frameSchema>): boolean {
  const bytes = Buffer.from(data, 'base64');
  if (encoding === 'raw') return bytes.length === height * width * channels;
  if (bytes[0] !== 0xff || bytes[1] !== 0xd8) return false;
  for (let at = 2; at + 9 <= bytes.length && bytes[at] === 0xff; at += 2 + bytes.readUInt16BE(at + 2)) {
    const marker = bytes.readUInt8(at + 1);
    if (marker >= 0xc0 && marker <= 0xc2)
      return bytes.readUInt16BE(at + 5) === height && bytes.readUInt16BE(at + 7) === width;
    const isTableOrNote = [0xc4, 0xdb, 0xdd].includes(marker) || (marker >= 0xe0 && marker <= 0xef) || marker === 0xfe;
    if (!isTableOrNote) return false;
  }
  return false;
}
