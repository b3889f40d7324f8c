/** A press at the console against upstream's `emergency_stop()`. */
import { withCleanUp } from './electron-rig.ts';
import type { Row } from './row.ts';
import { ISSUER, openStopRig, PEERS, stopRow } from './stop-rig.ts';
import { wallMs } from './waiting.ts';

const SILENT = 'arm-10';
const UPSTREAM = 'upstream emergency_stop()';

export function stopRows(scale: 'quick' | 'full'): Promise<Row[]> {
  return withCleanUp(async (defer) => {
    const { fleet, operator, byTurns } = await openStopRig(defer, scale === 'full' ? 15 : 5);
    const ours = async () => {
      const at = wallMs();
      await operator.do('stop');
      return { at };
    };
    const upstream = async () => {
      const { pressedAt, returnedAt } = await fleet
        .peer(ISSUER)
        .call<Record<'pressedAt' | 'returnedAt', number>>('emergency_stop');
      return { at: pressedAt * 1000, confirmedMs: (returnedAt - pressedAt) * 1000 };
    };

    const everyone = await byTurns([], ours, upstream);
    const oneSilent = await byTurns([SILENT], ours, upstream);
    return [
      stopRow(`Press to stop run on all ${PEERS} real peers`, everyone, 'stopRanMs', 1, UPSTREAM),
      stopRow('Press to every peer locked out', everyone, 'lockedMs', 20, UPSTREAM),
      stopRow('The same, with one peer silent', oneSilent, 'lockedMs', 20, UPSTREAM),
      stopRow('Press to all confirmed at the issuer', everyone, 'confirmedMs', 20, UPSTREAM),
    ];
  });
}
