import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { PeerReadiness, Readiness } from '../../shared/fleet.ts';
import { bridge } from '../bridge.ts';
import { DrillCard } from '../shift/DrillCard.tsx';
import { useQuery } from '../state/actions.ts';
import { useView } from '../state/hooks.ts';
import { formatDuration, formatTime } from '../ui/format.ts';
import { Card, Facts, Scroller, Toolbar } from '../ui/layout.tsx';
import { LongTable } from '../ui/LongTable.tsx';
import { fine, LIVENESS, waiting, warning } from '../ui/looks.ts';
import { Failure } from '../ui/Notice.tsx';
import { Status } from '../ui/Status.tsx';
import { Age, Text } from '../ui/Text.tsx';
import { Consoles, Mesh } from './mesh-cards.tsx';

const signed = new Intl.NumberFormat('en-US', {
  signDisplay: 'exceptZero',
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
});

function PeerLine({ peer }: { peer: PeerReadiness }): ReactNode {
  const roundTrip = peer.roundTripMs === null ? 'Answers' : formatDuration(peer.roundTripMs);
  return (
    <tr>
      <th scope="row">
        <Text>{peer.id}</Text>
      </th>
      <td>
        <Status look={peer.ready ? fine('Ready') : warning('Not ready')} />
        {peer.problems.map((problem) => (
          <p key={problem} className="sub sentence">
            <Text>{problem}</Text>
          </p>
        ))}
      </td>
      <td>
        <Status look={LIVENESS[peer.liveness]} />
      </td>
      <td className="whole">{peer.answers ? roundTrip : 'No answer'}</td>
      <td className="whole">{peer.clockSkewS === null ? 'Unknown' : `${signed.format(peer.clockSkewS)} s`}</td>
      {[peer.stopProvedAt, peer.resumeProvedAt].map((at, index) => (
        <td key={index}>{at ? formatTime(at) : 'Never'}</td>
      ))}
    </tr>
  );
}

function Answer({ readiness }: { readiness: Readiness }): ReactNode {
  const { peers } = readiness;
  return (
    <Card title="Peers">
      <div className="row spread">
        <p className="lead row" role="status">
          <Status look={readiness.ready ? fine('Ready') : warning('Not ready')} /> <Text>{readiness.headline}</Text>
        </p>
        <span className="muted">
          Checked <Age since={readiness.checkedAt} />
        </span>
      </div>
      {peers.length > 0 && (
        <LongTable
          title="Readiness of each peer"
          columns={['Peer', 'For a stop', 'Heard', 'Round trip', 'Clock skew', 'Stop proved', 'Resume proved']}
          items={peers}
          row={(peer) => <PeerLine key={peer.id} peer={peer} />}
        />
      )}
    </Card>
  );
}

function Checks({ checks }: Pick<Readiness, 'checks'>): ReactNode {
  return (
    <Card title="This console">
      <Facts
        facts={checks.map(({ name, ok, detail }) => ({
          label: name,
          value: (
            <>
              <Status look={ok ? fine('OK') : warning('Problem')} />
              <p className="sub">
                <Text>{detail}</Text>
              </p>
            </>
          ),
        }))}
      />
    </Card>
  );
}

export function ReadinessScreen(): ReactNode {
  const { value, error, pending, refresh } = useQuery(bridge.checkReadiness);
  const readiness = useView((store) => store.contact === 'live') ? value : null;
  return (
    <div className="screen">
      <Toolbar title="Would a stop land right now?">
        <span className="muted line">The check asks every peer for an answer. It stops nothing.</span>
        <button type="button" className="button push" onClick={refresh}>
          <RefreshCw />
          {pending ? 'Checking…' : 'Check again'}
        </button>
      </Toolbar>
      <Scroller title="Readiness" className="columns wide-first">
        <div className="stack">
          {readiness ? (
            <Answer readiness={readiness} />
          ) : (
            <Card title="Peers">
              <Status look={pending ? waiting('Asking the peers…') : warning('Not known')} />
              <Failure error={error} />
            </Card>
          )}
          <DrillCard onDone={refresh} />
        </div>
        <div className="stack">
          {readiness && <Checks checks={readiness.checks} />}
          <Consoles />
          <Mesh />
        </div>
      </Scroller>
    </div>
  );
}
