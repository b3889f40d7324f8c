import type { ReactNode } from 'react';
import { approvalFacts } from '../../shared/approval-facts.ts';
import type { ApprovalRequest } from '../../shared/shift.ts';
import { bridge } from '../bridge.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { formatTime } from '../ui/format.ts';
import { Card, Facts } from '../ui/layout.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { IdentityForm, useShift } from './parts.tsx';

function Terms({ request }: { request: ApprovalRequest }): ReactNode {
  const facts = approvalFacts(request, formatTime);
  return <Facts facts={facts.map(([label, value]) => ({ label, value }))} />;
}

/** This console's request, while it waits for a second operator and once it has one. */
export function OwnRequest({ purpose }: Pick<ApprovalRequest, 'purpose'>): ReactNode {
  const request = useShift()?.request;
  if (request?.purpose !== purpose) return null;
  return (
    <Card title="Second operator">
      <Terms request={request} />
      {request.approvedBy === null ? (
        <>
          <p className="muted">Approve here, or on another console whose key is enrolled. A new stop voids it.</p>
          <IdentityForm
            who="Second operator"
            submit="Approve"
            send={(identity) => bridge.approveHere({ id: request.id, ...identity })}
          />
        </>
      ) : (
        <Notice>
          Approved by <Text>{request.approvedBy}</Text>. Nothing is sent until you go ahead.
        </Notice>
      )}
      <ActionForm act={() => bridge.withdrawRequest()} submit="Withdraw the request" />
    </Card>
  );
}

export function RequestsToApprove(): ReactNode {
  return useShift()?.toApprove.map((request) => (
    <Card key={request.id} title={`Another console asks for approval (${request.id.slice(0, 8)})`}>
      <Terms request={request} />
      {request.approvedBy === null ? (
        <ActionForm act={() => bridge.approveRequest({ id: request.id })} submit={`Approve the ${request.purpose}`} />
      ) : (
        <Notice>
          Approved by <Text>{request.approvedBy}</Text>.
        </Notice>
      )}
    </Card>
  ));
}
