import { useState, type ReactNode } from 'react';
import { SHELVE_MINUTES, type Alarm, type Evidence } from '../../shared/alarms.ts';
import { compareText, plainText } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { useAction, type Call } from '../state/actions.ts';
import { formatNumber, formatTime } from '../ui/format.ts';
import { Field } from '../ui/forms.tsx';
import { Facts, Scroller, Table } from '../ui/layout.tsx';
import { Outcome } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { stateOf, titleOf } from './alarm-state.ts';
import { compareEvidence } from './compare.ts';
import { Marker } from './Marker.tsx';

function EvidenceTable({ evidence }: { evidence: Evidence[] }): ReactNode {
  return (
    <div className="evidence">
      <Table title="Evidence" columns={['Evidence', ...evidence.map(({ label }) => plainText(label))]}>
        {compareEvidence(evidence).map(({ label, differs, cells }) => (
          <tr key={label}>
            <th scope="row">
              {label} {differs && <span className="tag">≠ differs</span>}
            </th>
            {cells.map((pieces, column) => (
              <td key={column}>
                <bdi dir="ltr">
                  {pieces.map(({ text, marked }, index) =>
                    marked ? <mark key={index}>{plainText(text)}</mark> : plainText(text),
                  )}
                </bdi>
              </td>
            ))}
          </tr>
        ))}
      </Table>
    </div>
  );
}

function Handling({ alarm }: { alarm: Alarm }): ReactNode {
  const { id } = alarm;
  const [comment, setComment] = useState('');
  const action = useAction();
  const send = (call: Call<null>) => (): void => {
    action.run(call, () => {
      setComment('');
    });
  };
  return (
    <div className="alarm-handling stack tight">
      <div className="row">
        <Field
          label="Comment for the history (optional)"
          maxLength={2000}
          value={comment}
          onChange={(event) => {
            setComment(event.target.value);
          }}
        />
        <button
          type="button"
          className="button primary"
          disabled={alarm.acknowledged !== null}
          onClick={send(() => bridge.acknowledgeAlarms({ ids: [id], comment }))}
        >
          Acknowledge
        </button>
        {!alarm.shelvable && <span className="muted push">This alarm cannot be shelved.</span>}
        {alarm.shelved && (
          <button type="button" className="button push" onClick={send(() => bridge.unshelveAlarm({ id }))}>
            Unshelve
          </button>
        )}
        {alarm.shelvable && !alarm.shelved && (
          <>
            <span className="muted push">Shelve for</span>
            {SHELVE_MINUTES.map((minutes) => (
              <button
                key={minutes}
                type="button"
                className="button"
                aria-label={`Shelve for ${String(minutes)} min`}
                onClick={send(() => bridge.shelveAlarm({ id, minutes, comment }))}
              >
                {minutes} min
              </button>
            ))}
          </>
        )}
      </div>
      <Outcome reply={action.reply} />
    </div>
  );
}

function factsOf(alarm: Alarm): [string, string | null][] {
  const { acknowledged, shelved, reportedBy } = alarm;
  const unnamed = alarm.reportedByCount - reportedBy.length;
  const quoted = (comment: string): string => comment && `: “${comment}”`;
  return [
    ['What happened', alarm.cause],
    ['Latest', alarm.latest === alarm.cause ? null : alarm.latest],
    ['What to do', alarm.advice],
    [
      'Reported by',
      reportedBy.toSorted(compareText).join(', ') + (unnamed > 0 ? ` and ${formatNumber(unnamed)} more` : ''),
    ],
    [
      'Acknowledged',
      acknowledged && `by ${acknowledged.by} at ${formatTime(acknowledged.at)}${quoted(acknowledged.comment)}`,
    ],
    ['Shelved', shelved && `by ${shelved.by} until ${formatTime(shelved.until)}${quoted(shelved.comment)}`],
  ];
}

export function AlarmDetail({ alarm }: { alarm: Alarm }): ReactNode {
  return (
    <div className="alarm-detail">
      <Scroller title="Alarm detail" className="stack padded">
        <div className="row">
          <Marker alarm={alarm} />
          <h2>
            <Text>{titleOf(alarm)}</Text>
          </h2>
          <span className="tag push">{stateOf(alarm)}</span>
        </div>
        <Facts facts={factsOf(alarm).flatMap(([label, text]) => (text ? { label, value: text } : []))} />
        {alarm.evidence.length > 0 && <EvidenceTable evidence={alarm.evidence} />}
      </Scroller>
      <Handling alarm={alarm} />
    </div>
  );
}
