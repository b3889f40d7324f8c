import koffi from 'koffi';
import { Refusal } from '../../shared/refusal.ts';
import type { Lane } from '../link.ts';
import type { Inbox } from './inbox.ts';
import {
  CLOSURE,
  CONGESTION_DROP,
  LOCALITY,
  opaque,
  PRIORITY,
  PUT_OPTIONS,
  readString,
  Z_OK,
  zidText,
  type ZenohC,
} from './zenoh-c.ts';

type Locality = keyof typeof LOCALITY;

/** Left alone, Zenoh waits ten seconds for a frozen neighbour to see us off. */
const CLOSE_TIMEOUT_MS = 500;
/** Room for `z_owned_keyexpr_t`, of which a session may hold thousands. */
const KEY_BYTES = 128;

let seenNeighbours: string[] = [];
let collectNeighbour: bigint | undefined;

/** A libzenohc session: the C calls, with none of the policy. */
export class Session {
  readonly wireId: string;
  readonly #zenoh: ZenohC;
  readonly #owned: Buffer;
  readonly #loaned: bigint | null;
  readonly #entityId: Uint32Array;
  readonly #key = opaque();
  readonly #bytes = opaque();
  readonly #options = opaque();
  readonly #sourceInfo = opaque();
  readonly #declarations: Buffer[] = [];
  #keyText: Buffer | null = null;
  #sequence = 0;

  /** `config` must not wait for connections: this call is synchronous, because Zenoh's error text is per thread. */
  constructor(zenoh: ZenohC, config: object) {
    this.#zenoh = zenoh;
    this.#owned = opaque();
    const parsed = opaque(8192);
    if (zenoh.configFromString(parsed, JSON.stringify(config)) !== Z_OK) throw this.#failure('refused its settings');
    if (zenoh.open(this.#owned, parsed, null) !== Z_OK) throw this.#failure('could not open a session');
    this.#loaned = zenoh.sessionLoan(this.#owned);
    this.#entityId = zenoh.sessionId(this.#loaned).words;
    this.wireId = zidText(zenoh.ownZid(this.#loaned).id);
  }

  subscribe(key: string, inbox: Inbox, origin: Locality): void {
    const options = opaque();
    options.writeInt32LE(LOCALITY[origin]);
    if (this.#zenoh.subscribe(this.#loaned, this.#view(key), inbox.lendSender(), options) !== Z_OK) {
      throw this.#failure(`could not subscribe to ${key}`);
    }
  }

  /** Subscribes to other sessions' samples until the returned function is called, which must be before `close`. */
  subscribeForNow(key: string, inbox: Inbox): () => void {
    const [subscriber, options] = [opaque(), opaque()];
    options.writeInt32LE(LOCALITY.remote);
    if (this.#zenoh.subscriberNew(this.#loaned, subscriber, this.#view(key), inbox.lendSender(), options) !== Z_OK) {
      throw this.#failure(`could not subscribe to ${key}`);
    }
    return () => this.#zenoh.subscriberDrop(subscriber);
  }

  put(key: string, payload: string, destination: Locality, lane: Lane = 'urgent'): void {
    const zenoh = this.#zenoh;
    const view = this.#view(key);
    const bytes = Buffer.from(payload);
    zenoh.bytesFromBuffer(this.#bytes, bytes, bytes.length);
    this.#sequence = (this.#sequence + 1) >>> 0;
    this.#sourceInfo.set(new Uint8Array(zenoh.sourceInfoNew(this.#entityId, this.#sequence).words.buffer));
    const options = this.#options;
    zenoh.putOptionsDefault(options);
    // Blocking would let one frozen peer hold up the stop for all the others; repeats make up for a drop.
    options.writeInt32LE(CONGESTION_DROP, PUT_OPTIONS.congestion);
    options.writeInt32LE(PRIORITY[lane], PUT_OPTIONS.priority);
    options.writeUInt8(lane === 'urgent' ? 1 : 0, PUT_OPTIONS.express);
    options.writeInt32LE(LOCALITY[destination], PUT_OPTIONS.destination);
    options.writeBigUInt64LE(koffi.address(this.#sourceInfo), PUT_OPTIONS.sourceInfo);
    if (zenoh.put(this.#loaned, view, this.#bytes, options) !== Z_OK) throw this.#failure(`could not send on ${key}`);
  }

  /** Holds until `close`, which must wait for this. A key that Zenoh will not declare is still routed. */
  async declare(key: string): Promise<void> {
    const [text, view, declared] = [Buffer.from(`${key}\0`), opaque(), opaque(KEY_BYTES)];
    if (this.#zenoh.keyFromString(view, text) !== Z_OK) return;
    // The view points into the text, which the callback therefore holds.
    await new Promise((resolve) => this.#zenoh.keyDeclare.async(this.#loaned, declared, view, () => resolve(text)));
    this.#declarations.push(declared);
  }

  /** The ids of the peers and routers we are connected to. Zenoh does not list clients. */
  neighbours(kinds: readonly ('peersZid' | 'routersZid')[] = ['peersZid', 'routersZid']): string[] {
    const zenoh = this.#zenoh;
    collectNeighbour ??= koffi.register((id: bigint) => {
      const bytes = Buffer.allocUnsafe(16);
      zenoh.copyOut(bytes, id, bytes.length);
      seenNeighbours.push(zidText(bytes));
    }, zenoh.zidCallback);
    seenNeighbours = [];
    const closure = opaque(CLOSURE.size);
    for (const kind of kinds) {
      zenoh.zidClosure(closure, collectNeighbour, null, null);
      zenoh[kind](this.#loaned, closure);
    }
    return seenNeighbours;
  }

  close(): Promise<void> {
    const options = opaque();
    options.writeUInt32LE(CLOSE_TIMEOUT_MS);
    return new Promise((resolve) => {
      this.#zenoh.close.async(this.#loaned, options, () => {
        for (const declared of this.#declarations.splice(0)) this.#zenoh.keyDrop(declared);
        this.#zenoh.sessionDrop.async(this.#owned, () => resolve());
      });
    });
  }

  #view(key: string): Buffer {
    // The view points into this text, so it is held until the next call.
    this.#keyText = Buffer.from(`${key}\0`);
    if (this.#zenoh.keyFromString(this.#key, this.#keyText) !== Z_OK) throw new Error(`${key} is not a Zenoh key`);
    return this.#key;
  }

  #failure(what: string): Refusal {
    const view = opaque();
    this.#zenoh.lastError(view);
    const cause = readString(this.#zenoh, view).replace(/ at \S+\.rs:\d+\.?/g, '');
    return new Refusal(`Zenoh ${what}: ${cause}`);
  }
}
