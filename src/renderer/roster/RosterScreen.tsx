import { ArrowLeft } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import type { Reply } from '../../shared/contract.ts';
import { groupKey, importText, MAX_ROSTER_FILE_BYTES, type RosterLine } from '../../shared/roster.ts';
import { bridge } from '../bridge.ts';
import { save, toBase64, valueOf } from '../history/transfer.ts';
import { useAction, useQuery } from '../state/actions.ts';
import { SearchBox } from '../ui/forms.tsx';
import { Card, Scroller, Toolbar } from '../ui/layout.tsx';
import { LongTable } from '../ui/LongTable.tsx';
import { Failure, Notice } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { EntryPane } from './EntryPane.tsx';
import { SERVICE } from './hold-looks.ts';
import { HoldForm, HoldLine } from './Holds.tsx';
import './roster.css';

const POLL_MS = 1000;
const PRESENCE = { live: 'Live', silent: 'Silent', 'never-heard': 'Never heard' };

const isMissing = ({ counted, presence }: RosterLine): number => Number(counted && presence !== 'live');

async function importFile(file: File): Promise<Reply<string>> {
  if (file.size > MAX_ROSTER_FILE_BYTES) return { ok: false, error: 'The file is over 750 kB. Import it in parts.' };
  return { ok: true, value: importText(await valueOf(bridge.importRoster({ base64: await toBase64(file) }))) };
}

async function exportFile(): Promise<Reply<string>> {
  const path = await save(new Blob([await valueOf(bridge.exportRoster())]), 'roster.csv', 'text/csv');
  return { ok: true, value: `Saved ${path}.` };
}

export function RosterScreen({ onBack }: { onBack: () => void }): ReactNode {
  const { value, error, refresh } = useQuery(bridge.listRoster, POLL_MS);
  const { reply, pending, run } = useAction<string>();
  const [search, setSearch] = useState('');
  const [editing, setEditing] = useState<RosterLine | 'new' | null>(null);
  const picker = useRef<HTMLInputElement>(null);
  const { lines = [], holds = [] } = value ?? {};
  const shown = lines.filter(({ id, label, location, groups }) =>
    [id, label, location, ...groups].join(' ').toLowerCase().includes(search.trim().toLowerCase()),
  );
  const groups = new Map(shown.flatMap((line) => line.groups).map((group) => [groupKey(group), group]));

  function closePane(): void {
    setEditing(null);
    refresh();
  }

  return (
    <>
      <div className="screen">
        <Toolbar title="Roster">
          <button type="button" className="button" onClick={onBack}>
            <ArrowLeft />
            Back
          </button>
          <SearchBox label="Search the roster" value={search} onChange={setSearch} />
          <button type="button" className="button push" onClick={() => setEditing('new')}>
            Add a peer
          </button>
          <button type="button" className="button" disabled={pending} onClick={() => picker.current?.click()}>
            Import CSV
          </button>
          <button type="button" className="button" disabled={pending} onClick={() => run(exportFile)}>
            Export CSV
          </button>
          <input
            ref={picker}
            type="file"
            accept=".csv,.tsv,.txt"
            hidden
            onChange={({ target }) => {
              const file = target.files?.[0];
              if (file) run(() => importFile(file).finally(() => (target.value = '')), refresh);
            }}
          />
        </Toolbar>
        <Scroller title="The roster" className="stack padded">
          <Failure error={reply?.ok === false ? reply.error : error} />
          {reply?.ok && <Notice>{reply.value}</Notice>}
          {holds.length > 0 && (
            <Card title="Holds">
              <p className="muted">The fleet list shows whether each held peer is at rest.</p>
              {holds.map((hold) => (
                <HoldLine key={hold.id} hold={hold} />
              ))}
            </Card>
          )}
          <Card title="Peers">
            <LongTable
              title="Roster"
              columns={['Peer', 'Label', 'Location', 'Groups', 'Service', 'Heard', 'Counted in a stop']}
              items={shown.toSorted((left, right) => isMissing(right) - isMissing(left))}
              row={(line) => (
                <tr key={line.id}>
                  <th scope="row">
                    <button type="button" className="link" onClick={() => setEditing(line)}>
                      {line.id}
                    </button>
                  </th>
                  {[line.label, line.location, line.groups.join(', ')].map((text, column) => (
                    <td key={column}>
                      <Text>{text}</Text>
                    </td>
                  ))}
                  <td>{SERVICE[line.service]}</td>
                  <td>{PRESENCE[line.presence]}</td>
                  <td>{line.counted ? 'Yes' : 'No'}</td>
                </tr>
              )}
            />
          </Card>
          {groups.size > 0 && (
            <Card title="Groups">
              <div className="roster-groups">
                {[...groups.values()].slice(0, 100).map((name) => (
                  <HoldForm key={name} target={{ kind: 'group', name }} />
                ))}
              </div>
            </Card>
          )}
        </Scroller>
      </div>
      {editing !== null && (
        <EntryPane
          key={editing === 'new' ? '' : editing.id}
          line={editing === 'new' ? null : editing}
          onClose={closePane}
        />
      )}
    </>
  );
}
