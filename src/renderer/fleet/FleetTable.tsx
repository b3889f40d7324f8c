import { defaultRangeExtractor, useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDown, ArrowUp } from 'lucide-react';
import { useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { indexAfterKey } from '../ui/list-keys.ts';
import { useSteadyOrder } from '../ui/steady-order.ts';
import { COLUMNS } from './columns.tsx';
import { PeerLine, ROW_HEIGHT } from './PeerLine.tsx';
import type { Column, FleetQuery } from './query.ts';

interface HeaderProps {
  query: FleetQuery;
  onSort: (column: Column) => void;
}

function Header({ query, onSort }: HeaderProps): ReactNode {
  const [direction, Arrow] = query.descending
    ? (['descending', ArrowDown] as const)
    : (['ascending', ArrowUp] as const);
  return (
    <div role="row" className="peer-row peer-header" aria-rowindex={1}>
      {[{ id: 'peer', title: 'Peer' } as const, ...COLUMNS].map(({ id, title }) => (
        <div
          key={id}
          role="columnheader"
          className={`col-${id}`}
          aria-sort={id === query.sortBy ? direction : undefined}
        >
          <button
            type="button"
            onClick={() => {
              onSort(id);
            }}
          >
            {title}
            {id === query.sortBy && <Arrow />}
          </button>
        </div>
      ))}
      <div role="columnheader" className="col-actions">
        Stop, no lockout
      </div>
    </div>
  );
}

interface Props extends HeaderProps {
  peers: readonly string[];
  selected: string | null;
  onSelect: (id: string) => void;
  /** Shown when there are no rows. */
  children: ReactNode;
}

export function FleetTable({ peers, query, selected, onSort, onSelect, children }: Props): ReactNode {
  const { ids, pointerProps } = useSteadyOrder(peers, query);
  const scroller = useRef<HTMLDivElement>(null);
  const [focused, setFocused] = useState('');
  const activeIndex = Math.max(0, ids.indexOf(focused));
  const virtualizer = useVirtualizer({
    count: ids.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 4,
    // The active row stays in the page when scrolled away, or the keyboard would lose its place.
    rangeExtractor: (range) => [...new Set([...defaultRangeExtractor(range), activeIndex])].sort((a, b) => a - b),
  });

  function moveFocus(event: KeyboardEvent): void {
    const index = indexAfterKey(event, activeIndex, ids.length);
    if (index === null) return;
    flushSync(() => {
      setFocused(ids[index] ?? '');
    });
    scroller.current?.querySelector<HTMLElement>('.col-peer [tabindex="0"]')?.focus();
  }

  return (
    <div ref={scroller} className="scroller fleet-table">
      <div role="table" aria-label="Peers" aria-rowcount={ids.length + 1}>
        <Header query={query} onSort={onSort} />
        {ids.length > 0 && (
          <div role="rowgroup" style={{ height: ids.length * ROW_HEIGHT }} onKeyDown={moveFocus} {...pointerProps}>
            {virtualizer.getVirtualIndexes().map((index) => {
              const id = ids[index];
              return (
                id !== undefined && (
                  <PeerLine
                    key={id}
                    id={id}
                    index={index}
                    active={index === activeIndex}
                    selected={id === selected}
                    onSelect={onSelect}
                    onFocus={setFocused}
                  />
                )
              );
            })}
          </div>
        )}
      </div>
      {ids.length === 0 && children}
    </div>
  );
}
