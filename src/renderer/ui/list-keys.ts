import type { KeyboardEvent } from 'react';

const KEY_STEPS: Partial<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

/** Where a key takes the focus in a list; null for a key that means nothing there. */
export function indexAfterKey(event: KeyboardEvent, index: number, count: number, steps = KEY_STEPS): number | null {
  const step = steps[event.key];
  if (step === undefined) return null;
  event.preventDefault();
  return Math.min(count - 1, Math.max(0, index + step));
}
