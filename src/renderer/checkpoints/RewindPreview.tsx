import { RefreshCw, Square } from 'lucide-react';
import { useCallback, useMemo, useState, type ReactNode } from 'react';
import { ACTION_WORDS, NOT_RECORDED, patchOf, previewText } from '../../shared/checkpoints.ts';
import type { Destination, PreviewFile, RewindResult } from '../../shared/checkpoints.ts';
import { countOf } from '../../shared/plain-text.ts';
import type { AgentView } from '../../shared/recovery.ts';
import { bridge } from '../bridge.ts';
import { stopPeer } from '../fleet/peer-actions.ts';
import { asked, mayBeRunning } from '../recovery/agents.ts';
import { DiffView, WOULD_HAPPEN } from '../recovery/DiffView.tsx';
import { ReasonForm } from '../recovery/ReasonForm.tsx';
import { useAction, useQuery } from '../state/actions.ts';
import { Choice } from '../ui/forms.tsx';
import { Failure, Notice, Outcome } from '../ui/Notice.tsx';
import { Pager } from '../ui/Pager.tsx';
import { Text } from '../ui/Text.tsx';
import type { Done } from './RewindOutcome.tsx';

interface Props {
  agent: AgentView;
  session: string;
  to: Destination;
  onDone: (done: Done) => void;
}

/** Previewing again starts afresh, so that nothing agreed to before carries over. */
export function RewindPreview(props: Props): ReactNode {
  const [round, setRound] = useState(0);
  const again = (
    <button type="button" className="button small" onClick={() => setRound(round + 1)}>
      <RefreshCw />
      Preview again
    </button>
  );
  return <OnePreview key={round} {...props} again={again} />;
}

function OnePreview({ agent, session, to, onDone, again }: Props & { again: ReactNode }): ReactNode {
  const { peer, doubt } = agent;
  /** The first page's token is the one sent, so that a change while paging is not taken as seen. */
  const [paging, setPaging] = useState<{ cursors: number[]; token?: string }>({ cursors: [] });
  const [writerStopped, setWriterStopped] = useState(false);
  const offset = paging.cursors.at(-1) ?? 0;
  const { value, error } = useQuery(
    useCallback(
      () => asked(bridge.previewRewind({ peer, args: { session, to, offset } })),
      [peer, session, to, offset],
    ),
  );
  const rewinding = useAction<RewindResult>();
  if (!value) {
    if (error === null) return <p className="muted">Comparing with the files on the peer…</p>;
    return (
      <>
        <Failure error={error} />
        <div>{again}</div>
      </>
    );
  }

  const { writer, counts, files, nextOffset } = value;
  const token = paging.token ?? value.token;
  const wasUndo = 'undo' in to;
  function rewind(reason: string): void {
    rewinding.run(async () => {
      const reply = await asked(bridge.rewind({ peer, args: { session, to, token, writerStopped, reason } }));
      if (reply.ok) onDone({ result: reply.value, wasUndo, writerStopped });
      return reply;
    });
  }
  const mayGo = writer.state === 'stopped' || (writer.state === 'unknown' && writerStopped);
  return (
    <>
      <div className="row spread">
        <p>
          <strong>{previewText(value)}.</strong> All of that is saved first, and nothing is started.
        </p>
        {again}
      </div>
      {counts.leave > 0 && (
        <Notice tone="medium">
          <strong>This will be partial:</strong> {countOf(counts.leave, 'file')} cannot be put back.
        </Notice>
      )}
      {writer.state === 'running' && (
        <Notice tone="medium">
          <Text>{writer.detail}</Text>{' '}
          {mayBeRunning(agent) && (
            <button type="button" className="button small" onClick={stopPeer(peer)}>
              <Square />
              Stop this peer
            </button>
          )}
        </Notice>
      )}
      {writer.state === 'unknown' && (
        <div className="inset">
          <Text>{writer.detail}</Text>
          <Choice type="checkbox" checked={writerStopped} onChange={(event) => setWriterStopped(event.target.checked)}>
            I have made sure that it has ended
          </Choice>
        </div>
      )}
      {doubt === null && <Outcome reply={rewinding.reply} />}
      <ReasonForm
        label={rewinding.pending ? 'Working…' : <Text>{`${wasUndo ? 'Undo on' : 'Rewind'} ${peer}`}</Text>}
        disabled={!mayGo || rewinding.pending || doubt?.finding === null}
        onSubmit={rewind}
      />
      <Files files={files} />
      <Pager
        cursors={paging.cursors}
        next={nextOffset}
        words={['Previous files', 'More files']}
        onChange={(cursors) => setPaging({ cursors, token })}
      />
      <small>{NOT_RECORDED}</small>
    </>
  );
}

function Files({ files }: { files: PreviewFile[] }): ReactNode {
  const diff = useMemo(() => ({ files: [], fileCount: 0, patch: patchOf(files), patchCut: false }), [files]);
  return (
    <>
      <ul className="changed-files" aria-label="What would happen">
        {files.map(({ path, action, why, note }, index) => (
          <li key={index}>
            <span className={`tag ${action}`}>{ACTION_WORDS[action]}</span>
            <span>
              <code>
                <Text>{path}</Text>
              </code>{' '}
              <span className="muted">
                <Text>{`– ${why} ${note}`}</Text>
              </span>
            </span>
          </li>
        ))}
      </ul>
      <DiffView diff={diff} words={WOULD_HAPPEN} />
    </>
  );
}
