import { useEffect, useMemo, useState, type PointerEvent } from 'react';

/** Everything in `held` where it was, even if it has gone, and then whatever is new. */
export function keepPlaces(held: readonly string[], current: readonly string[]): string[] {
  return [...new Set([...held, ...current])];
}

interface SteadyOrder {
  ids: readonly string[];
  /** For the element that holds the rows. */
  pointerProps: { onPointerOver: (event: PointerEvent) => void; onPointerLeave: () => void };
}

/**
 * Keeps rows in their places while the pointer is over them, so that a press lands on the row it was aimed at.
 * A change of `view` is the operator asking for another order, and takes effect at once.
 */
export function useSteadyOrder(current: readonly string[], view: unknown = null): SteadyOrder {
  const [held, setHeld] = useState<{ view: unknown; ids: readonly string[]; area: Element } | null>(null);
  const heldIds = held !== null && held.view === view ? held.ids : null;
  const ids = useMemo(() => (heldIds ? keepPlaces(heldIds, current) : current), [heldIds, current]);
  if (held && heldIds && ids.length > heldIds.length) setHeld({ ...held, ids });
  const area = held?.area;
  // No leaving is reported when what was under the pointer has been removed, as a pressed button often is.
  useEffect(() => {
    if (!area) return;
    const listening = new AbortController();
    const release = (event: Event): void => {
      if (!event.composedPath().includes(area)) setHeld(null);
    };
    document.addEventListener('pointerover', release, { signal: listening.signal });
    return () => listening.abort();
  }, [area]);
  return {
    ids,
    pointerProps: {
      onPointerOver({ currentTarget }) {
        if (!heldIds) setHeld({ view, ids, area: currentTarget });
      },
      onPointerLeave() {
        setHeld(null);
      },
    },
  };
}
