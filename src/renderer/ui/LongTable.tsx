import { useState, type ReactNode } from 'react';
import { formatNumber } from './format.ts';
import { Table } from './layout.tsx';

/** Drawing a thousand rows at once would hold the page, and so the stop control, for seconds. */
const ROWS_AT_A_TIME = 50;

interface Props<Item> {
  title: string;
  columns: string[];
  /** Those that need a look come first. */
  items: readonly Item[];
  row: (item: Item) => ReactNode;
}

export function LongTable<Item>({ title, columns, items, row }: Props<Item>): ReactNode {
  const [shown, setShown] = useState(ROWS_AT_A_TIME);
  return (
    <>
      <Table title={title} columns={columns}>
        {items.slice(0, shown).map(row)}
      </Table>
      {items.length > shown && (
        <div className="row">
          <button
            type="button"
            className="button"
            onClick={() => {
              setShown(shown + ROWS_AT_A_TIME);
            }}
          >
            Show more
          </button>
          <span className="muted">
            {formatNumber(shown)} of {formatNumber(items.length)} shown, exceptions first
          </span>
        </div>
      )}
    </>
  );
}
