import { countOf } from '../../shared/plain-text.ts';
import { shiftActions, type DrillCheck } from '../../shared/shift.ts';
import type { CommonOptions } from '../context.ts';
import { withFleet } from '../fleet/join.ts';
import { printLines, table, type Outcome } from '../output.ts';
import { parse } from '../parse.ts';
import { confirm, requireConsentPossible } from '../prompt.ts';
import { quitSignal } from '../quit.ts';
import { obtainApproval } from './approval.ts';
import { signIn } from './sign-in.ts';

interface Flags {
  check?: boolean;
  anyway?: boolean;
  warning?: string;
  second?: string;
}

function checkLines({ blockers, doubts, peers, working }: DrillCheck): string[] {
  return [
    ...blockers,
    ...doubts.map(({ id, text }) => `${id}: ${text}`),
    `A drill stops and locks ${countOf(peers, 'peer')}, ${working.length} at work, and starts no work again.`,
    'Only a locked peer can judge a code or key, so one that has the wrong one stays locked until it is restarted.',
  ];
}

export function drill(options: CommonOptions, { check: onlyCheck, anyway, warning, second }: Flags): Promise<Outcome> {
  const warningS = parse(shiftActions.runDrill.shape.warningS, warning === undefined ? undefined : Number(warning));
  if (!onlyCheck) requireConsentPossible(options.yes);
  return withFleet(options, async (station) => {
    await signIn(station.workstation);
    const check = await station.shift.drill.check();
    const lines = checkLines(check);
    const blocked = check.blockers.length > 0;
    const doubted = check.doubts.length > 0;
    if (onlyCheck) return { value: check, lines, failed: blocked || doubted };
    if (blocked || (doubted && options.yes && !anyway)) {
      const remedy = blocked ? '' : ' Add --anyway to run it in spite of these doubts.';
      return { value: check, lines: [...lines, `No drill was started.${remedy}`], failed: true };
    }
    printLines(lines, process.stderr);
    if (!options.yes) await confirm(`Stop the whole fleet in ${warningS} s?`, 'drill');
    await obtainApproval(station, { purpose: 'drill', reason: 'Drill', shown: [] }, second);
    quitSignal().addEventListener('abort', () => station.shift.drill.interrupt('the command was interrupted'));
    const report = await station.shift.drill.run({ accepted: check.doubts.map(({ id }) => id), warningS });
    const rows = report.peers.map(({ id, passed, stop, resume }) => [id, passed ? 'yes' : 'NO', stop, resume]);
    return {
      value: report,
      lines: [...table(['PEER', 'PASSED', 'STOP', 'RESUME'], rows), report.headline],
      failed: report.outcome !== 'passed',
    };
  });
}
