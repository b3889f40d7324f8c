import type { ReactNode } from 'react';
import type { AgentView } from '../../shared/recovery.ts';
import { bridge } from '../bridge.ts';
import { useAction, useQuery } from '../state/actions.ts';
import { Copyable } from '../ui/forms.tsx';
import { Notice, Outcome } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';

/** The line that an operator pastes on the peer. */
export function EnrolLine({ peer }: { peer: string }): ReactNode {
  const key = useQuery(bridge.settings).value?.operatorPublicKey;
  return key && <Copyable name="the enrolment line" text={`allstop agent enrol --id ${peer} --admin=${key}`} />;
}

function ChangedKey({ peer, offered }: { peer: string; offered: string }): ReactNode {
  const trusting = useAction();
  return (
    <Notice tone="high">
      <strong>Agent key changed.</strong> Something speaks as this agent with the key <code>{offered}</code>, and is
      sent nothing. Trust it only if the agent was installed again and prints that key when it starts.{' '}
      <button
        type="button"
        className="button small"
        onClick={() => trusting.run(() => bridge.trustAgentKey({ peer, key: offered }))}
      >
        Trust the new key
      </button>
      <Outcome reply={trusting.reply} />
    </Notice>
  );
}

export function AgentNotices({ agent }: { agent: AgentView }): ReactNode {
  const { peer, offeredKey, reachable, versioningOff, doubt, warnings } = agent;
  return (
    <div className="agent-notices stack tight">
      {offeredKey !== null && <ChangedKey peer={peer} offered={offeredKey} />}
      {!reachable && (
        <Notice tone="medium">
          <strong>Peer unreachable.</strong> Its agent is silent, so this is only what it last said.
        </Notice>
      )}
      {doubt && (
        <Notice tone={doubt.finding?.applied ? 'normal' : 'medium'}>
          <strong>{doubt.finding ? 'Found out.' : 'Outcome unknown.'}</strong> The reply to “{doubt.title}” was lost.{' '}
          {doubt.finding ? (
            <Text>{`${doubt.finding.applied ? 'It was applied: ' : ''}${doubt.finding.text}`}</Text>
          ) : (
            'The console is finding out, and it will not be applied twice.'
          )}
        </Notice>
      )}
      {versioningOff !== null && (
        <Notice tone="medium">
          <strong>Versioning off.</strong> <Text>{versioningOff}</Text>
        </Notice>
      )}
      {warnings.map((sentence) => (
        <Notice key={sentence} tone="medium">
          {sentence}
        </Notice>
      ))}
    </div>
  );
}
