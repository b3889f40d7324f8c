import type { ReactNode } from 'react';
import type { IncidentDetail, IncidentKind } from '../../shared/history-views.ts';
import { describeKept } from '../../shared/incident-words.ts';
import { describeGaps, formatSpan } from '../history/looks.ts';
import { formatExactTime } from '../ui/format.ts';
import { Notice } from '../ui/Notice.tsx';
import { Status } from '../ui/Status.tsx';
import { Text } from '../ui/Text.tsx';
import { lookOf, OUTCOME } from './looks.ts';

type Answer = [question: string, answer: ReactNode, more: string];

const DRILL_NOTICES: Partial<Record<IncidentKind, ReactNode>> = {
  drill: <Notice>This was a drill: a real stop, announced beforehand, with no emergency behind it.</Notice>,
  'drill-turned-real': <Notice tone="medium">This began as a drill, and became a real stop.</Notice>,
};

function stopAnswers(incident: IncidentDetail): Answer[] {
  const { openedAt, openedBy, outcome, headline, releasedAt, resumedBy, resumeReason } = incident;
  return [
    ['Stopped by', <Text key="by">{openedBy ?? 'Unknown'}</Text>, formatExactTime(openedAt)],
    ['Did it stop?', <Status key="outcome" look={lookOf(OUTCOME, outcome)} />, headline ?? ''],
    releasedAt === null
      ? ['Resumed by', 'Not released', 'No release has been recorded.']
      : ['Resumed by', <Text key="by">{resumedBy ?? 'Unknown'}</Text>, resumeReason ?? 'No reason was recorded here.'],
    releasedAt === null
      ? ['Held for', '–', '']
      : ['Held for', formatSpan(releasedAt - openedAt), `until ${formatExactTime(releasedAt)}`],
  ];
}

function nearMissAnswers({ title, openedAt, openedBy, marking }: IncidentDetail): Answer[] {
  return [
    ['What happened', <Text key="what">{title}</Text>, formatExactTime(openedAt)],
    ['Marked by', <Text key="by">{openedBy ?? 'Unknown'}</Text>, formatExactTime(marking?.markedAt ?? openedAt)],
  ];
}

export function Overview({ incident }: { incident: IncidentDetail }): ReactNode {
  const { kind, openedAt, releasedAt, gaps } = incident;
  const kept = describeKept(incident);
  const unheard = gaps.filter(({ from, to }) => to > openedAt && from < (releasedAt ?? Infinity));
  const answers = kind === 'near-miss' ? nearMissAnswers(incident) : stopAnswers(incident);
  return (
    <>
      {DRILL_NOTICES[kind]}
      <dl className="card answers">
        {answers.map(([question, answer, more]) => (
          <div key={question}>
            <dt className="sub">{question}</dt>
            <dd className="lead">{answer}</dd>
            <dd>
              <Text>{more}</Text>
            </dd>
          </div>
        ))}
      </dl>
      {kept && <Notice tone={kept.wanting ? 'medium' : 'normal'}>{kept.text}</Notice>}
      {unheard.length > 0 && <Notice tone="medium">{describeGaps(unheard)}.</Notice>}
    </>
  );
}
