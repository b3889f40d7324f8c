import { memo, useMemo, useState, type ReactNode } from 'react';
import type { Trend } from '../../shared/fleet.ts';
import { countOf, plainText } from '../../shared/plain-text.ts';
import { Gaps, percentAlong, placeOn, type Span } from '../history/Gaps.tsx';
import { hasReadings, motionOf, type Recording, type RecordedPeer } from '../playback/recording.ts';
import { formatNumber } from '../ui/format.ts';
import { Choice } from '../ui/forms.tsx';
import { Some } from '../ui/Some.tsx';
import { Line } from '../ui/Text.tsx';
import { formatOffset } from './looks.ts';

/** A sensor's noise must not be magnified until it looks like motion. */
const LEAST_RANGE = 0.2;
/** A line is not drawn across a longer silence. Thinned readings can be two seconds apart. */
const SILENCE_MS = 2500;
/** Fifteen minutes across one plot would hide a swerve of a second or two. */
const CLOSE_UP_MS = 60_000;

interface Frame {
  axis: Span;
  gaps: Span[];
  /** When each stop was pressed or heard. The first opened the incident, or is the moment of a near miss. */
  stops: number[];
  isNearMiss: boolean;
  releasedAt: number | null;
}

function pathOf(times: number[], values: (number | null)[], axis: Span, scale: Span): string {
  let drawnAt = -Infinity;
  return times
    .flatMap((time, index) => {
      const value = values[index] ?? null;
      if (value === null || time < axis.from || time > axis.to) return [];
      const command = time - drawnAt > SILENCE_MS ? 'M' : 'L';
      drawnAt = time;
      return `${command}${percentAlong(axis, time).toFixed(2)} ${(100 - percentAlong(scale, value)).toFixed(1)}`;
    })
    .join('');
}

function scaleOf({ series }: Trend): Span {
  const readings = series.flatMap(({ values }) => values.filter((value) => value !== null));
  const from = readings.reduce((least, value) => Math.min(least, value), Infinity);
  const to = readings.reduce((most, value) => Math.max(most, value), -Infinity);
  const padding = Math.max(0, LEAST_RANGE - (to - from)) / 2;
  return { from: from - padding, to: to + padding };
}

export function Moments({ axis, gaps, stops, isNearMiss, releasedAt }: Frame): ReactNode {
  const line = (at: number | null, kind: string): ReactNode =>
    at !== null &&
    at >= axis.from &&
    at <= axis.to && <span key={`${kind} ${at}`} className={kind} style={{ left: `${percentAlong(axis, at)}%` }} />;
  return (
    <>
      <Gaps axis={axis} gaps={gaps} />
      {[...new Set(stops)].map((at, index) => line(at, isNearMiss && index === 0 ? 'mark-line' : 'stop-line'))}
      {line(releasedAt, 'release-line')}
    </>
  );
}

function caption({ moving, versions }: RecordedPeer, { axis, gaps, stops: [stopAt = 0], releasedAt }: Frame): string {
  const heldUntil = releasedAt ?? axis.to;
  const last = moving.findLast(({ from }) => from < heldUntil);
  if (!last) return 'Not seen moving';
  const next = versions.find(({ at, row }) => at >= last.to && row?.motion === 'still');
  if (next && next.at <= heldUntil && !gaps.some(({ from, to }) => from < next.at && to > last.to))
    return next.at < stopAt ? 'Still before the stop' : `Seen still at ${formatOffset(next.at - stopAt)}`;
  return 'Not seen to come to rest';
}

function nearMissCaption({ versions }: RecordedPeer, { gaps, stops: [markAt = 0] }: Frame): string {
  const unseen = gaps.some(({ from, to }) => from <= markAt && markAt < to);
  const motion = unseen ? undefined : versions.findLast(({ at }) => at <= markAt)?.row?.motion;
  return motion === 'moving'
    ? 'Moving at the mark'
    : motion === 'still'
      ? 'Still at the mark'
      : 'Not known at the mark';
}

