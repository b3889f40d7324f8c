import type { ReactNode } from 'react';
import type { IncidentDetail, Lane, LaneEvent } from '../../shared/history-views.ts';
import { plainText } from '../../shared/plain-text.ts';
import { browse } from '../history/browsing.ts';
import { Gaps, percentAlong, placeOn, type Span } from '../history/Gaps.tsx';
import { formatSpan } from '../history/looks.ts';
import { Card } from '../ui/layout.tsx';
import { RESUME_STATE, STOP_STATE } from '../ui/looks.ts';
import { Some } from '../ui/Some.tsx';
import { Status } from '../ui/Status.tsx';
import { Line } from '../ui/Text.tsx';
import { formatOffset, lookOf } from './looks.ts';

const MARKS: Partial<Record<string, string>> = { 'stop.reply': 'reply', 'stop.locked': 'lock' };
const KEYS = { waiting: 'Not yet seen stopped', stopped: 'Stopped', failed: 'Did not stop, or no answer' };

function phaseOf(state: string | null): keyof typeof KEYS {
  return state === 'stopped' ? 'stopped' : lookOf(STOP_STATE, state).tone === 'high' ? 'failed' : 'waiting';
}

const isStopEvent = ({ kind }: LaneEvent): boolean => kind.startsWith('stop.');

function Track({ lane, axis, endsAt }: { lane: Lane; axis: Span; endsAt: number }): ReactNode {
  const phases = [{ at: axis.from, state: null }, ...lane.events.filter(({ kind }) => kind === 'stop.peer')];
  return (
    <>
      {phases.map(({ at, state }, index) => (
        <span
          key={index}
          className={`phase ${phaseOf(state)}`}
          style={placeOn(axis, { from: at, to: phases[index + 1]?.at ?? Math.max(at, endsAt) })}
        />
      ))}
      {lane.events.map(
        ({ seq, at, kind, summary }) =>
          MARKS[kind] && (
            <span
              key={seq}
              className={`mark ${MARKS[kind]}`}
              style={{ left: `${percentAlong(axis, at)}%` }}
              title={`${formatOffset(at - axis.from)}: ${plainText(summary)}`}
            />
          ),
      )}
    </>
  );
}

/** A round length that holds the last change in any peer's stop. */
function axisOf({ openedAt, lanes }: IncidentDetail): Span {
  const lastOf = ({ events }: Lane): number =>
    events.findLast((event) => isStopEvent(event) && event.kind !== 'stop.reply')?.at ?? 0;
  const needed = 1.05 * lanes.reduce((longest, lane) => Math.max(longest, lastOf(lane) - openedAt), 100);
  const power = 10 ** Math.floor(Math.log10(needed));
  return { from: openedAt, to: openedAt + power * ([2, 4, 6, 8].find((step) => step * power >= needed) ?? 10) };
}

export function Lanes({ incident, lanes }: { incident: IncidentDetail; lanes: Lane[] }): ReactNode {
  const axis = axisOf(incident);
  const after = (ms: number | null): ReactNode => (ms === null ? <b>Not seen</b> : formatSpan(ms));
  return (
    <Card title="From press to confirmation">
      <p className="legend sub">
        {Object.entries(KEYS).map(([phase, words]) => (
          <span key={phase}>
            <span className={`key phase ${phase}`} /> {words}
          </span>
        ))}
        <span>
          <span className="mark reply" /> Answered
        </span>
        <span>
          <span className="mark lock" /> Locked
        </span>
        <span>
          <span className="key gap" /> Not listening
        </span>
      </p>
      {lanes.length === 0 && <p className="muted">No peer's answer to show.</p>}
      <Some items={lanes} step={50}>
        {(shown) => (
          <table className="table lanes" aria-label="Lanes" hidden={shown.length === 0}>
            <thead>
              <tr>
                <th scope="col">Peer</th>
                <th scope="col">Last state</th>
                <th scope="col" aria-label="Time since the stop">
                  <div className="row spread">
                    {[0, 0.25, 0.5, 0.75, 1].map((share) => (
                      <span key={share}>{share === 0 ? 'Stop' : formatOffset(share * (axis.to - axis.from))}</span>
                    ))}
                  </div>
                </th>
                <th scope="col">Stopped</th>
                <th scope="col">Locked</th>
                <th scope="col">Resume</th>
              </tr>
            </thead>
            <tbody>
              {shown.map((lane) => (
                <tr key={lane.peer}>
                  <th scope="row">
                    <button
                      type="button"
                      className="link line"
                      title="Show this peer's records"
                      onClick={() => browse({ incident: incident.id, peer: lane.peer })}
                    >
                      <Line>{lane.peer}</Line>
                    </button>
                  </th>
                  <td title={plainText(lane.events.findLast(({ kind }) => kind === 'stop.peer')?.summary ?? '')}>
                    <Status look={lookOf(STOP_STATE, lane.state)} />
                  </td>
                  <td>
                    <div className="track" aria-hidden>
                      <Track lane={lane} axis={axis} endsAt={incident.releasedAt ?? Infinity} />
                      <Gaps axis={axis} gaps={incident.gaps} />
                    </div>
                    {lane.omitted > 0 && <small>{lane.omitted} events in the middle are not drawn.</small>}
                  </td>
                  <td>{after(lane.stoppedMs)}</td>
                  <td>{after(lane.lockedMs)}</td>
                  <td>{lane.resumeState === null ? '–' : <Status look={lookOf(RESUME_STATE, lane.resumeState)} />}</td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </Some>
    </Card>
  );
}
