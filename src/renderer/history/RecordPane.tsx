import { useCallback, type ReactNode } from 'react';
import type { RecordDetail } from '../../shared/history-views.ts';
import { plainText } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { openIncident } from '../incidents/route.ts';
import { useQuery } from '../state/actions.ts';
import { formatExactTime, formatNumber } from '../ui/format.ts';
import { Facts, Pane } from '../ui/layout.tsx';
import { Failure, Notice } from '../ui/Notice.tsx';
import { Status } from '../ui/Status.tsx';
import { Text } from '../ui/Text.tsx';
import { formatSpan, SEVERITY } from './looks.ts';
import { fromBase64 } from './transfer.ts';

const SHOWN_CHARACTERS = 20_000;
const CAVEATS = {
  spooled: 'This record waited in an unprotected file before it reached the chain.',
  imported: "This row comes from a robot's own log, and is timed by the robot's clock.",
  merged: "This entry comes from another console's evidence bundle, and is timed by that console's clock.",
};

function Block({ title, lines }: { title: string; lines: string[] }): ReactNode {
  const text = lines.map(plainText).join('\n');
  return (
    <>
      <h3>{title}</h3>
      <code className="inset evidence-text" dir="ltr">
        {text.slice(0, SHOWN_CHARACTERS)}
      </code>
      {text.length > SHOWN_CHARACTERS && <small>Cut short here. An export holds all of it.</small>}
    </>
  );
}

function claim({ at, claimedAt, source }: RecordDetail): ReactNode {
  if (claimedAt === null) return null;
  const offset = `${formatSpan(Math.abs(at - claimedAt))} ${claimedAt > at ? 'after' : 'before'} it was received`;
  return (
    <>
      {formatExactTime(claimedAt)}
      {source !== 'imported' && <small className="line">{offset}</small>}
    </>
  );
}

function Contents({ record }: { record: RecordDetail }): ReactNode {
  const { kind, peer, actor, wireId, incident, source, detail, rawBase64 } = record;
  const raw = rawBase64 === null ? null : fromBase64(rawBase64);
  const facts = {
    [source === 'imported' || source === 'merged' ? 'Logged' : raw ? 'Received' : 'Recorded']: formatExactTime(
      record.at,
    ),
    'Sender claims': claim(record),
    Kind: kind,
    Peer: peer,
    By: actor,
    'Zenoh id': wireId,
    Incident: incident !== null && (
      <button type="button" className="link" onClick={() => openIncident(incident)}>
        Open the incident
      </button>
    ),
  };
  return (
    <>
      <Status look={SEVERITY[record.severity]} />
      <p className="lead wrapped">
        <Text>{record.summary}</Text>
      </p>
      {source !== 'recorded' && <Notice>{CAVEATS[source]}</Notice>}
      <Facts facts={Object.entries(facts).flatMap(([label, value]) => (value ? [{ label, value }] : []))} />
      {raw && (
        <Block title={`Raw evidence, ${formatNumber(raw.length)} bytes`} lines={[new TextDecoder().decode(raw)]} />
      )}
      {detail && <Block title="Detail" lines={JSON.stringify(detail, null, 2).split('\n')} />}
      <Block title="Link in the chain" lines={[`Key ${record.keyId}`, record.mac]} />
    </>
  );
}

export function RecordPane({ seq, onClose }: { seq: number; onClose: () => void }): ReactNode {
  const { value: record, error } = useQuery(useCallback(() => bridge.historyRecord({ seq }), [seq]));
  return (
    <Pane title={`Record ${record?.seq ?? seq}`} onClose={onClose}>
      <Failure error={error} />
      {record && <Contents record={record} />}
    </Pane>
  );
}
