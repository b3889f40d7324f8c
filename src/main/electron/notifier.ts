import type { Notice } from './notices.ts';

export type Topic = 'stop' | 'alarm' | 'window' | 'hotkey';
export type TakeBack = () => Promise<void> | void;

interface Slot {
  wanted: Notice | null;
  shown: Notice | null;
  takeBack: TakeBack | null;
  busy: boolean;
}

/** Keeps at most one notification on each topic: the latest. However slow the desktop is, nothing queues up. */
export class Notifier {
  readonly #post: (notice: Notice) => Promise<TakeBack> | TakeBack;
  readonly #onFailure: (error: unknown) => void;
  readonly #slots = new Map<Topic, Slot>();

  constructor(post: (notice: Notice) => Promise<TakeBack> | TakeBack, onFailure: (error: unknown) => void) {
    this.#post = post;
    this.#onFailure = onFailure;
  }

  /** Null takes the topic's notification back. */
  show(topic: Topic, notice: Notice | null): void {
    const slot = this.#slots.get(topic) ?? { wanted: null, shown: null, takeBack: null, busy: false };
    this.#slots.set(topic, slot);
    slot.wanted = notice;
    if (!slot.busy) void this.#catchUp(slot);
  }

  async #catchUp(slot: Slot): Promise<void> {
    slot.busy = true;
    while (slot.shown !== slot.wanted) {
      const { takeBack, wanted } = slot;
      slot.takeBack = null;
      slot.shown = takeBack ? null : wanted;
      try {
        if (takeBack) await takeBack();
        else if (wanted) slot.takeBack = await this.#post(wanted);
      } catch (error) {
        this.#onFailure(error);
      }
    }
    slot.busy = false;
  }
}