const PeerPlot = memo(function PeerPlot({ peer, frame }: { peer: RecordedPeer; frame: Frame }): ReactNode {
  const { id, moving } = peer;
  const motion = motionOf(peer);
  const scale = scaleOf(motion);
  return (
    <figure className="motion-row">
      <figcaption>
        <Line className="name">{id}</Line>
        <small>{(frame.isNearMiss ? nearMissCaption : caption)(peer, frame)}</small>
      </figcaption>
      <div className="scale sub" aria-hidden>
        <span>{formatNumber(scale.to)}</span>
        <span>{formatNumber(scale.from)}</span>
      </div>
      <div className="plot" aria-hidden>
        {moving
          .filter(({ from, to }) => to > frame.axis.from && from < frame.axis.to)
          .map((span) => (
            <span key={span.from} className="moving" style={placeOn(frame.axis, span)} />
          ))}
        <svg viewBox="0 -6 100 112" preserveAspectRatio="none">
          {motion.series.map(({ name, values }) => (
            <path key={name} d={pathOf(motion.times, values, frame.axis, scale)}>
              <title>{plainText(name)}</title>
            </path>
          ))}
        </svg>
        <Moments {...frame} />
      </div>
    </figure>
  );
});

/** Round times either side of the stop. */
export function Ticks({ axis, stopAt, isNearMiss }: { axis: Span; stopAt: number; isNearMiss: boolean }): ReactNode {
  const least = (axis.to - axis.from) / 9;
  // Long offsets are shown in whole minutes, so their ticks must fall on those.
  const unit = least > 20_000 ? 60_000 : 1;
  const power = unit * 10 ** Math.max(0, Math.floor(Math.log10(least / unit)));
  const step = power * ([1, 2, 5].find((size) => size * power >= least) ?? 10);
  const first = Math.ceil((axis.from - stopAt) / step);
  const count = Math.floor((axis.to - stopAt) / step) - first + 1;
  return (
    <div className="ticks sub" aria-hidden>
      {Array.from({ length: count }, (_, index) => (first + index) * step).map((offset) => (
        <span key={offset} style={{ left: `${percentAlong(axis, stopAt + offset)}%` }}>
          {offset === 0 ? <b>{isNearMiss ? 'Mark' : 'Stop'}</b> : formatOffset(offset)}
        </span>
      ))}
    </div>
  );
}

interface Props extends Pick<Frame, 'stops' | 'isNearMiss' | 'releasedAt'> {
  recording: Recording;
  isWanted: (peer: string) => boolean;
}

export function MotionPlot({ recording, stops, isNearMiss, releasedAt, isWanted }: Props): ReactNode {
  const { gaps } = recording;
  const [showsAll, setShowsAll] = useState(false);
  const [openedAt = recording.axis.from] = stops;
  const { to } = recording.axis;
  // A console that had only just opened would otherwise leave the motion squeezed beside one long gap.
  const from = Math.max(recording.axis.from, Math.min(recording.looks[0]?.at ?? openedAt, openedAt) - 1000);
  const canCloseUp = isNearMiss && to - from > 2 * CLOSE_UP_MS && openedAt - CLOSE_UP_MS < to;
  const reach = canCloseUp && !showsAll ? CLOSE_UP_MS : Infinity;
  const frame = useMemo(() => {
    const axis = { from: Math.max(from, openedAt - reach), to: Math.min(to, openedAt + reach) };
    return { axis, gaps, stops, isNearMiss, releasedAt };
  }, [from, to, openedAt, reach, gaps, stops, isNearMiss, releasedAt]);
  const wanted = recording.peers.filter(({ id }) => isWanted(id));
  const plotted = wanted.filter(hasReadings).sort((a, b) => (b.moving.at(-1)?.to ?? 0) - (a.moving.at(-1)?.to ?? 0));
  return (
    <>
      <p className="legend sub">
        <span>Joints, pose and odometry, in each peer's own units. The last to move come first.</span>
        <span>
          <span className="key moving" /> Judged moving
        </span>
        <span>
          <span className="key gap" /> Not recorded
        </span>
        {releasedAt !== null && <span>┆ Release</span>}
      </p>
      {canCloseUp && (
        <Choice type="checkbox" checked={showsAll} onChange={(event) => setShowsAll(event.target.checked)}>
          Show all that was kept
        </Choice>
      )}
      <Some items={plotted} step={12}>
        {(shown) => (
          <div className="motion">
            <Ticks axis={frame.axis} stopAt={openedAt} isNearMiss={isNearMiss} />
            {shown.map((peer) => (
              <PeerPlot key={peer.id} peer={peer} frame={frame} />
            ))}
          </div>
        )}
      </Some>
      {plotted.length < wanted.length && (
        <p className="muted">
          Motion unverified: {countOf(wanted.length - plotted.length, 'peer')} sent no joints, pose or odometry.
        </p>
      )}
    </>
  );
}
