import { Flag, Siren } from 'lucide-react';
import { useCallback, useState, type ReactNode } from 'react';
import type { Incident } from '../../shared/history-views.ts';
import { reviewState } from '../../shared/incident-words.ts';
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
import { KindTag } from './KindTag.tsx';
import { lookOf, OUTCOME } from './looks.ts';
import { MarkPane } from './MarkPane.tsx';
import { openIncident, shownIncident } from './route.ts';

const PAGE_SIZE = 50;
const REFRESH_MS = 2000;

function StopCells({ incident }: { incident: Incident }): ReactNode {
  const { kind, openedAt, outcome, headline, releasedAt, resumedBy, resumeReason } = incident;
  return (
    <>
      <td>
        <KindTag kind={kind} /> <Status look={lookOf(OUTCOME, outcome)} />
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
    </>
  );
}

function IncidentLine({ incident }: { incident: Incident }): ReactNode {
  const { id, kind, title, openedAt, openedBy, review } = incident;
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
      {kind === 'near-miss' ? (
        <td colSpan={3}>
          <KindTag kind={kind} /> <Text>{title}</Text>
        </td>
      ) : (
        <StopCells incident={incident} />
      )}
      <td>{review.signOff?.changes.length ? <b>{reviewState(review)}</b> : reviewState(review) || '–'}</td>
    </tr>
  );
}

function IncidentList(): ReactNode {
  const [beforeSeq, setBeforeSeq] = useState<number>();
  const [marking, setMarking] = useState(false);
  const { value: incidents, error } = useQuery(
    useCallback(() => bridge.listIncidents({ beforeSeq, limit: PAGE_SIZE }), [beforeSeq]),
    REFRESH_MS,
  );
  const lastOfPage = incidents?.[PAGE_SIZE - 1]?.firstSeq;
  return (
    <>
      <div className="screen">
        <Toolbar title="Incidents">
          <span className="muted line">Each is a stop and all that followed, or a near miss.</span>
          <button type="button" className="button push" aria-expanded={marking} onClick={() => setMarking(!marking)}>
            <Flag />
            Mark a near miss
          </button>
          <button type="button" className="button" disabled={!beforeSeq} onClick={() => setBeforeSeq(undefined)}>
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
              <p>A stop of the fleet opens one, whoever pressed it. So does marking a near miss.</p>
            </Empty>
          )}
          {incidents && incidents.length > 0 && (
            <Table title="Incidents" columns={['Time', 'By', 'Outcome', 'Held for', 'Resumed by', 'Review']}>
              {incidents.map((incident) => (
                <IncidentLine key={incident.id} incident={incident} />
              ))}
            </Table>
          )}
        </Scroller>
      </div>
      {marking && <MarkPane onClose={() => setMarking(false)} />}
    </>
  );
}

export function IncidentsScreen(): ReactNode {
  const id = useSignal(shownIncident);
  return id === null ? <IncidentList /> : <IncidentPage key={id} id={id} />;
}
