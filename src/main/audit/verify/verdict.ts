import type { Problem, Verification } from '../../../shared/history-jobs.ts';
import { countOf } from '../../../shared/plain-text.ts';
import type { Findings } from './verify.ts';

export function conclude({ provenThrough = Infinity, ...findings }: Findings, indexProblems: Problem[]): Verification {
  const last = Number.MAX_SAFE_INTEGER;
  const problems = [...findings.problems, ...indexProblems].sort((a, b) => (a.seq ?? last) - (b.seq ?? last));
  const broken = problems.find(({ verdict }) => verdict === 'broken');
  const verifiedThrough = Math.min(findings.records, provenThrough, (problems[0]?.seq ?? last) - 1);
  const range = verifiedThrough > 0 ? ` Records 1 to ${verifiedThrough} are verified.` : '';
  const archived = findings.archived > 0 ? `, ${findings.archived.toLocaleString('en-US')} of them in archives` : '';
  let headline = `Intact: ${countOf(findings.records, 'record')} verified${archived}.`;
  if (broken) headline = `Broken: ${broken.message}${range}`;
  else if (problems[0]) headline = `Cannot verify: ${problems[0].message}${range}`;
  const lost = findings.lost.reduce((sum, { seq, after }) => sum + seq - after, 0);
  if (lost > 0) headline += ` It was restored from a backup, and lacks at least ${countOf(lost, 'later record')}.`;
  return {
    ...findings,
    verdict: (broken ?? problems[0])?.verdict ?? 'intact',
    headline,
    at: Date.now(),
    verifiedThrough,
    firstBadSeq: broken?.seq ?? null,
    problems: problems.slice(0, 100),
  };
}
