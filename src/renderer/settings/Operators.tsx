import type { ReactNode } from 'react';
import { plainText } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { useAction } from '../state/actions.ts';
import { useSummary, useView } from '../state/hooks.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { formatTime } from '../ui/format.ts';
import { Copyable, Field, textOf } from '../ui/forms.tsx';
import { Card, Table } from '../ui/layout.tsx';
import { Outcome } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { type SettingsProps } from './ResumeCredential.tsx';

/** Anyone on the mesh can claim a name, so a key is only offered for copying, never enrolled at a press. */
function HeardKeys(): ReactNode {
  return useSummary()?.consoles.map(
    ({ id, operator, host, publicKey, enrolled }) =>
      publicKey !== null &&
      !enrolled && (
        <div key={id} className="stack tight">
          <small>
            A console on <Text>{host}</Text> calls itself <Text>{operator}</Text>. Check this key with them before you
            enrol it.
          </small>
          <Copyable name={`the key of ${plainText(operator)}`} text={publicKey} />
        </div>
      ),
  );
}

function OwnKey({ publicKey }: { publicKey: string | null }): ReactNode {
  if (publicKey === null)
    return <p className="muted">The key store cannot be read, so stops go unsigned. They still stop.</p>;
  return (
    <div className="stack tight">
      <p>Give other consoles this operator’s key:</p>
      <Copyable name="this operator’s key" text={publicKey} />
    </div>
  );
}

export function Operators({
  settings: { operators, operatorPublicKey },
  onSaved,
  demo,
}: SettingsProps & { demo: boolean }): ReactNode {
  const revoking = useAction();
  const signedOut = useView((store) => store.summary?.shift?.named?.signedIn === null);
  return (
    <Card title="Operators">
      <p>A stop signed with an enrolled key shows who pressed it.</p>
      {!demo && !signedOut && <OwnKey publicKey={operatorPublicKey} />}
      {operators.length > 0 && (
        <Table title="Enrolled operators" columns={['Operator', 'Enrolled', 'State']}>
          {operators.map(({ name, publicKey, enrolledAt, revokedAt }) => (
            <tr key={publicKey}>
              <th scope="row">
                <Text>{name}</Text>
                <p className="sub">
                  <Text>{publicKey}</Text>
                </p>
              </th>
              <td className="whole">{formatTime(enrolledAt)}</td>
              <td className="whole">
                {revokedAt === null ? (
                  <button
                    type="button"
                    className="button small"
                    aria-label={`Revoke ${plainText(name)}`}
                    onClick={() => {
                      revoking.run(() => bridge.revokeOperator({ publicKey }), onSaved);
                    }}
                  >
                    Revoke
                  </button>
                ) : (
                  `Revoked ${formatTime(revokedAt)}`
                )}
              </td>
            </tr>
          ))}
        </Table>
      )}
      <Outcome reply={revoking.reply} />
      <HeardKeys />
      <ActionForm
        act={(values) => bridge.enrolOperator({ name: textOf(values, 'name'), publicKey: textOf(values, 'publicKey') })}
        onDone={onSaved}
        submit="Enrol operator"
        done="Operator enrolled."
      >
        <div className="pair">
          <Field label="Operator’s name" name="name" required maxLength={80} />
          <Field label="Their public key" name="publicKey" required maxLength={200} />
        </div>
      </ActionForm>
    </Card>
  );
}
