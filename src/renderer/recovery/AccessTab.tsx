import type { ReactNode } from 'react';
import { countOf } from '../../shared/plain-text.ts';
import type { AgentView } from '../../shared/recovery.ts';
import { Facts, Scroller } from '../ui/layout.tsx';
import { Text } from '../ui/Text.tsx';
import { EnrolLine } from './AgentNotices.tsx';

export function AccessTab({ agent: { peer, key, enrolledKeys } }: { agent: AgentView }): ReactNode {
  return (
    <Scroller title="Access" className="stack padded">
      <p>Anyone on the mesh may stop this peer. Only its owner or an admin may read, revert or start it.</p>
      <Facts
        facts={[
          { label: 'Enrolled', value: enrolledKeys === 0 ? 'Nobody' : countOf(enrolledKeys, 'key') },
          {
            label: "Agent's key",
            value: (
              <code>
                <Text>{key}</Text>
              </code>
            ),
          },
        ]}
      />
      <h2>Enrol this console</h2>
      <p>Run this on the peer, as the agent&apos;s user and with its data folder. It takes effect at once.</p>
      <EnrolLine peer={peer} />
    </Scroller>
  );
}
