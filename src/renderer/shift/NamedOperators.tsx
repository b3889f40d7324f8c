import type { ReactNode } from 'react';
import type { Reply } from '../../shared/contract.ts';
import { MAX_IDLE_MINUTES, MIN_PASSPHRASE, type NamedOperatorsView } from '../../shared/shift.ts';
import { bridge } from '../bridge.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { Choice, Copyable, Field, textOf } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { IdentityForm, Passphrase } from './parts.tsx';

interface NewPassphraseProps {
  submit: string;
  done: string;
  send: (passphrase: string, values: FormData) => Promise<Reply<unknown>>;
  children: ReactNode;
}

/** Typed twice, since a slip would lock the keys away for good. */
function NewPassphraseForm({ submit, done, send, children }: NewPassphraseProps): ReactNode {
  async function save(values: FormData): Promise<Reply<unknown>> {
    const passphrase = textOf(values, 'passphrase');
    if (passphrase !== textOf(values, 'again')) return { ok: false, error: 'The two passphrases differ.' };
    return send(passphrase, values);
  }
  const hint = `At least ${MIN_PASSPHRASE} characters. A forgotten one cannot be recovered.`;
  return (
    <ActionForm act={save} submit={submit} done={done}>
      {children}
      <Passphrase label="New passphrase" minLength={MIN_PASSPHRASE} hint={hint} />
      <Passphrase label="The same again" name="again" />
    </ActionForm>
  );
}

export function AddOperator({ first }: { first: boolean }): ReactNode {
  return (
    <Card title={first ? 'Set up named operators' : 'Add an operator'}>
      <p className="muted">
        {first
          ? 'For a shared workstation. The keys go behind passphrases, and everything but a stop is done in someone’s name.'
          : 'They get a key of their own. Enrol it on agents and other consoles, and on peers that check its signature.'}
      </p>
      <NewPassphraseForm
        submit="Add the operator"
        done="Added."
        send={(passphrase, values) => bridge.addOperator({ name: textOf(values, 'name'), passphrase })}
      >
        <Field label="Name" name="name" required maxLength={80} />
      </NewPassphraseForm>
    </Card>
  );
}

function Policy({ named }: { named: NamedOperatorsView }): ReactNode {
  const save = (values: FormData): Promise<Reply<null>> =>
    bridge.setShiftPolicy({ idleMinutes: Number(textOf(values, 'idle')), twoOperators: values.has('two') });
  return (
    <Card title="Rules">
      <ActionForm key={`${named.idleMinutes}/${named.twoOperators}`} act={save} submit="Save the rules">
        <Field
          label="Minutes idle before sign-out"
          name="idle"
          type="number"
          required
          min={1}
          max={MAX_IDLE_MINUTES}
          defaultValue={named.idleMinutes}
        />
        <Choice type="checkbox" name="two" defaultChecked={named.twoOperators}>
          A resume needs two operators
        </Choice>
        <p className="muted">
          This workstation keeps that rule. A peer checks one proof, and knows of no second operator.
        </p>
      </ActionForm>
    </Card>
  );
}

export function ManageOperators({ named }: { named: NamedOperatorsView }): ReactNode {
  const last = named.members.length === 1;
  return (
    <>
      <Card title="Signed in">
        <div className="row spread">
          <p className="lead">
            <Text>{named.signedIn ?? ''}</Text>
          </p>
          <ActionForm act={() => bridge.signOut()} submit="Sign out" />
        </div>
        {named.exposedBy.map((variable) => (
          <Notice key={variable} tone="medium">
            {variable} is set here. No passphrase protects it: whoever can read it can resume with another program.
          </Notice>
        ))}
      </Card>
      <Policy named={named} />
      {named.twoOperators && (
        <Card title="Countersign a change">
          <p className="muted">Needed to add an operator, enrol a key, or turn the two-operator rule off.</p>
          {named.countersignedBy === null ? (
            <IdentityForm
              who="Second operator"
              submit="Countersign"
              send={(identity) => bridge.countersign(identity)}
            />
          ) : (
            <Notice>
              <Text>{named.countersignedBy}</Text> has countersigned your next change, for two minutes.
            </Notice>
          )}
        </Card>
      )}
      <Card title="Named operators">
        {named.members.map(({ name, publicKey }) => (
          <div key={publicKey}>
            <strong>
              <Text>{name}</Text>
            </strong>
            <Copyable name={`the key of ${name}`} text={publicKey} />
          </div>
        ))}
        <ActionForm
          act={(values) => bridge.removeOperator({ name: textOf(values, 'name') })}
          submit="Remove the operator"
          done="Removed here. Agents, peers and other consoles still list that key."
        >
          <Field
            label="Operator to remove"
            name="name"
            required
            hint={last ? 'With the last one gone, no passphrase is needed any more.' : 'Their key is destroyed.'}
          />
        </ActionForm>
      </Card>
      <AddOperator first={false} />
      <Card title="Change your passphrase">
        <NewPassphraseForm
          submit="Change the passphrase"
          done="Changed."
          send={(passphrase, values) => bridge.changePassphrase({ old: textOf(values, 'old'), passphrase })}
        >
          <Passphrase label="Present passphrase" name="old" />
        </NewPassphraseForm>
      </Card>
    </>
  );
}
