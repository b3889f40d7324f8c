import type { ReactNode } from 'react';
import { Scroller, Toolbar } from '../ui/layout.tsx';
import { RequestsToApprove } from './Approvals.tsx';
import { HandoverCard } from './HandoverCard.tsx';
import { AddOperator, ManageOperators } from './NamedOperators.tsx';
import { SignInCard, useShift } from './parts.tsx';

export function ShiftScreen(): ReactNode {
  const named = useShift()?.named;
  return (
    <div className="screen">
      <Toolbar title="Shift" />
      <Scroller title="Shift" className="columns">
        <div className="stack">
          <RequestsToApprove />
          <HandoverCard />
        </div>
        <div className="stack">
          <SignInCard />
          {named === null && <AddOperator first />}
          {named?.signedIn && <ManageOperators named={named} />}
        </div>
      </Scroller>
    </div>
  );
}
