import type { ReactNode } from 'react';
import type { PeerRow, PeerStop } from '../../shared/fleet.ts';
import { countOf, plainText } from '../../shared/plain-text.ts';
import { formatDuration, formatNumber } from '../ui/format.ts';
import { danger, LIVENESS, RESUME_STATE, STOP_STATE, warning } from '../ui/looks.ts';
import { Status, type Look } from '../ui/Status.tsx';
import { Age, Line } from '../ui/Text.tsx';

export function HealthCell({ row }: { row: PeerRow }): ReactNode {
  const [first, ...rest] = [
    row.batteryPct !== null && `Battery ${row.batteryPct.toFixed(0)}%`,
    row.hottestC !== null && `${row.hottestC.toFixed(0)} °C`,
    row.cpuLoad !== null && `load ${formatNumber(row.cpuLoad)}`,
    row.memoryPct !== null && `memory ${row.memoryPct.toFixed(0)}%`,
  ].filter((reading) => reading !== false);
  if (row.warnings.length > 0) {
    return (
      <>
        <Status look={warning(countOf(row.warnings.length, 'warning'))} />
        <Line className="sub">{row.warnings.join(' ')}</Line>
      </>
    );
  }
  if (first === undefined) return <span className="muted">Not reported</span>;
  return (
    <>
      <Line>{first}</Line>
      <Line className="sub">{rest.join(' · ')}</Line>
    </>
  );
}

export function HeardCell({ row }: { row: PeerRow }): ReactNode {
  const unheard = row.liveness === 'live' ? 'just now' : 'never heard';
  return (
    <>
      <Status look={LIVENESS[row.liveness]} />
      <span className="sub line">{row.lastHeardAt === null ? unheard : <Age since={row.lastHeardAt} />}</span>
    </>
  );
}

export function stopLook(stop: PeerStop): Look {
  const look = STOP_STATE[stop.state];
  return stop.useHardwareStop ? danger(look.word) : look;
}

function timingsOf(stop: PeerStop): string {
  return Object.entries({ ack: stop.acknowledgedMs, stop: stop.stoppedMs, lock: stop.lockedMs })
    .flatMap(([evidence, ms]) => (ms === null ? [] : `${evidence} ${formatDuration(ms)}`))
    .join(' · ');
}

export function StopCell({ row: { stop, resume } }: { row: PeerRow }): ReactNode {
  if (stop) {
    return (
      <>
        <span className="stop-state" title={plainText(stop.detail)}>
          <Status look={stopLook(stop)} />
          {stop.scope === 'peer' && <span className="tag">not a lockout</span>}
          {stop.scope === 'fleet' && <Line className="stop-detail">{stop.detail}</Line>}
        </span>
        {stop.useHardwareStop ? (
          <strong className="sub line urgent">Use the hardware stop</strong>
        ) : (
          <Line className="sub">{timingsOf(stop) || stop.detail}</Line>
        )}
      </>
    );
  }
  if (!resume) return <span className="muted">–</span>;
  return (
    <>
      <Status look={RESUME_STATE[resume.state]} />
      <Line className="sub">
        {resume.releasedMs === null ? resume.detail : `in ${formatDuration(resume.releasedMs)}`}
      </Line>
    </>
  );
}
