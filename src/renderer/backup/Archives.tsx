import type { ReactNode } from 'react';
import { describeArchiving } from '../../shared/history-jobs.ts';
import { bridge } from '../bridge.ts';
import { useQuery } from '../state/actions.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { formatTime } from '../ui/format.ts';
import { Field, textOf } from '../ui/forms.tsx';
import { Table } from '../ui/layout.tsx';
import { Failure, Notice } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';

function archive(values: FormData): ReturnType<typeof bridge.archiveHistory> {
  const folder = textOf(values, 'folder').trim();
  // With a time but no zone, the date is read as local.
  const before = Date.parse(`${textOf(values, 'before')}T00:00`);
  return bridge.archiveHistory({ before, folder: folder === '' ? undefined : folder });
}

export function Archives(): ReactNode {
  const { value: archives, error, refresh } = useQuery(bridge.listArchives);
  return (
    <details>
      <summary>Archive old history</summary>
      <ActionForm
        act={archive}
        submit="Archive"
        onDone={refresh}
        done={(report) => <Notice>{describeArchiving(report)}</Notice>}
      >
        <Failure error={error} />
        {archives !== null && archives.length > 0 && (
          <Table title="Archives" columns={['Archive', 'Records', 'Up to', 'File']}>
            {archives.map(({ number, first, last, to, path, name }) => (
              <tr key={name}>
                <th scope="row">{number}</th>
                <td className="whole">{`${first} to ${last}`}</td>
                <td className="whole">{formatTime(to)}</td>
                <td>
                  <Text>{path ?? `Missing: ${name}`}</Text>
                </td>
              </tr>
            ))}
          </Table>
        )}
        <div className="pair">
          <Field label="Records before" name="before" type="date" required />
          <Field label="Archive folder" name="folder" placeholder="The data folder" />
        </div>
        <small>
          They leave the History screen and are still verified. Read them with{' '}
          <code>allstop audit search --archive</code>.
        </small>
      </ActionForm>
    </details>
  );
}
