import { useCallback, useState, type ReactNode } from 'react';
import type { AgentView } from '../../shared/recovery.ts';
import { bridge } from '../bridge.ts';
import { useQuery } from '../state/actions.ts';
import { formatTime } from '../ui/format.ts';
import { Scroller } from '../ui/layout.tsx';
import { Failure } from '../ui/Notice.tsx';
import { Pager } from '../ui/Pager.tsx';
import { Line } from '../ui/Text.tsx';
import { asked, shortId, useRefreshOn } from './agents.ts';
import { PathList } from './summary.tsx';
import { RevertPreview, RevertResult, VersionDiff, type Reverted } from './VersionDetail.tsx';

/** The line above a subject already gives its time. */
const withoutTime = (subject: string): string => subject.replace(/^\d{4}-\d\d-\d\dT[\d:]{8}Z /, '');

export function VersionsTab({ agent }: { agent: AgentView }): ReactNode {
  const { peer, lastVersionAt, reachable, enrolledKeys, notCovered } = agent;
  /** The last version of each page before the one on show. */
  const [cursors, setCursors] = useState<string[]>([]);
  const [chosen, setChosen] = useState<{ revision: string; previewing: boolean } | null>(null);
  const [result, setResult] = useState<Reverted | null>(null);
  const before = cursors.at(-1);
  const {
    value: page,
    error,
    refresh,
  } = useQuery(useCallback(() => asked(bridge.listVersions({ peer, args: { before } })), [peer, before]));
  useRefreshOn([lastVersionAt, reachable, enrolledKeys].join(), refresh);

  const versions = page?.versions ?? [];
  const revision = chosen?.revision ?? versions[0]?.id;
  const show = (id: string, previewing: boolean) => (): void => {
    setChosen({ revision: id, previewing });
    setResult(null);
  };
  function onReverted(reverted: Reverted): void {
    setChosen({ revision: reverted.head, previewing: false });
    setResult(reverted);
    setCursors([]);
  }

  return (
    <div className="versions">
      <Scroller title="Versions">
        <ul className="pick-list">
          {versions.map(({ id, at, subject }) => (
            <li key={id}>
              <button type="button" aria-current={id === revision} onClick={show(id, false)}>
                <Line>{withoutTime(subject)}</Line>
                <span className="sub">
                  {formatTime(at)} · {shortId(id)}
                </span>
              </button>
            </li>
          ))}
        </ul>
        <Pager
          cursors={cursors}
          next={page?.more ? versions.at(-1)?.id : null}
          words={['Newer', 'Older']}
          onChange={setCursors}
        />
      </Scroller>
      <Scroller title="Version" className="stack padded">
        <Failure error={error} />
        {result && <RevertResult result={result} onUndo={show(result.previous, true)} />}
        {revision !== undefined &&
          (chosen?.previewing ? (
            <RevertPreview
              key={revision}
              agent={agent}
              revision={revision}
              onCancel={show(revision, false)}
              onReverted={onReverted}
            />
          ) : (
            <VersionDiff key={revision} peer={peer} revision={revision} onPreview={show(revision, true)} />
          ))}
        {notCovered.count > 0 && (
          <div className="inset stack tight">
            <h3>Not covered by any version</h3>
            <PathList notes={notCovered} />
          </div>
        )}
      </Scroller>
    </div>
  );
}
