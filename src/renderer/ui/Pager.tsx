import type { ReactNode } from 'react';

interface Props<Cursor> {
  /** Where each page after the first began, up to the one on show. */
  cursors: Cursor[];
  next: Cursor | null | undefined;
  words: [back: string, on: string];
  onChange: (cursors: Cursor[]) => void;
}

export function Pager<Cursor>({ cursors, next = null, words: [back, on], onChange }: Props<Cursor>): ReactNode {
  if (cursors.length === 0 && next === null) return null;
  return (
    <div className="row pager">
      {cursors.length > 0 && (
        <button type="button" className="button small" onClick={() => onChange(cursors.slice(0, -1))}>
          {back}
        </button>
      )}
      {next !== null && (
        <button type="button" className="button small" onClick={() => onChange([...cursors, next])}>
          {on}
        </button>
      )}
    </div>
  );
}
