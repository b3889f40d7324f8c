import { ArrowLeft, EarOff, Pause, Play, Radio, Rewind } from 'lucide-react';
import { memo, useEffect, useLayoutEffect, useMemo, useState, type ReactNode } from 'react';
import type { IncidentDetail } from '../../shared/history-views.ts';
import { FleetScreen } from '../fleet/FleetScreen.tsx';
import { GAP_CAUSE } from '../history/looks.ts';
import { KindTag } from '../incidents/KindTag.tsx';
import { formatOffset, OUTCOME } from '../incidents/looks.ts';
import { Moments, Ticks } from '../incidents/MotionPlot.tsx';
import { liveStore, StoreContext } from '../state/hooks.ts';
import { goTo } from '../state/navigation.ts';
import { ViewStore } from '../state/view-store.ts';
import { formatExactTime } from '../ui/format.ts';
import { Empty } from '../ui/layout.tsx';
import { Status } from '../ui/Status.tsx';
import { Line } from '../ui/Text.tsx';
import { fleetAt, type Recording } from './recording.ts';

const STEP_MS = 100;
/** Playback opens this long before the stop. */
const LEAD_MS = 3000;
const SPEEDS = [1, 4, 0.25];

const RecordedFleet = memo(FleetScreen);

interface Props {
  incident: IncidentDetail;
  recording: Recording;
  stops: number[];
  onBack: () => void;
}

/** The fleet view at a past moment. Everything outside this frame, the stop above all, stays live. */
export function Playback({ incident, recording, stops, onBack }: Props): ReactNode {
  const { kind, openedAt, releasedAt, gaps } = incident;
  const isNearMiss = kind === 'near-miss';
  const { axis } = recording;
  const [store] = useState(() => new ViewStore());
  const [time, setTime] = useState(Math.min(axis.to, Math.max(openedAt - LEAD_MS, recording.looks[0]?.at ?? 0)));
  const [wantsPlay, setWantsPlay] = useState(false);
  const [speed, setSpeed] = useState(1);
  const playing = wantsPlay && time < axis.to;
  const fleet = useMemo(() => fleetAt(recording, time), [recording, time]);

  useLayoutEffect(() => {
    const live = liveStore.summary;
    if (!fleet || !live) return;
    const summary = { ...live, mode: 'fleet', link: { ...live.link, state: 'up', detail: '' }, stop: null } as const;
    store.apply({ now: time, summary, full: true, peers: fleet.rows, removedPeers: [] });
  }, [store, fleet, time]);

  useEffect(() => {
    if (!playing) return;
    const timer = setInterval(() => setTime((now) => Math.min(axis.to, now + STEP_MS * speed)), STEP_MS);
    return () => clearInterval(timer);
  }, [playing, speed, axis.to]);

  const stop = fleet?.look.stop;
  const cause = gaps.find(({ from, to }) => from <= time && time < to)?.cause;
  return (
    <section className="playback" aria-label="Playback">
      <div className="playback-bar">
        <Rewind />
        <strong>Playback, not live</strong>
        <KindTag kind={kind} />
        <time>{formatExactTime(time)}</time>
        <span className="line">Read-only. The stop and the alarms above are live.</span>
        <button type="button" className="button push" onClick={onBack}>
          <ArrowLeft />
          Incident
        </button>
        <button type="button" className="button" onClick={goTo('fleet')}>
          <Radio />
          Back to live
        </button>
      </div>
      <div className="transport">
        <button
          type="button"
          className="button"
          autoFocus
          onClick={() => {
            if (time >= axis.to) setTime(axis.from);
            setWantsPlay(!playing);
          }}
        >
          {playing ? <Pause /> : <Play />}
          {playing ? 'Pause' : 'Play'}
        </button>
        <button type="button" className="button" onClick={() => setSpeed(SPEEDS[SPEEDS.indexOf(speed) + 1] ?? 1)}>
          <span className="unseen">Speed </span>
          {speed}×
        </button>
        <div className="scrubber">
          <div className="plot" aria-hidden>
            <Moments axis={axis} gaps={recording.gaps} stops={stops} isNearMiss={isNearMiss} releasedAt={releasedAt} />
          </div>
          <input
            type="range"
            aria-label={isNearMiss ? 'Time since the mark' : 'Time since the stop'}
            aria-valuetext={formatOffset(time - openedAt)}
            min={Math.floor((axis.from - openedAt) / STEP_MS) * STEP_MS}
            max={Math.ceil((axis.to - openedAt) / STEP_MS) * STEP_MS}
            step={STEP_MS}
            value={time - openedAt}
            onChange={(event) => setTime(openedAt + event.target.valueAsNumber)}
          />
          <Ticks axis={axis} stopAt={openedAt} isNearMiss={isNearMiss} />
        </div>
        <b className="offset">{formatOffset(time - openedAt)}</b>
      </div>
      <p className="then">
        <span className="muted">At that moment</span>
        {stop && <Status look={OUTCOME[stop.outcome]} />}
        <Line>{stop?.headline ?? (fleet ? 'No stop was held' : 'Unknown')}</Line>
      </p>
      {!fleet && (
        <Empty icon={EarOff} title="Nothing was recorded at this moment">
          <p>
            {cause
              ? `At this time ${GAP_CAUSE[cause]}.`
              : `The peers' state is kept for ${isNearMiss ? 'up to 15 minutes before a marking' : '30 s either side of a stop'}.`}
          </p>
        </Empty>
      )}
      <div className="with-pane" hidden={!fleet}>
        <StoreContext value={store}>
          <RecordedFleet />
        </StoreContext>
      </div>
    </section>
  );
}
