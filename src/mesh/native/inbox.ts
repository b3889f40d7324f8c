import { MAX_PAYLOAD_BYTES, type Sample } from '../link.ts';
import { CLOSURE, opaque, readString, Z_OK, zidText, type ZenohC } from './zenoh-c.ts';

/**
 * A Zenoh channel that several subscriptions feed. A full lossless channel stalls the whole link, stops included, so
 * telemetry goes through one that drops its oldest samples instead.
 */
export class Inbox {
  readonly #zenoh: ZenohC;
  readonly #lossless: boolean;
  readonly #capacity: number;
  readonly #maxBytes: number;
  readonly #sender = opaque(CLOSURE.size);
  readonly #receiver = opaque();
  readonly #sample = opaque();
  readonly #scratch = opaque();
  readonly #copied: Sample[] = [];

  constructor(zenoh: ZenohC, lossless: boolean, capacity: number, maxBytes = MAX_PAYLOAD_BYTES) {
    this.#zenoh = zenoh;
    this.#lossless = lossless;
    this.#capacity = capacity;
    this.#maxBytes = maxBytes;
    (lossless ? zenoh.fifoNew : zenoh.ringNew)(this.#sender, this.#receiver, capacity);
  }

  /** A copy of the sending end without its destructor: a subscription consumes one, and the inbox stays the owner. */
  lendSender(): Buffer {
    const lent = opaque(CLOSURE.size);
    this.#sender.copy(lent, 0, 0, CLOSURE.drop);
    return lent;
  }

  take(): Sample | null {
    return this.#copied.shift() ?? this.#receive();
  }

  /** A sample that waits in Zenoh holds on to the whole 64 KiB buffer that it came in, and a copy does not. */
  copyAhead(most: number): void {
    for (let left = Math.min(most, this.#capacity - this.#copied.length); left > 0; left--) {
      const sample = this.#receive();
      if (!sample) return;
      this.#copied.push(sample);
    }
  }

  /** Holds one of libuv's four threads until a sample comes. Do not call `take` meanwhile. */
  next(onSample: (sample: Sample | null) => void): void {
    this.#zenoh.fifoReceive.async(this.#receiver, this.#sample, (error, status) => {
      onSample(!error && status === Z_OK ? this.#consume() : null);
    });
  }

  /** Throws away what a lossless inbox holds. Safe while `next` is waiting. */
  discard(): void {
    const sample = opaque();
    for (let left = this.#capacity; left > 0 && this.#zenoh.fifoTryReceive(this.#receiver, sample) === Z_OK; left--) {
      this.#zenoh.sampleDrop(sample);
    }
  }

  /** Unblocks any Zenoh thread that is waiting for room. */
  closeReceiver(): void {
    (this.#lossless ? this.#zenoh.fifoDrop : this.#zenoh.ringDrop)(this.#receiver);
  }

  /** Only once no subscription can still be using a lent copy. */
  closeSender(): void {
    this.#zenoh.closureDrop(this.#sender);
  }

  #receive(): Sample | null {
    const receive = this.#lossless ? this.#zenoh.fifoTryReceive : this.#zenoh.ringTryReceive;
    return receive(this.#receiver, this.#sample) === Z_OK ? this.#consume() : null;
  }

  #consume(): Sample {
    const zenoh = this.#zenoh;
    zenoh.keyAsString(zenoh.sampleKey(this.#sample), this.#scratch);
    const key = readString(zenoh, this.#scratch);
    const source = zenoh.sampleSourceInfo(this.#sample);
    const wireId = source ? zidText(zenoh.entityZid(zenoh.sourceInfoId(source).words).id) : null;
    const payload = this.#copyPayload(zenoh.samplePayload(this.#sample));
    zenoh.sampleDrop(this.#sample);
    return { key, payload, wireId };
  }

  #copyPayload(bytes: bigint | null): Buffer | null {
    const zenoh = this.#zenoh;
    const length = zenoh.bytesLength(bytes);
    if (length > this.#maxBytes) return null;
    // Electron forbids buffers over foreign memory, so the bytes are copied out.
    const payload = Buffer.allocUnsafe(length);
    if (length > 0) {
      zenoh.bytesToSlice(bytes, this.#scratch);
      zenoh.copyOut(payload, zenoh.sliceData(this.#scratch), length);
      zenoh.sliceDrop(this.#scratch);
    }
    return payload;
  }
}
