import { ClipboardList, ListFilter, LockKeyhole } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { countOf } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { RosterScreen } from '../roster/RosterScreen.tsx';
import { perform } from '../state/failures.ts';
import { useIsLiveStore, useView } from '../state/hooks.ts';
import { formatNumber } from '../ui/format.ts';
import { SearchBox } from '../ui/forms.tsx';
import { Toolbar } from '../ui/layout.tsx';
import { NoFleet, NoMatch, NoPeers } from './empty-states.tsx';
import { FleetTable } from './FleetTable.tsx';
import { PeerPane } from './PeerPane.tsx';
import { isException, selectPeers, type FleetQuery } from './query.ts';

const EVERY_PEER: FleetQuery = { text: '', exceptionsOnly: false, sortBy: 'peer', descending: false };

/** Shows the store in `StoreContext`. For any but the live one, its actions are disabled. */
export function FleetScreen(): ReactNode {
  const rows = useView((store) => store.rows);
  const unconfigured = useView((store) => store.summary?.mode === 'unconfigured');
  const live = useIsLiveStore();
  const [query, setQuery] = useState(EVERY_PEER);
  const [selected, setSelected] = useState<string | null>(null);
  const [inRoster, setInRoster] = useState(false);
  const peers = useMemo(() => selectPeers(rows, query), [rows, query]);
  const exceptions = useMemo(() => rows.filter(isException).length, [rows]);
  if (unconfigured) return <NoFleet />;
  if (inRoster) return <RosterScreen onBack={() => setInRoster(false)} />;

  function change(changes: Partial<FleetQuery>): void {
    setQuery({ ...query, ...changes });
  }

  function closePane(): void {
    document.querySelector<HTMLElement>('.col-peer [aria-expanded="true"]')?.focus();
    setSelected(null);
  }

  return (
    <>
      <div className="screen fleet">
        <Toolbar title="Fleet">
          <SearchBox
            label="Search peers"
            value={query.text}
            onChange={(text) => {
              change({ text });
            }}
          />
          <button
            type="button"
            className="button"
            aria-pressed={query.exceptionsOnly}
            onClick={() => {
              change({ exceptionsOnly: !query.exceptionsOnly });
            }}
          >
            <ListFilter />
            Exceptions <span className="count">{formatNumber(exceptions)}</span>
          </button>
          <span className="muted line peer-count">
            {peers.length < rows.length && `${formatNumber(peers.length)} of `}
            {countOf(rows.length, 'peer')}
          </span>
          <button
            type="button"
            className="button push"
            title="Asks every peer whether it is locked. Stops nothing."
            disabled={!live}
            onClick={perform('Lockouts were not checked', () => bridge.probeLockouts())}
          >
            <LockKeyhole />
            Check lockouts
          </button>
          {live && (
            <button
              type="button"
              className="button"
              title="Expected peers, groups and holds"
              onClick={() => setInRoster(true)}
            >
              <ClipboardList /> Roster
            </button>
          )}
        </Toolbar>
        <FleetTable
          peers={peers}
          query={query}
          selected={selected}
          onSelect={setSelected}
          onSort={(sortBy) => {
            change({ sortBy, descending: sortBy === query.sortBy && !query.descending });
          }}
        >
          {rows.length === 0 ? (
            <NoPeers />
          ) : (
            <NoMatch
              searching={query.text.trim() !== ''}
              onShowAll={() => {
                change({ text: '', exceptionsOnly: false });
              }}
            />
          )}
        </FleetTable>
      </div>
      {selected !== null && <PeerPane key={selected} id={selected} onClose={closePane} />}
    </>
  );
}
