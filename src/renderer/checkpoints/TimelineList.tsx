import { useCallback, useState, type ReactNode } from 'react';
import { pointTitle, rewindTitle, type Destination } from '../../shared/checkpoints.ts';
import { countOf } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { asked } from '../recovery/agents.ts';
import { useQuery } from '../state/actions.ts';
import { formatTime } from '../ui/format.ts';
import { Failure } from '../ui/Notice.tsx';
import { Pager } from '../ui/Pager.tsx';
import { Line } from '../ui/Text.tsx';

/** A place to go back to, and the heading of its preview. */
export interface Chosen {
  to: Destination;
  heading: string;
}

export const undoOf = (id: number): Chosen => ({ to: { undo: id }, heading: `Undo rewind ${id}` });

interface Props {
  peer: string;
  session: string;
  chosen: Chosen | null;
  onChoose: (chosen: Chosen) => void;
}

export function TimelineList({ peer, session, chosen, onChoose }: Props): ReactNode {
  const [cursors, setCursors] = useState<number[]>([]);
  const before = cursors.at(-1);
  const { value, error } = useQuery(
    useCallback(() => asked(bridge.listCheckpoints({ peer, args: { session, before } })), [peer, session, before]),
  );
  if (!value)
    return (
      <div className="padded">{error === null ? <p className="muted">Reading…</p> : <Failure error={error} />}</div>
    );

  const item = (choice: Chosen, title: string, details: (string | false)[], disabled = false): ReactNode => (
    <li key={choice.heading}>
      <button
        type="button"
        aria-current={choice.heading === chosen?.heading}
        disabled={disabled}
        onClick={() => onChoose(choice)}
      >
        <Line>{title}</Line>
        <Line className="sub">{details.filter(Boolean).join(' · ')}</Line>
      </button>
    </li>
  );
  const { points, rewinds, more } = value;
  return (
    <>
      {rewinds.length > 0 && (
        <>
          <h3 className="list-heading">Rewinds made</h3>
          <ul className="pick-list" aria-label="Rewinds made">
            {rewinds.map((saved) =>
              item(
                undoOf(saved.id),
                `${saved.id}. ${rewindTitle(saved)}`,
                [
                  formatTime(saved.at),
                  countOf(saved.files, 'file'),
                  saved.state === 'undoable' ? 'can be undone' : saved.state,
                ],
                saved.state !== 'undoable',
              ),
            )}
          </ul>
        </>
      )}
      <h3 className="list-heading">Checkpoints, newest first</h3>
      {points.length === 0 && <p className="padded muted">This session has none.</p>}
      <ul className="pick-list" aria-label="Checkpoints">
        {points.map((point) => {
          const title = `#${point.sequence} ${pointTitle(point)}`;
          const files = point.files > 2 ? countOf(point.files, 'file') : point.paths.join(', ');
          const choice = { to: { sequence: point.before }, heading: `Rewind to just before ${title}` };
          return item(choice, title, [point.at !== null && formatTime(point.at), files]);
        })}
      </ul>
      <Pager
        cursors={cursors}
        next={more ? points.at(-1)?.sequence : null}
        words={['Newer', 'Older']}
        onChange={setCursors}
      />
    </>
  );
}
