import { FileUp } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ImportReport } from '../../shared/history-jobs.ts';
import { countOf } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { useQuery } from '../state/actions.ts';
import { Signal, useSignal } from '../state/signal.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { Field, textOf } from '../ui/forms.tsx';
import { Pane } from '../ui/layout.tsx';
import { Failure, Notice } from '../ui/Notice.tsx';
import { Line, Text } from '../ui/Text.tsx';
import { browse, historyPane } from './browsing.ts';
import { Task } from './task.ts';
import { TaskView, VerdictLine } from './TaskView.tsx';
import { upload } from './transfer.ts';

const importing = new Task<'import'>();
const chosenLogs = new Signal<File[]>([]);

/** Nothing leaves the history once it is in, so a drop only chooses the files. */
export function chooseLogs(files: FileList | null): void {
  if (!files?.length) return;
  chosenLogs.set([...files]);
  importing.reset();
  historyPane.set('import');
}

function importLogs(): void {
  importing.start(async ({ bytes, job }) => {
    const uploads = await upload(chosenLogs.get(), bytes('Reading the files'));
    return (await job(bridge.importLogs({ uploads }))).result;
  });
}

function FleetKey(): ReactNode {
  const { value: keys, error, refresh } = useQuery(bridge.historyKeys);
  if (!keys) return <Failure error={error} />;
  if (keys.fleetKey === 'environment')
    return <Notice>Signatures are checked with STRANDS_MESH_AUDIT_PSK from the environment.</Notice>;
  return (
    <ActionForm
      act={(values) => bridge.setFleetAuditKey({ key: textOf(values, 'key') })}
      field={<Field label="Fleet key (STRANDS_MESH_AUDIT_PSK)" name="key" type="password" required maxLength={1024} />}
      submit="Store the key"
      onDone={refresh}
    >
      {keys.fleetKey === 'stored' ? (
        <Notice>Signatures are checked with the stored fleet key.</Notice>
      ) : (
        <Notice tone="medium">Store the fleet key first. Rows imported without it stay marked as unchecked.</Notice>
      )}
    </ActionForm>
  );
}

function Report({ report }: { report: ImportReport }): ReactNode {
  const { problems, peers, counts } = report;
  const unlisted = Object.values(counts).reduce((sum, count) => sum + count, -problems.length);
  const lines = [
    ...problems.map(({ file, line, message }) => `${file}${line === null ? '' : `, line ${line}`}: ${message}`),
    ...(unlisted > 0 ? ['Further problems are counted above, but not listed.'] : []),
    ...peers.map(({ peer, firstSeq, lastSeq }) => `${peer}: rows ${firstSeq} to ${lastSeq}`),
  ];
  return (
    <>
      <VerdictLine {...report} />
      <div>
        <button type="button" className="button" onClick={() => browse({ kinds: ['robot'] })}>
          Show the robots' rows
        </button>
      </div>
      <ul className="stack tight wrapped" aria-label="Findings">
        {lines.map((line, index) => (
          <li key={index}>
            <Text>{line}</Text>
          </li>
        ))}
      </ul>
    </>
  );
}

export function ImportPane({ onClose }: { onClose: () => void }): ReactNode {
  const files = useSignal(chosenLogs);
  return (
    <Pane title="Import" onClose={onClose}>
      <p className="muted">Adds the robots' own logs to the timeline. Importing a row twice adds nothing.</p>
      <FleetKey />
      <label className="drop-zone">
        <FileUp />
        <b>Drop log files here, or choose them</b>
        <small>mesh_audit.jsonl and its rotated files, plain or gzipped</small>
        <input
          type="file"
          className="unseen"
          multiple
          onChange={({ target }) => {
            chooseLogs(target.files);
            target.value = '';
          }}
        />
      </label>
      {files.length > 0 && <Line>{files.map(({ name }) => name).join(', ')}</Line>}
      <TaskView
        task={importing}
        action={files.length > 0 ? `Import ${countOf(files.length, 'file')}` : 'Import the files'}
        onStart={files.length > 0 ? importLogs : null}
      >
        {(report) => <Report report={report} />}
      </TaskView>
    </Pane>
  );
}
