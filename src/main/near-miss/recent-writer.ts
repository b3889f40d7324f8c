/** Feeds the 15-minute buffer while a console is open. It runs on its own timer, so a stop never waits for it. */
import { Refusal } from '../../shared/refusal.ts';
import type { Recorder } from '../audit/recorder.ts';
import { asRefusal } from '../audit/thread.ts';
import { recordUncaptured, type Capture } from '../incidents/capture.ts';
import { DEPTH_MS } from '../incidents/fleet-memory.ts';
import type { RecentFleet } from './recent.ts';

const TICK_MS = 250;
const PIECE_MS = 20_000;
/** Less than around a stop, because this is written all day. 50 six-jointed peers still keep every reading at 10 Hz. */
const READINGS_PER_SECOND = 3500;

interface Parts {
  recent: RecentFleet;
  capture: Pick<Capture, 'pack'>;
  history: Pick<Recorder, 'record'>;
  fault(error: unknown): void;
}

export class RecentWriter {
  readonly #parts: Parts;
  readonly #timer = setInterval(() => this.#tick(), TICK_MS).unref();
  #writtenTo = Date.now();
  #request: number;
  #writing: Promise<void> | undefined;
  #failing = false;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#request = parts.recent.request;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#writing;
    await this.#write();
  }

  #tick(): void {
    if (this.#writing) return;
    const { request } = this.#parts.recent;
    if (request === this.#request && Math.abs(Date.now() - this.#writtenTo) < PIECE_MS) return;
    this.#request = request;
    this.#writing = this.#write().then(() => (this.#writing = undefined));
  }

  async #write(): Promise<void> {
    const { recent, capture, history } = this.#parts;
    const to = Date.now();
    const span = { from: Math.max(this.#writtenTo, to - DEPTH_MS), to };
    this.#writtenTo = to;
    if (span.from >= to) return;
    try {
      await recent.add(span, await capture.pack(span, READINGS_PER_SECOND));
      this.#failing = false;
    } catch (error) {
      const refusal = asRefusal(error);
      if (!(refusal instanceof Refusal)) this.#parts.fault(error);
      else if (!this.#failing) recordUncaptured(history, undefined, `the 15-minute buffer failed. ${refusal.message}`);
      this.#failing = true;
    }
  }
}
