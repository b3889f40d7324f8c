import { LockOpen } from 'lucide-react';
import { memo, useMemo, type ReactNode } from 'react';
import type { PeerRow } from '../../shared/fleet.ts';
import { countOf } from '../../shared/plain-text.ts';
import type { ResumeOutcome, ResumeStatus } from '../../shared/safety.ts';
import { ResumeCell, StopCell } from '../fleet/cells.tsx';
import { inNameOrder, isException } from '../fleet/query.ts';
import { OwnRequest, RequestsToApprove } from '../shift/Approvals.tsx';
import { SignInCard } from '../shift/parts.tsx';
import { useSummary, useView } from '../state/hooks.ts';
import { formatTime } from '../ui/format.ts';
import { Card, Empty, Facts, Scroller, Toolbar } from '../ui/layout.tsx';
import { LongTable } from '../ui/LongTable.tsx';
import { danger, fine, LOCKOUT, waiting, warning } from '../ui/looks.ts';
import { Status, type Look } from '../ui/Status.tsx';
import { Text } from '../ui/Text.tsx';
import { ResumeForm } from './ResumeForm.tsx';

const OUTCOMES: Record<ResumeOutcome, Look> = {
  'in-progress': waiting('Resume in progress'),
  confirmed: fine('Resume confirmed'),
  partial: warning('Resume incomplete'),
  rejected: danger('Resume rejected'),
  cancelled: warning('Resume cancelled'),
};

function Result({ resume }: { resume: ResumeStatus }): ReactNode {
  return (
    <Card title="Latest resume">
      <Status look={OUTCOMES[resume.outcome]} />
      <p className="lead" role="status">
        <Text>{resume.headline}</Text>
      </p>
      {resume.advice && (
        <p>
          <Text>{resume.advice}</Text>
        </p>
      )}
      <Facts
        facts={[
          { label: 'By', value: `${resume.by} at ${formatTime(resume.at)}` },
          { label: 'Reason', value: resume.reason || 'None given' },
        ]}
      />
    </Card>
  );
}

const PeerResult = memo(function PeerResult({ row }: { row: PeerRow }): ReactNode {
  return (
    <tr>
      <th scope="row">
        <Text>{row.id}</Text>
      </th>
      <td>
        <Status look={LOCKOUT[row.lockout]} />
      </td>
      <td>{row.resume ? <ResumeCell resume={row.resume} /> : <StopCell row={row} />}</td>
    </tr>
  );
});

function Peers(): ReactNode {
  const rows = useView((store) => store.rows);
  const sorted = useMemo(() => {
    const isSettled = (row: PeerRow): boolean => (row.resume ? row.resume.state === 'released' : !isException(row));
    const named = inNameOrder(rows);
    return [...named.filter((row) => !isSettled(row)), ...named.filter(isSettled)];
  }, [rows]);
  return (
    <Card title={`A resume goes to the whole fleet: ${countOf(rows.length, 'peer')}`}>
      <LongTable
        title="Peers to resume"
        columns={['Peer', 'Lockout', 'Latest result']}
        items={sorted}
        row={(row) => <PeerResult key={row.id} row={row} />}
      />
    </Card>
  );
}

export function ResumeScreen(): ReactNode {
  const summary = useSummary();
  const held = summary?.stop?.held ?? [];
  const offered = held.length > 0 || (summary?.peers.locked ?? 0) > 0;
  return (
    <div className="screen">
      <Toolbar title="Resume" />
      {summary && (offered || summary.resume) ? (
        <Scroller title="Resume" className="columns">
          <div className="stack">
            {summary.resume && <Result resume={summary.resume} />}
            {offered && <SignInCard />}
            <RequestsToApprove />
            <OwnRequest purpose="resume" />
            {offered && <ResumeForm held={held} blocked={summary.resumeBlocked} />}
          </div>
          <Peers />
        </Scroller>
      ) : (
        <Empty icon={LockOpen} title={summary ? 'Nothing to resume' : 'No word from the console'}>
          {summary && (
            <p>No stop is held and no peer is known to be locked. “Check lockouts” on the fleet screen asks them.</p>
          )}
        </Empty>
      )}
    </div>
  );
}
