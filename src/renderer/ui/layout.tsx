import { X, type LucideIcon } from 'lucide-react';
import { useId, type ReactNode } from 'react';
import { asText } from './Text.tsx';

interface Titled {
  title: string;
  children?: ReactNode;
}

/** A screen's title and its controls, on one line of fixed height. */
export function Toolbar({ title, children }: Titled): ReactNode {
  return (
    <div className="toolbar">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

/** A part that scrolls, from the keyboard too. */
export function Scroller({ title, className = '', children }: Titled & { className?: string }): ReactNode {
  return (
    <div className={`scroller ${className}`} role="group" aria-label={title} tabIndex={0}>
      {children}
    </div>
  );
}

export function Card({ title, children }: Titled): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <h2 id={id}>{title}</h2>
      {children}
    </section>
  );
}

export function Empty({ icon: Icon, title, children }: Titled & { icon: LucideIcon }): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** Sits beside a screen. There are no dialogs, because one could cover the stop control or make it inert. */
export function Pane({ title, onClose, children }: Titled & { onClose: () => void }): ReactNode {
  return (
    <section
      className="pane"
      aria-label={title}
      onKeyDown={(event) => {
        if (event.key === 'Escape') onClose();
      }}
    >
      <div className="toolbar">
        <h2 className="line">{title}</h2>
        <button type="button" className="button plain push" aria-label={`Close ${title}`} onClick={onClose}>
          <X />
        </button>
      </div>
      <Scroller title={`${title}, contents`} className="stack padded">
        {children}
      </Scroller>
    </section>
  );
}

export function Facts({ facts }: { facts: { label: string; value: ReactNode }[] }): ReactNode {
  return (
    <dl className="facts">
      {facts.map(({ label, value }, index) => (
        <div key={index}>
          <dt>{label}</dt>
          <dd>{asText(value)}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Table({ title, columns, children }: Titled & { columns: string[] }): ReactNode {
  return (
    <table className="table" aria-label={title}>
      <thead>
        <tr>
          {columns.map((column, index) => (
            <th key={index} scope="col">
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}
