import { Square } from 'lucide-react';
import { useCallback, type ReactNode } from 'react';
import type { PeerRow, PeerStop } from '../../shared/fleet.ts';
import { plainText } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { AgentSummary } from '../recovery/summary.tsx';
import { Camera } from '../roster/Camera.tsx';
import { HoldForm, PeerHolds } from '../roster/Holds.tsx';
import { useQuery } from '../state/actions.ts';
import { useIsLiveStore, useRow, useView } from '../state/hooks.ts';
import { formatDuration } from '../ui/format.ts';
import { Facts, Pane } from '../ui/layout.tsx';
import { ACTIVITY, LIVENESS, LOCKOUT, MOTION } from '../ui/looks.ts';
import { Failure, Notice } from '../ui/Notice.tsx';
import { Status } from '../ui/Status.tsx';
import { Text } from '../ui/Text.tsx';
import { TrendChart } from '../ui/TrendChart.tsx';
import { stopDetail, stopLook } from './cells.tsx';
import { NOT_A_LOCKOUT, retirePeer, RETIRING, stopPeer } from './peer-actions.ts';

const POLL_MS = 500;

function StopEvidence({ stop }: { stop: PeerStop }): ReactNode {
  const timings = { Acknowledged: stop.acknowledgedMs, 'Seen stopped': stop.stoppedMs, Locked: stop.lockedMs };
  const detail = stopDetail(stop);
  return (
    <div className="inset stack tight">
      <Status look={stopLook(stop)} />
      {detail && (
        <p>
          <Text>{detail}</Text>
        </p>
      )}
      {stop.useHardwareStop && <Notice tone="high">Use the hardware stop.</Notice>}
      <Facts
        facts={Object.entries(timings).map(([label, ms]) => ({
          label,
          value: ms === null ? 'Not seen' : `after ${formatDuration(ms)}`,
        }))}
      />
    </div>
  );
}

function Readings({ id }: { id: string }): ReactNode {
  const { value: detail, error } = useQuery(
    useCallback(() => bridge.peerDetail({ peer: id }), [id]),
    POLL_MS,
  );
  if (!detail) return <Failure error={error} />;
  const { motion, health, facts } = detail;
  return (
    <>
      <Camera peer={id} cameras={detail.cameras} />
      <h3>Joints and position</h3>
      {motion.series.length > 0 ? (
        <TrendChart trend={motion} height={150} />
      ) : (
        <p className="muted">Motion unverified: this peer sends no joints, pose or odometry.</p>
      )}
      <h3>Health</h3>
      {health.series.length === 0 && <p className="muted">This peer reports nothing about its health.</p>}
      {/* Each has a unit of its own, so each gets a scale of its own. */}
      {health.series.map((series) => (
        <TrendChart key={series.name} trend={{ times: health.times, series: [series] }} height={64} />
      ))}
      <h3>Facts</h3>
      <Facts facts={facts.map(({ label, value }) => ({ label: plainText(label), value }))} />
    </>
  );
}

function Actions({ row }: { row: PeerRow }): ReactNode {
  return (
    <div className="peer-actions">
      <button type="button" className="button" onClick={stopPeer(row.id)}>
        <Square />
        Stop this peer
      </button>
      <small>{NOT_A_LOCKOUT}</small>
      {row.liveness === 'lost' && (
        <>
          <button type="button" className="button" onClick={retirePeer(row.id)}>
            Retire this peer
          </button>
          <small>{RETIRING}</small>
        </>
      )}
    </div>
  );
}

export function PeerPane({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const row = useRow(id);
  const live = useIsLiveStore();
  const inContact = useView((store) => store.contact === 'live');
  return (
    <Pane title={plainText(id)} onClose={onClose}>
      {row ? (
        <>
          <div className="row spread">
            <Status look={LIVENESS[row.liveness]} />
            <Status look={ACTIVITY[row.activity]} />
            <Status look={MOTION[row.motion]} />
            <Status look={LOCKOUT[row.lockout]} />
          </div>
          {live && <Actions row={row} />}
          {live && <HoldForm target={{ kind: 'peer', name: id }} />}
          <PeerHolds row={row} />
          {row.warnings.map((sentence) => (
            <Notice key={sentence} tone="medium">
              {sentence}
            </Notice>
          ))}
          {row.stop && <StopEvidence stop={row.stop} />}
          <Facts
            facts={Object.entries({
              Label: row.entry?.label,
              Location: row.entry?.location,
              Groups: row.entry?.groups.join(', '),
              Type: row.type,
              Host: row.host,
              Task: row.task,
            }).flatMap(([label, text]) => (text ? { label, value: text } : []))}
          />
          {live && inContact && <AgentSummary peer={id} />}
          {live && inContact && <Readings id={id} />}
        </>
      ) : (
        <p className="muted">This peer is no longer in the fleet.</p>
      )}
    </Pane>
  );
}
