import type { ReactNode } from 'react';
import type { HandoverItem } from '../../shared/shift.ts';
import { bridge } from '../bridge.ts';
import { useQuery } from '../state/actions.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { formatTime } from '../ui/format.ts';
import { Field, textOf } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { LongTable } from '../ui/LongTable.tsx';
import { Failure } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { Passphrase, useShift } from './parts.tsx';

const KINDS: Record<HandoverItem['kind'], string> = { stop: 'Stop', hold: 'Hold', alarm: 'Alarm', note: 'Note' };
const REFRESH_MS = 2000;

export function HandoverCard(): ReactNode {
  const named = useShift()?.named;
  const { value, error, refresh } = useQuery(bridge.handover, REFRESH_MS);
  const items = value?.items ?? [];
  const handOver = (values: FormData): ReturnType<typeof bridge.handOver> =>
    bridge.handOver({
      to: textOf(values, 'to'),
      passphrase: named ? textOf(values, 'passphrase') : undefined,
      note: textOf(values, 'note'),
      shown: items.map(({ id }) => id),
    });
  return (
    <Card title="Handover">
      <Failure error={error} />
      {value?.previous && (
        <p className="muted">
          <Text>{`${formatTime(value.previous.at)}: ${value.previous.summary}`}</Text>
        </p>
      )}
      {items.length > 0 ? (
        <LongTable
          title="What is open"
          columns={['Open', 'Since', 'What']}
          items={items}
          row={({ id, kind, at, text }) => (
            <tr key={id}>
              <th scope="row">{KINDS[kind]}</th>
              <td className="whole">{formatTime(at)}</td>
              <td>
                <Text>{text}</Text>
              </td>
            </tr>
          )}
        />
      ) : (
        value && <p>No stop, hold, alarm or note is open.</p>
      )}
      <ActionForm
        act={(values) => bridge.addShiftNote({ text: textOf(values, 'text') })}
        onDone={refresh}
        submit="Add the note"
      >
        <Field label="Note for the next shift" name="text" required maxLength={2000} />
      </ActionForm>
      <ActionForm act={handOver} onDone={refresh} submit="Hand over" done="The handover is recorded.">
        <Field label="Who takes over" name="to" required maxLength={80} />
        {named && <Passphrase label="Their passphrase" hint="They are signed in, in your place." />}
        <Field label="Closing note" name="note" maxLength={2000} hint="Optional. Recorded with the list above." />
      </ActionForm>
    </Card>
  );
}
