import { useState, type ReactNode } from 'react';
import { formatNumber } from './format.ts';

interface Props<Item> {
  items: readonly Item[];
  step: number;
  children: (shown: Item[]) => ReactNode;
}

/** The first of a list that may run to thousands, and a way to see more. */
export function Some<Item>({ items, step, children }: Props<Item>): ReactNode {
  const [count, setCount] = useState(step);
  return (
    <>
      {children(items.slice(0, count))}
      {items.length > count && (
        <div>
          <button type="button" className="button small" onClick={() => setCount(count + step)}>
            Show more ({formatNumber(items.length - count)} left)
          </button>
        </div>
      )}
    </>
  );
}
