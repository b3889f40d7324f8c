import { useState, type ReactNode } from 'react';
import type { Verification } from '../../shared/history-jobs.ts';
import { countOf } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { useQuery } from '../state/actions.ts';
import { formatExactTime, formatNumber } from '../ui/format.ts';
import { Copyable, Field } from '../ui/forms.tsx';
import { Facts, Pane } from '../ui/layout.tsx';
import { Failure } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { historyPane } from './browsing.ts';
import { Task } from './task.ts';
import { TaskView, VerdictLine } from './TaskView.tsx';
import { upload } from './transfer.ts';
import { Upkeep } from './Upkeep.tsx';

const verifying = new Task<'verify'>();
const checkingBundle = new Task<'verify-bundle'>();

function verify(): void {
  verifying.start(async ({ job }) => (await job(bridge.verifyHistory())).result);
}

function Findings({ found }: { found: Verification }): ReactNode {
  const { verifiedThrough, records, firstBadSeq, checkpoint, witnessed, headline } = found;
  const signed = ({ seq, at }: { seq: number; at: number }): string => `Record ${seq}, signed ${formatExactTime(at)}`;
  const facts = {
    Verified: `${verifiedThrough > 0 ? `Records 1 to ${formatNumber(verifiedThrough)}` : 'None'} of ${formatNumber(records)}`,
    'First bad record':
      firstBadSeq === null ? (
        'None named'
      ) : (
        <button type="button" className="link" onClick={() => historyPane.set(firstBadSeq)}>
          Record {firstBadSeq}
        </button>
      ),
    'Own checkpoint': checkpoint ? signed(checkpoint) : 'None',
    'Kept elsewhere': witnessed ? (
      <Text>{`${signed(witnessed)}, held by ${witnessed.witness}`}</Text>
    ) : (
      'None that confirms this history'
    ),
    Checked: formatExactTime(found.at),
  };
  const problems = found.problems.map(({ message }) => message).filter((message) => !headline.includes(message));
  return (
    <>
      <VerdictLine {...found} />
      <Facts facts={Object.entries(facts).map(([label, value]) => ({ label, value }))} />
      {[...problems, ...found.notes].map((sentence, index) => (
        <p key={index} className="wrapped">
          <Text>{sentence}</Text>
        </p>
      ))}
    </>
  );
}

function BundleCheck(): ReactNode {
  const [file, setFile] = useState<File>();
  const [publicKey, setPublicKey] = useState('');
  function check(bundle: File): void {
    checkingBundle.start(async ({ bytes, job }) => {
      const [id = ''] = await upload([bundle], bytes('Reading the bundle'));
      return (await job(bridge.verifyBundle({ upload: id, publicKey }))).result;
    });
  }
  return (
    <section className="stack part" aria-label="Evidence bundle" onChange={checkingBundle.reset}>
      <h3>An evidence bundle</h3>
      <Field label="Bundle file" type="file" onChange={(event) => setFile(event.target.files?.[0])} />
      <Field
        label="Signer's public key"
        hint="Get it from the console that made the bundle, not from the bundle. Leave it empty for one made here."
        maxLength={100}
        value={publicKey}
        onChange={(event) => setPublicKey(event.target.value)}
      />
      <TaskView task={checkingBundle} action="Verify the bundle" onStart={file ? (): void => check(file) : null}>
        {({ contents, ...result }) => (
          <>
            <VerdictLine {...result} />
            {contents && (
              <p className="wrapped">
                <Text>{`${countOf(contents.records, 'record')} (${contents.filter}), exported by ${contents.exportedBy} at ${formatExactTime(contents.exportedAt)}.`}</Text>
              </p>
            )}
          </>
        )}
      </TaskView>
    </section>
  );
}

export function VerifyPane({ onClose }: { onClose: () => void }): ReactNode {
  const { value: keys, error, refresh } = useQuery(bridge.historyKeys);
  return (
    <Pane title="Verify" onClose={onClose}>
      <p className="muted">
        The history is tamper-evident. This checks every record against the chain, the signed checkpoint and any witness
        on the mesh.
      </p>
      <TaskView task={verifying} action="Verify the history" onStart={verify}>
        {(found) => <Findings found={found} />}
      </TaskView>
      <BundleCheck />
      <section className="stack part" aria-label="Keys">
        <h3>This history's public key</h3>
        <Failure error={error} />
        {keys && <Copyable name="the history's public key" text={keys.publicKey} />}
        <Upkeep
          onSetAside={() => {
            verifying.reset();
            refresh();
          }}
        />
      </section>
    </Pane>
  );
}
