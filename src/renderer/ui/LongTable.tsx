import type { ReactNode } from 'react';
import { Table } from './layout.tsx';
import { Some } from './Some.tsx';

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
  return (
    <Some items={items} step={ROWS_AT_A_TIME}>
      {(shown) => (
        <Table title={title} columns={columns}>
          {shown.map(row)}
        </Table>
      )}
    </Some>
  );
}
