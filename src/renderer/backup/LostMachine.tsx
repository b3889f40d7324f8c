import type { ReactNode } from 'react';
import type { AgentRevocation } from '../../shared/agent-keys.ts';
import { UNSEEN_AFTER_LOSS, type LossReport } from '../../shared/backup.ts';
import { outstandingAmong } from '../../shared/key-revocation.ts';
import { countOf } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { Choice, Copyable, Field, textOf } from '../ui/forms.tsx';
import { Table } from '../ui/layout.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';

function Revoked({ agents }: { agents: AgentRevocation[] }): ReactNode {
  const open = outstandingAmong(agents);
  return (
    <Notice tone={open.length > 0 ? 'medium' : 'normal'}>
      Revoked on {agents.length - open.length} of {countOf(agents.length, 'agent')}.
      {open.length > 0 && <Text>{` Not confirmed on ${open.join(', ')}.`}</Text>}
    </Notice>
  );
}

function Outstanding({ items }: LossReport): ReactNode {
  const open = items.filter(({ state }) => state !== 'done');
  return (
    <>
      <Notice tone={open.length > 0 ? 'medium' : 'normal'}>
        {items.length - open.length} of {countOf(items.length, 'check')} done. {UNSEEN_AFTER_LOSS}
      </Notice>
      {open.length > 0 && (
        <Table title="Outstanding after the loss" columns={['Who', 'State', 'Detail']}>
          {open.map(({ what, subject, state, detail }, index) => (
            <tr key={index}>
              <th scope="row">
                <Text>{subject}</Text>
                <p className="sub">{what}</p>
              </th>
              <td className="whole">{state === 'unknown' ? 'Unknown' : 'Outstanding'}</td>
              <td>
                <Text>{detail}</Text>
              </td>
            </tr>
          ))}
        </Table>
      )}
    </>
  );
}

/** `children` is the way to restore, which is the first step. */
export function LostMachine({ children }: { children: ReactNode }): ReactNode {
  return (
    <details>
      <summary>After losing a machine</summary>
      <div className="stack">
        <p>Once its backup has been restored here, work down this list.</p>
        {children}
        <ActionForm
          act={(values) => bridge.declareLoss({ reason: textOf(values, 'reason') })}
          submit="Declare its keys lost"
          done={(keys) => keys.map((key) => <Copyable key={key} name="the lost key" text={key} />)}
        >
          <Field label="What was lost" name="reason" required maxLength={2000} />
        </ActionForm>
        <ActionForm
          act={() => bridge.revokeLostKeys()}
          submit="Revoke on every agent"
          done={(agents) => <Revoked agents={agents} />}
        >
          <Choice type="checkbox" required>
            I can reach each agent’s machine to enrol a new key.
          </Choice>
        </ActionForm>
        <ActionForm
          act={() => bridge.replaceLostKey()}
          submit="Replace this console’s key"
          done={(key) => <Copyable name="the new key" text={key} />}
        >
          <Choice type="checkbox" required>
            Peers that know only the old key will refuse a resume from here.
          </Choice>
        </ActionForm>
        <ActionForm
          act={() => bridge.lossReport()}
          submit="List what is outstanding"
          done={(report) => <Outstanding {...report} />}
        />
      </div>
    </details>
  );
}
