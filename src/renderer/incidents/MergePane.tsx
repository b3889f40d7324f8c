import { useEffect, useState, type ReactNode } from 'react';
import { bridge } from '../bridge.ts';
import { Task } from '../history/task.ts';
import { TaskView, VerdictLine } from '../history/TaskView.tsx';
import { upload } from '../history/transfer.ts';
import { SignInCard } from '../shift/parts.tsx';
import { Choice, Field } from '../ui/forms.tsx';
import { Pane } from '../ui/layout.tsx';

const merging = new Task<'merge'>();

export function MergePane({ incident, onClose }: { incident: string; onClose: () => void }): ReactNode {
  const [file, setFile] = useState<File>();
  const [publicKey, setPublicKey] = useState('');
  const [anyway, setAnyway] = useState(false);
  useEffect(() => merging.reset, [file]);
  function merge(bundle: File): void {
    merging.start(async ({ bytes, job }) => {
      const [id = ''] = await upload([bundle], bytes('Reading the bundle'));
      return (await job(bridge.mergeBundle({ incident, upload: id, publicKey, anyway }))).result;
    });
  }
  return (
    <Pane title="Merge a bundle" onClose={onClose}>
      <p className="muted">
        Adds what another console recorded to this incident's timeline. It cannot be taken out again.
      </p>
      <SignInCard />
      <Field label="Evidence bundle" type="file" onChange={(event) => setFile(event.target.files?.[0])} />
      <Field
        label="That console's public key"
        hint="Its Export pane shows the key. Do not take it from the bundle."
        maxLength={100}
        value={publicKey}
        onChange={(event) => setPublicKey(event.target.value)}
      />
      <Choice type="checkbox" checked={anyway} onChange={(event) => setAnyway(event.target.checked)}>
        Merge anyway if in doubt
        <small className="block">Each entry is then marked as unverified. An altered bundle is always refused.</small>
      </Choice>
      <TaskView task={merging} action="Verify and merge" onStart={file ? (): void => merge(file) : null}>
        {({ headline, doubts }) => (
          <VerdictLine verdict={doubts.length > 0 ? 'unverifiable' : 'intact'} headline={headline} />
        )}
      </TaskView>
    </Pane>
  );
}
