import { Square } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { plainText } from '../../shared/plain-text.ts';
import { holdOf, isUrgent, SERVICE } from '../roster/hold-looks.ts';
import { useIsLiveStore, useRow } from '../state/hooks.ts';
import { Line } from '../ui/Text.tsx';
import { COLUMNS } from './columns.tsx';
import { NOT_A_LOCKOUT, retirePeer, RETIRING, stopPeer } from './peer-actions.ts';

export const ROW_HEIGHT = 37;

interface Props {
  id: string;
  index: number;
  /** The one row whose buttons the Tab key visits; the arrow keys reach the others. */
  active: boolean;
  selected: boolean;
  onSelect: (id: string) => void;
  onFocus: (id: string) => void;
}

export const PeerLine = memo(function PeerLine({ id, index, active, selected, onSelect, onFocus }: Props): ReactNode {
  const row = useRow(id);
  const actionProps = { type: 'button', tabIndex: active ? 0 : -1, disabled: !useIsLiveStore() } as const;
  const name = plainText(id);
  const { service = 'in-service', label = '' } = row?.entry ?? {};
  const caption = service === 'in-service' ? label : SERVICE[service];
  return (
    <div
      role="row"
      className="peer-row"
      aria-rowindex={index + 2}
      data-liveness={row?.liveness}
      data-selected={selected}
      data-urgent={row && (row.stop?.useHardwareStop === true || isUrgent(holdOf(row)))}
      style={{ top: index * ROW_HEIGHT, height: ROW_HEIGHT }}
      onFocus={() => {
        onFocus(id);
      }}
      onClick={(event) => {
        if (!(event.target as Element).closest('.col-actions')) onSelect(id);
      }}
    >
      <div role="rowheader" className="col-peer">
        <button type="button" tabIndex={actionProps.tabIndex} aria-expanded={selected}>
          <Line>{id}</Line>
          {caption !== '' && <Line className="sub">{caption}</Line>}
        </button>
      </div>
      {row ? (
        <>
          {COLUMNS.map((column) => (
            <div key={column.id} role="cell" className={`col-${column.id}`}>
              {column.cell(row)}
            </div>
          ))}
          <div role="cell" className="col-actions">
            {row.liveness === 'lost' && (
              <button
                {...actionProps}
                className="link"
                aria-label={`Retire ${name}`}
                title={RETIRING}
                onClick={retirePeer(id)}
              >
                Retire
              </button>
            )}
            <button
              {...actionProps}
              className="button small"
              aria-label={`Stop ${name} only, not a lockout`}
              title={NOT_A_LOCKOUT}
              onClick={stopPeer(id)}
            >
              <Square />
              Stop
            </button>
          </div>
        </>
      ) : (
        <div role="cell" className="col-gone muted">
          No longer in the fleet
        </div>
      )}
    </div>
  );
});
