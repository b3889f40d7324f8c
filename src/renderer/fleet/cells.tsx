import type { ReactNode } from 'react';
import type { PeerResume, PeerRow, PeerStop } from '../../shared/fleet.ts';
import { countOf, plainText } from '../../shared/plain-text.ts';
import { HOLD_STATE, holdOf } from '../roster/hold-looks.ts';
import { formatDuration, formatNumber } from '../ui/format.ts';
import { danger, LIVENESS, RESUME_STATE, STOP_STATE, warning } from '../ui/looks.ts';
import { Status, type Look } from '../ui/Status.tsx';
import { Age, Line } from '../ui/Text.tsx';

export function HealthCell({ row }: { row: PeerRow }): ReactNode {
  // The two that matter most. The peer's pane has them all.
  const [first, second] = [
    row.batteryPct !== null && `Battery ${row.batteryPct.toFixed(0)}%`,
    row.hottestC !== null && `${row.hottestC.toFixed(0)} °C`,
    row.cpuLoad !== null && `Load ${formatNumber(row.cpuLoad)}`,
    row.memoryPct !== null && `Memory ${row.memoryPct.toFixed(0)}%`,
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
      <Line className="sub">{second ?? ''}</Line>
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

/** The console's sentence, less any opening words that the state beside it has just said. */
export function stopDetail({ state, detail }: PeerStop): string {
  const rest = detail.replace(new RegExp(`^${STOP_STATE[state].word}(; |$)`), '');
  return rest.charAt(0).toUpperCase() + rest.slice(1);
}

function StopNote({ stop }: { stop: PeerStop }): ReactNode {
  if (stop.useHardwareStop) return <strong className="line urgent">Use the hardware stop</strong>;
  if (stop.scope === 'peer') return <span className="tag">not a lockout</span>;
  return <Line className="stop-detail">{stopDetail(stop)}</Line>;
}

export function StopCell({ row }: { row: PeerRow }): ReactNode {
  const { stop, resume } = row;
  const hold = holdOf(row);
  if (hold && stop?.scope !== 'fleet' && !stop?.useHardwareStop) {
    return (
      <>
        <span className="stop-state">
          <Status look={HOLD_STATE[hold.state]} />
          {hold.state === 'held' && (
            <span className="tag">{hold.enforcedBy === 'agent' ? 'agent enforces' : 'console enforces'}</span>
          )}
        </span>
        <Line className="sub">
          {hold.state === 'held' ? hold.holds.map(({ reason }) => reason).join('; ') : hold.detail}
        </Line>
      </>
    );
  }
  if (stop) {
    return (
      <>
        <span className="stop-state" title={plainText(stop.detail)}>
          <Status look={stopLook(stop)} />
          {hold && <span className="tag">hold</span>}
          <StopNote stop={stop} />
        </span>
        <Line className="sub">{stop.useHardwareStop ? stopDetail(stop) : timingsOf(stop)}</Line>
      </>
    );
  }
  return resume ? <ResumeCell resume={resume} /> : <span className="muted">–</span>;
}

export function ResumeCell({ resume }: { resume: PeerResume }): ReactNode {
  return (
    <>
      <Status look={RESUME_STATE[resume.state]} />
      <Line className="sub">
        {resume.releasedMs === null ? resume.detail : `in ${formatDuration(resume.releasedMs)}`}
      </Line>
    </>
  );
}
