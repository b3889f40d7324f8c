import { useMemo, useState } from 'react';

/** Everything in `held` where it was, even if it has gone, and then whatever is new. */
export function keepPlaces(held: readonly string[], current: readonly string[]): string[] {
  return [...new Set([...held, ...current])];
}

interface SteadyOrder {
  ids: readonly string[];
  /** For the element that holds the rows. */
  pointerProps: { onPointerOver: () => void; onPointerLeave: () => void };
}

/**
 * Keeps rows in their places while the pointer is over them, so that a press lands on the row it was aimed at.
 * A change of `view` is the operator asking for another order, and takes effect at once.
 */
export function useSteadyOrder(current: readonly string[], view: unknown = null): SteadyOrder {
  const [held, setHeld] = useState<{ view: unknown; ids: readonly string[] } | null>(null);
  const heldIds = held !== null && held.view === view ? held.ids : null;
  const ids = useMemo(() => (heldIds ? keepPlaces(heldIds, current) : current), [heldIds, current]);
  if (heldIds && ids.length > heldIds.length) setHeld({ view, ids });
  return {
    ids,
    pointerProps: {
      onPointerOver() {
        if (!heldIds) setHeld({ view, ids });
      },
      onPointerLeave() {
        setHeld(null);
      },
    },
  };
}
