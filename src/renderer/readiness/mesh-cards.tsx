import type { ReactNode } from 'react';
import { useSummary } from '../state/hooks.ts';
import { formatNumber } from '../ui/format.ts';
import { Card, Facts, Table } from '../ui/layout.tsx';
import { Age, Text } from '../ui/Text.tsx';

export function Consoles(): ReactNode {
  const consoles = useSummary()?.consoles;
  if (!consoles) return null;
  return (
    <Card title="Other consoles">
      {consoles.length === 0 ? (
        <p className="muted">No other console has been heard on this mesh.</p>
      ) : (
        <Table title="Other consoles" columns={['Operator', 'Stop', 'Heard']}>
          {consoles.map((other) => (
            <tr key={other.id}>
              <th scope="row">
                <Text>{other.operator}</Text>
                <p className="sub">
                  on <Text>{other.host}</Text> · key {other.enrolled ? 'enrolled' : 'not enrolled'}
                </p>
              </th>
              <td>{other.holdsStop ? <strong>Holds a stop</strong> : 'None held'}</td>
              <td>
                <Age since={other.lastHeardAt} />
              </td>
            </tr>
          ))}
        </Table>
      )}
    </Card>
  );
}

export function Mesh(): ReactNode {
  const summary = useSummary();
  if (!summary) return null;
  const { link } = summary;
  const dropped = Object.entries(summary.dropped).map(([cause, count]) => `${formatNumber(count)} ${cause}`);
  const facts = {
    Endpoints: link.endpoints.join(', ') || 'None',
    Namespace: link.namespace,
    Encryption: link.encrypted ? 'Mutual TLS' : 'None',
    'This console': `${summary.consoleId}, run by ${summary.operator}`,
    'Dropped messages': dropped.join(', ') || 'None since launch',
  };
  return (
    <Card title="Mesh">
      <Facts facts={Object.entries(facts).map(([label, text]) => ({ label, value: text }))} />
    </Card>
  );
}
