import { X } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { SEVERITIES, type HistoryFilter } from '../../shared/history.ts';
import { plainText } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { useQuery } from '../state/actions.ts';
import { changeFilter, historyFilter, isFiltered, NO_FILTER } from './browsing.ts';

const FACETS_MS = 5000;
const SEVERITY_CHOICES = [...SEVERITIES, 'warning or critical'];

interface PickProps {
  label: string;
  value: string | undefined;
  choices: string[];
  onPick: (value: string | undefined) => void;
}

function Pick({ label, value = '', choices, onPick }: PickProps): ReactNode {
  return (
    <label className="pick" data-set={value !== ''}>
      {label}
      <select aria-label={label} value={value} onChange={(event) => onPick(event.target.value || undefined)}>
        {[...new Set(['', ...choices, value])].map((choice) => (
          <option key={choice} value={choice}>
            {choice === '' ? 'Any' : plainText(choice)}
          </option>
        ))}
      </select>
    </label>
  );
}

export const Filters = memo(function Filters({ filter }: { filter: HistoryFilter }): ReactNode {
  const { peers = [], actors = [], kinds = [] } = useQuery(bridge.historyFacets, FACETS_MS).value ?? {};
  return (
    <>
      <Pick label="Peer" value={filter.peer} choices={peers} onPick={(peer) => changeFilter({ peer })} />
      <Pick label="Operator" value={filter.actor} choices={actors} onPick={(actor) => changeFilter({ actor })} />
      <Pick
        label="Kind"
        value={filter.kinds?.[0]}
        choices={kinds.flatMap((kind) => [kind.split('.')[0] ?? kind, kind])}
        onPick={(kind) => changeFilter({ kinds: kind === undefined ? undefined : [kind] })}
      />
      <Pick
        label="Severity"
        value={filter.severities?.join(' or ')}
        choices={SEVERITY_CHOICES}
        onPick={(choice) =>
          changeFilter({ severities: choice ? SEVERITIES.filter((level) => choice.includes(level)) : undefined })
        }
      />
      {filter.incident !== undefined && (
        <button type="button" className="button small primary" onClick={() => changeFilter({ incident: undefined })}>
          Incident {plainText(filter.incident.slice(0, 8))}
          <X aria-label="remove" />
        </button>
      )}
      {isFiltered(filter) && (
        <button type="button" className="link" onClick={() => historyFilter.set(NO_FILTER)}>
          Clear filters
        </button>
      )}
    </>
  );
});
