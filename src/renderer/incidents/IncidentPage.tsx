import { ArrowLeft, Download, List, Play } from 'lucide-react';
import { useCallback, useMemo, useState, type ReactNode } from 'react';
import type { IncidentDetail } from '../../shared/history-views.ts';
import { INCIDENT_KIND } from '../../shared/incident-words.ts';
import { countOf } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { browse } from '../history/browsing.ts';
import { ExportPane } from '../history/ExportPane.tsx';
import { RecordPane } from '../history/RecordPane.tsx';
import { Playback } from '../playback/Playback.tsx';
import { useRecording } from '../playback/use-recording.ts';
import { useQuery } from '../state/actions.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { formatExactTime } from '../ui/format.ts';
import { Field, SearchBox, textOf } from '../ui/forms.tsx';
import { Card, Scroller, Toolbar } from '../ui/layout.tsx';
import { Failure, Notice } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { Lanes } from './Lanes.tsx';
import { MergePane } from './MergePane.tsx';
import { MotionPlot } from './MotionPlot.tsx';
import { Overview } from './Overview.tsx';
import { ReviewCard } from './ReviewCard.tsx';
import { shownIncident } from './route.ts';
import { Events, Timeline } from './Timeline.tsx';

const REFRESH_MS = 2000;

function Notes({ incident, onAdded }: { incident: IncidentDetail; onAdded: () => void }): ReactNode {
  return (
    <Card title="Notes">
      {incident.notes.map(({ seq, at, actor, summary }) => (
        <p key={seq} className="inset">
          <Text>{summary}</Text>
          <small className="block">
            <Text>{`${actor ?? 'Unknown'}, ${formatExactTime(at)}`}</Text>
          </small>
        </p>
      ))}
      <ActionForm
        act={(values) => bridge.addIncidentNote({ incident: incident.id, text: textOf(values, 'text') })}
        field={
          <Field label="New note" name="text" placeholder="It cannot be edited or removed" required maxLength={2000} />
        }
        submit="Add the note"
        onDone={onAdded}
      />
    </Card>
  );
}

export function IncidentPage({ id }: { id: string }): ReactNode {
  const [playing, setPlaying] = useState(false);
  const [pane, setPane] = useState<'export' | 'merge' | number | null>(null);
  const [search, setSearch] = useState('');
  const {
    value: incident,
    error,
    refresh,
  } = useQuery(
    useCallback(() => bridge.incidentDetail({ incident: id }), [id]),
    REFRESH_MS,
  );
  const { recording, problems, loading } = useRecording(incident);
  const isNearMiss = incident?.kind === 'near-miss';
  const stopTimes = incident?.milestones
    .filter(({ kind, severity }) => (kind === 'stop.pressed' || kind === 'stop.heard') && severity === 'critical')
    .map(({ at }) => at);
  // As text, so that the plots are drawn again only when there is a new stop.
  const stopsKey = [incident?.openedAt, ...(stopTimes ?? [])].join();
  const stops = useMemo(() => stopsKey.split(',').map(Number), [stopsKey]);
  const isWanted = (peer: string): boolean => peer.toLowerCase().includes(search.trim().toLowerCase());

  if (playing && incident && recording)
    return <Playback incident={incident} recording={recording} stops={stops} onBack={() => setPlaying(false)} />;
  return (
    <>
      <div className="screen incident">
        <Toolbar title={incident && incident.kind !== 'stop' ? INCIDENT_KIND[incident.kind] : 'Incident'}>
          <button type="button" className="button" onClick={() => shownIncident.set(null)}>
            <ArrowLeft />
            All incidents
          </button>
          <SearchBox label="Find a peer" value={search} onChange={setSearch} />
          <button type="button" className="button push" onClick={() => browse({ incident: id })}>
            <List />
            {incident ? countOf(incident.records, 'record') : 'Records'}
          </button>
          <button
            type="button"
            className="button"
            aria-expanded={pane === 'export'}
            onClick={() => setPane(pane === 'export' ? null : 'export')}
          >
            <Download />
            Export
          </button>
          <button type="button" className="button primary" disabled={!recording} onClick={() => setPlaying(true)}>
            <Play />
            Play back
          </button>
        </Toolbar>
        <Scroller title="The incident" className="stack padded">
          <Failure error={error} />
          {incident && (
            <>
              <Overview incident={incident} />
              {!isNearMiss && <Lanes incident={incident} lanes={incident.lanes.filter(({ peer }) => isWanted(peer))} />}
              <Card title={isNearMiss ? 'Motion around the near miss' : 'Motion around the stop'}>
                {problems.map((problem) => (
                  <Failure key={problem} error={problem} />
                ))}
                {recording ? (
                  <MotionPlot
                    recording={recording}
                    stops={stops}
                    isNearMiss={isNearMiss}
                    releasedAt={incident.releasedAt}
                    isWanted={isWanted}
                  />
                ) : (
                  <p className="muted">
                    {loading
                      ? 'Reading what was recorded…'
                      : `Nothing is recorded.${isNearMiss ? '' : " An open console keeps the peers' state a few seconds after a stop."}`}
                  </p>
                )}
                {recording && recording.omitted > 0 && (
                  <Notice tone="medium">There was no room to keep {countOf(recording.omitted, 'peer')}.</Notice>
                )}
              </Card>
              <div className="columns">
                <Timeline incident={incident} onOpen={setPane} onMerge={() => setPane('merge')} />
                <div className="stack">
                  <ReviewCard incident={incident} onChanged={refresh} />
                  <Card title="Alerts">
                    <Events records={incident.alerts} openedAt={incident.openedAt} onOpen={setPane} />
                  </Card>
                  <Notes incident={incident} onAdded={refresh} />
                </div>
              </div>
            </>
          )}
        </Scroller>
      </div>
      {typeof pane === 'number' && <RecordPane seq={pane} onClose={() => setPane(null)} />}
      {pane === 'merge' && <MergePane incident={id} onClose={() => setPane(null)} />}
      {pane === 'export' && <ExportPane filter={{ text: '', incident: id }} onClose={() => setPane(null)} />}
    </>
  );
}
