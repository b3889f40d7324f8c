import { useCallback, useState, type ReactNode } from 'react';
import { countOf } from '../../shared/plain-text.ts';
import type { DrillCheck, DrillReport } from '../../shared/shift.ts';
import { bridge } from '../bridge.ts';
import { useAction, useQuery } from '../state/actions.ts';
import { useView } from '../state/hooks.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { formatTime } from '../ui/format.ts';
import { Choice } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { LongTable } from '../ui/LongTable.tsx';
import { fine, waiting, warning } from '../ui/looks.ts';
import { Notice, Outcome } from '../ui/Notice.tsx';
import { Status } from '../ui/Status.tsx';
import { Text } from '../ui/Text.tsx';
import { OwnRequest } from './Approvals.tsx';
import { useShift } from './parts.tsx';

function Report({ report }: { report: DrillReport }): ReactNode {
  return (
    <>
      <p className="lead row" role="status">
        <Status look={(report.outcome === 'passed' ? fine : warning)(formatTime(report.at))} />
        <Text>{report.headline}</Text>
      </p>
      {report.peers.length > 0 && (
        <LongTable
          title="Drill result for each peer"
          columns={['Peer', 'Result', 'Stop', 'Resume']}
          items={report.peers}
          row={({ id, passed, stop, resume }) => (
            <tr key={id}>
              <th scope="row">
                <Text>{id}</Text>
              </th>
              <td>
                <Status look={passed ? fine('Passed') : warning('Not proved')} />
              </td>
              <td>
                <Text>{stop}</Text>
              </td>
              <td>
                <Text>{resume}</Text>
              </td>
            </tr>
          )}
        />
      )}
    </>
  );
}

function Plan({ check, onStart }: { check: DrillCheck; onStart: () => void }): ReactNode {
  const shift = useShift();
  const [agreed, setAgreed] = useState(false);
  if (check.blockers.length > 0) {
    return <Notice tone="medium">{check.blockers.join(' ')}</Notice>;
  }
  const request = shift?.request?.purpose === 'drill' ? shift.request : null;
  const unapproved = shift?.named?.twoOperators === true && !request?.approvedBy;
  return (
    <>
      <Notice tone="medium">
        <strong>
          This really stops {countOf(check.peers, 'peer')}, {check.working.length} at work, and starts no work again.
        </strong>{' '}
        Only a locked peer can judge a code or key, so one that has the wrong one stays locked until it is restarted.
      </Notice>
      {check.doubts.length > 0 && (
        <LongTable
          title="Doubts before the drill"
          columns={['Where', 'Doubt']}
          items={check.doubts}
          row={({ id, text }) => (
            <tr key={id}>
              <th scope="row">
                <Text>{id}</Text>
              </th>
              <td>
                <Text>{text}</Text>
              </td>
            </tr>
          )}
        />
      )}
      <Choice
        type="checkbox"
        checked={agreed}
        onChange={() => {
          setAgreed(!agreed);
        }}
      >
        The people at these peers know, and their work can be interrupted.
      </Choice>
      {unapproved && !request && (
        <ActionForm
          act={() => bridge.requestApproval({ purpose: 'drill', reason: 'Drill', shown: [] })}
          submit="Ask a second operator"
        />
      )}
      <div className="row">
        <button type="button" className="button primary" disabled={!agreed || unapproved} onClick={onStart}>
          Start the drill
        </button>
      </div>
    </>
  );
}

export function DrillCard({ onDone }: { onDone: () => void }): ReactNode {
  const underWay = useView((store) => store.summary?.shift?.drill?.own === true);
  const checking = useAction<DrillCheck>();
  const running = useAction<DrillReport>();
  const [planning, setPlanning] = useState(false);
  const busy = underWay || running.pending;
  // Asked of the console, since the operator may have watched the drill from another screen.
  const latest = useQuery(
    useCallback(() => (busy ? Promise.resolve({ ok: true, value: null } as const) : bridge.latestDrill()), [busy]),
  ).value;
  const check = planning && checking.reply?.ok ? checking.reply.value : null;

  function plan(): void {
    setPlanning(true);
    checking.run(() => bridge.checkDrill());
  }
  function start(): void {
    setPlanning(false);
    running.run(() => bridge.runDrill({ accepted: check?.doubts.map(({ id }) => id) ?? [] }), onDone);
  }

  return (
    <>
      <Card title="Drill">
        {busy ? (
          <>
            <Status look={waiting('Drill under way')} />
            <p className="muted">Calling it off once the fleet is stopped leaves the stop held, as a real one.</p>
            <ActionForm act={() => bridge.cancelDrill()} submit="Call off the drill" />
          </>
        ) : (
          <>
            <div className="row spread">
              <p className="muted">A real stop and resume, announced, which proves both on every peer.</p>
              <button type="button" className="button" disabled={checking.pending} onClick={plan}>
                {checking.pending ? 'Checking…' : 'Plan a drill'}
              </button>
            </div>
            <Outcome reply={checking.reply} />
            <Outcome reply={running.reply} />
            {check ? <Plan check={check} onStart={start} /> : latest && <Report report={latest} />}
          </>
        )}
      </Card>
      <OwnRequest purpose="drill" />
    </>
  );
}
