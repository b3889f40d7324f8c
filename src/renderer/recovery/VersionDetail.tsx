import { Undo2 } from 'lucide-react';
import { useCallback, type ReactNode } from 'react';
import { countOf } from '../../shared/plain-text.ts';
import type { AgentView, RequestResult } from '../../shared/recovery.ts';
import { bridge } from '../bridge.ts';
import { stopPeer } from '../fleet/peer-actions.ts';
import { useAction, useQuery } from '../state/actions.ts';
import { formatTime } from '../ui/format.ts';
import { Failure, Notice, Outcome } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { asked, mayBeRunning, shortId, useRefreshOn } from './agents.ts';
import { DiffView, HAPPENED, WOULD_HAPPEN } from './DiffView.tsx';
import { ReasonForm } from './ReasonForm.tsx';
import { PathList } from './summary.tsx';

export type Reverted = RequestResult<'revert'>;

export function VersionDiff(props: { peer: string; revision: string; onPreview: () => void }): ReactNode {
  const { peer, revision, onPreview } = props;
  const { value, error } = useQuery(
    useCallback(() => asked(bridge.diffVersion({ peer, args: { revision } })), [peer, revision]),
  );
  return (
    <>
      <div className="row spread">
        <h2>What changed in version {shortId(revision)}</h2>
        <button type="button" className="button" onClick={onPreview}>
          <Undo2 />
          Revert to this version…
        </button>
      </div>
      <Failure error={error} />
      {value && (
        <>
          <p className="muted">
            {formatTime(value.version.at)} · {countOf(value.diff.fileCount, 'file')}
          </p>
          <DiffView diff={value.diff} words={HAPPENED} />
        </>
      )}
    </>
  );
}

interface PreviewProps {
  agent: AgentView;
  revision: string;
  onCancel: () => void;
  onReverted: (result: Reverted) => void;
}

export function RevertPreview({ agent, revision, onCancel, onReverted }: PreviewProps): ReactNode {
  const { peer } = agent;
  const { value, error, refresh } = useQuery(
    useCallback(() => asked(bridge.previewRevert({ peer, args: { revision } })), [peer, revision]),
  );
  const reverting = useAction<Reverted>();
  const running = mayBeRunning(agent);
  // It may have written more before it stopped.
  useRefreshOn(String(running), refresh);
  function revert(reason: string): void {
    reverting.run(async () => {
      const reply = await asked(bridge.revert({ peer, args: { revision, reason } }));
      if (reply.ok) onReverted(reply.value);
      return reply;
    });
  }
  return (
    <>
      <div className="row spread">
        <h2>What a revert to {shortId(revision)} would change</h2>
        <button type="button" className="button" onClick={onCancel}>
          Cancel
        </button>
      </div>
      <Failure error={error} />
      {!value && error === null && <p className="muted">Comparing with the files on the peer…</p>}
      {value && (
        <>
          {value.notRestored.count > 0 && (
            <Notice tone="medium">
              <strong>These will not simply be restored:</strong>
              <PathList notes={value.notRestored} />
            </Notice>
          )}
          {running && (
            <Notice tone="medium">
              Its run may still be writing, and must be stopped first.{' '}
              <button type="button" className="link" onClick={stopPeer(peer)}>
                Stop this peer
              </button>
            </Notice>
          )}
          <p>
            {value.diff.fileCount === 0
              ? 'The files already match this version.'
              : `${countOf(value.diff.fileCount, 'file')} will go back to ${formatTime(value.version.at)}.`}{' '}
            {value.unsavedWork && 'Unsaved work is kept as a version first.'} A revert can be undone, and starts
            nothing.
          </p>
          {agent.doubt === null && <Outcome reply={reverting.reply} />}
          <ReasonForm
            label={reverting.pending ? 'Reverting…' : <Text>{`Revert ${peer}`}</Text>}
            disabled={running || reverting.pending || agent.doubt?.finding === null}
            onSubmit={revert}
          />
          <DiffView diff={value.diff} words={WOULD_HAPPEN} />
        </>
      )}
    </>
  );
}

export function RevertResult({ result, onUndo }: { result: Reverted; onUndo: () => void }): ReactNode {
  const { status, fileCount, notRestored } = result;
  return (
    <Notice tone={notRestored.count > 0 ? 'medium' : 'normal'}>
      {notRestored.count > 0 && (
        <>
          <strong>Not simply restored:</strong>
          <PathList notes={notRestored} />
        </>
      )}
      {status === 'noop' ? (
        'Nothing was changed: the versioned files already matched.'
      ) : (
        <>
          <strong>Reverted.</strong> {countOf(fileCount, 'file')} changed.{' '}
          <button type="button" className="link" onClick={onUndo}>
            Undo this revert…
          </button>
        </>
      )}
    </Notice>
  );
}
