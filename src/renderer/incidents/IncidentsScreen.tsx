import { Siren } from 'lucide-react';
import { useCallback, useState, type ReactNode } from 'react';
import type { Incident } from '../../shared/history-views.ts';
import { bridge } from '../bridge.ts';
import { formatSpan } from '../history/looks.ts';
import { useQuery } from '../state/actions.ts';
import { useSignal } from '../state/signal.ts';
import { formatExactTime } from '../ui/format.ts';
import { Empty, Scroller, Table, Toolbar } from '../ui/layout.tsx';
import { Failure } from '../ui/Notice.tsx';
import { Status } from '../ui/Status.tsx';
import { Text } from '../ui/Text.tsx';
import { IncidentPage } from './IncidentPage.tsx';
import { lookOf, OUTCOME } from './looks.ts';
import { openIncident, shownIncident } from './route.ts';

const PAGE_SIZE = 50;
const REFRESH_MS = 2000;

function IncidentLine({ incident }: { incident: Incident }): ReactNode {
  const { id, openedAt, openedBy, outcome, headline, releasedAt, resumedBy, resumeReason } = incident;
  return (
    <tr onClick={() => openIncident(id)}>
      <td className="whole">
        <button type="button" className="link">
          {formatExactTime(openedAt)}
        </button>
      </td>
      <td>
        <Text>{openedBy ?? 'Unknown'}</Text>
      </td>
      <td>
        <Status look={lookOf(OUTCOME, outcome)} />
        <small className="block">
          <Text>{headline ?? ''}</Text>
        </small>
      </td>
      <td className="whole">{releasedAt === null ? <b>Not released</b> : formatSpan(releasedAt - openedAt)}</td>
      <td>
        {releasedAt !== null && (
          <>
            <Text>{resumedBy ?? 'Unknown'}</Text>
            <small className="block">
              <Text>{resumeReason ?? ''}</Text>
            </small>
          </>
        )}
      </td>
    </tr>
  );
}

function IncidentList(): ReactNode {
  const [beforeSeq, setBeforeSeq] = useState<number>();
  const { value: incidents, error } = useQuery(
    useCallback(() => bridge.listIncidents({ beforeSeq, limit: PAGE_SIZE }), [beforeSeq]),
    REFRESH_MS,
  );
  const lastOfPage = incidents?.[PAGE_SIZE - 1]?.firstSeq;
  return (
    <div className="screen">
      <Toolbar title="Incidents">
        <span className="muted line">Each is a stop and all that followed, up to its resume.</span>
        <button type="button" className="button push" disabled={!beforeSeq} onClick={() => setBeforeSeq(undefined)}>
          Newest
        </button>
        <button type="button" className="button" disabled={!lastOfPage} onClick={() => setBeforeSeq(lastOfPage)}>
          Older
        </button>
      </Toolbar>
      <Scroller key={beforeSeq} title="Incidents" className="sheet incident-list">
        <Failure error={error} />
        {incidents?.length === 0 && (
          <Empty icon={Siren} title={beforeSeq ? 'No earlier incident' : 'No incidents'}>
            <p>A stop of the fleet opens one, whoever pressed it.</p>
          </Empty>
        )}
        {incidents && incidents.length > 0 && (
          <Table title="Incidents" columns={['Stopped at', 'By', 'Outcome', 'Held for', 'Resumed by']}>
            {incidents.map((incident) => (
              <IncidentLine key={incident.id} incident={incident} />
            ))}
          </Table>
        )}
      </Scroller>
    </div>
  );
}

export function IncidentsScreen(): ReactNode {
  const id = useSignal(shownIncident);
  return id === null ? <IncidentList /> : <IncidentPage key={id} id={id} />;
}
