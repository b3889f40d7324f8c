import type { ReactNode } from 'react';
import { plainText } from '../../shared/plain-text.ts';
import type { SiteResults } from '../../shared/site.ts';
import { bridge } from '../bridge.ts';
import { useAction } from '../state/actions.ts';
import { useView } from '../state/hooks.ts';
import { Card, Table } from '../ui/layout.tsx';
import { danger, fine, warning } from '../ui/looks.ts';
import { Notice, Outcome } from '../ui/Notice.tsx';
import { Status } from '../ui/Status.tsx';
import { Text } from '../ui/Text.tsx';

interface FleetsProps {
  saved: SiteResults['savedFleets'];
  onChanged: () => void;
  onAdd: () => void;
}

export function Fleets({ saved: { fleets, remembered }, onChanged, onAdd }: FleetsProps): ReactNode {
  const openId = useView((store) => store.summary?.fleetId ?? null);
  const { reply, pending, run } = useAction();
  const elsewhere = openId === null ? undefined : fleets.find(({ id }) => id === remembered && id !== openId);
  const action = (verb: string, name: string, call: Parameters<typeof run>[0]): ReactNode => (
    <button
      type="button"
      className="button small"
      aria-label={`${verb} ${plainText(name)}`}
      disabled={pending}
      onClick={() => {
        run(call, onChanged);
      }}
    >
      {verb}
    </button>
  );
  return (
    <Card title="Fleets">
      <Table title="Saved fleets" columns={['Fleet', 'Use']}>
        {fleets.map(({ id, name, endpoints, stopHeld, problem }) => (
          <tr key={id}>
            <th scope="row">
              <Text>{name}</Text>
              <p className="sub">
                <Text>{problem ?? endpoints.join(', ')}</Text>
              </p>
              {stopHeld && <Status look={danger('A stop is held')} />}
              {problem !== null && <Status look={warning('Cannot be used')} />}
            </th>
            <td className="whole">
              {id === openId ? (
                <Status look={fine('Active')} />
              ) : (
                <>
                  {action('Switch to', name, () => bridge.switchFleet({ id }))}{' '}
                  {action('Remove', name, () => bridge.removeFleet({ id }))}
                </>
              )}
            </td>
          </tr>
        ))}
      </Table>
      {elsewhere && (
        <Notice tone="medium">
          Commands such as <code>allstop stop</code>, and the next launch, use <Text>{elsewhere.name}</Text> unless told
          otherwise.
        </Notice>
      )}
      <Outcome reply={reply} />
      <p className="muted">
        Stop reaches the active fleet only. Each has its own history, keys and operators, which stay on disk if it is
        removed.
      </p>
      <div className="row">
        <button type="button" className="button" onClick={onAdd}>
          Add a fleet
        </button>
      </div>
    </Card>
  );
}
