import type { GlobalShortcut } from 'electron';
import { HOTKEY_TEST_S, type Hotkey, type HotkeyState } from '../../shared/desktop.ts';

/**
 * Keys that are held down repeat: once after a pause, and then faster than a hand can. That is still the one press,
 * but not for long.
 */
const HELD = { pauseMs: 800, gapMs: 120, mostMs: 3000 };
/** The stop of a moment ago is still being sent, so a repeating key adds nothing but entries to the history. */
const SAME_STOP_MS = 500;

/** The key combination that stops the fleet from any program. */
export class StopHotkey {
  state: HotkeyState = 'off';
  readonly #shortcuts: Pick<GlobalShortcut, 'register' | 'unregisterAll'>;
  readonly #stop: () => void;
  readonly #onChange: () => void;
  #testTimer: NodeJS.Timeout | undefined;
  #testPress = { firstAt: -Infinity, lastAt: -Infinity };
  #stoppedAt = -Infinity;

  constructor(shortcuts: Pick<GlobalShortcut, 'register' | 'unregisterAll'>, stop: () => void, onChange: () => void) {
    this.#shortcuts = shortcuts;
    this.#stop = stop;
    this.#onChange = onChange;
  }

  use(keys: Hotkey | null): void {
    this.#shortcuts.unregisterAll();
    if (keys === null) this.#become('off');
    else this.#become(this.#shortcuts.register(keys, () => this.#onPress()) ? 'untested' : 'unavailable');
  }

  /** The next press, if it comes soon, stops nothing. */
  test(): void {
    if (this.state !== 'untested' && this.state !== 'armed') return;
    this.#become('testing');
    this.#testTimer = setTimeout(() => this.endTest(), HOTKEY_TEST_S * 1000);
  }

  /** Once the operator is elsewhere, nothing would tell them that their press had stopped nothing. */
  endTest(): void {
    if (this.state === 'testing') this.#become('untested');
  }

  #onPress(): void {
    const now = performance.now();
    const { firstAt, lastAt } = this.#testPress;
    const stillHeld = now - lastAt < (lastAt === firstAt ? HELD.pauseMs : HELD.gapMs) && now - firstAt < HELD.mostMs;
    if (this.state === 'testing') this.#testPress = { firstAt: now, lastAt: now };
    else if (stillHeld) this.#testPress.lastAt = now;
    else if (now - this.#stoppedAt >= SAME_STOP_MS) {
      this.#stoppedAt = now;
      this.#stop();
    }
    if (this.state !== 'armed') this.#become('armed');
  }

  #become(state: HotkeyState): void {
    clearTimeout(this.#testTimer);
    this.state = state;
    this.#onChange();
  }
}
