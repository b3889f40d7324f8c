/** The fleet's state in one symbol and a few short lines, for the tray. */
import type { Alarm } from '../../shared/alarms.ts';
import { countOf, plainText } from '../../shared/plain-text.ts';
import { VERDICT_WORDS, verdictOn } from '../../shared/stop-verdict.ts';
import type { Summary } from '../../shared/view.ts';

export interface Glance {
  symbol: 'ready' | 'stopped' | 'attention' | 'demo';
  fleet: string;
  state: string;
}

/** Before the console's first update, and whenever its updates cease. */
export const NO_WORD: Glance = { symbol: 'attention', fleet: 'Allstop', state: 'No word from the console' };

export function wantsAttention({ priority, acknowledged, shelved }: Alarm): boolean {
  return priority !== 'low' && !acknowledged && !shelved;
}

/** The banner's word for the stop, and its call for the hardware stop. */
export function stateInBrief(summary: Summary): string {
  const { kind, headline, useHardwareStop } = verdictOn(summary);
  if (kind === 'unreachable') return headline;
  return VERDICT_WORDS[kind] + (useHardwareStop ? '. Use the hardware stop' : '');
}

export function glanceAt(summary: Summary, alarms: Alarm[]): Glance {
  const { mode, fleetName, link, peers } = summary;
  const { kind, useHardwareStop } = verdictOn(summary);
  const waiting = alarms.filter(wantsAttention).length;
  const everyoneHeard = link.state === 'up' && peers.live > 0 && peers.live === peers.total;
  const calm = everyoneHeard && waiting === 0 && !useHardwareStop;
  const count = `${peers.live} of ${countOf(peers.total, 'peer')} live`;
  const state = stateInBrief(summary) + (waiting > 0 ? `. ${countOf(waiting, 'alarm')} to acknowledge` : '');
  // The demo never wears a real fleet's symbols.
  if (mode === 'demo') return { symbol: 'demo', fleet: `DEMO, simulated: ${count}`, state };
  const symbol = calm && kind === 'confirmed' ? 'stopped' : calm && kind === 'standing-by' ? 'ready' : 'attention';
  const name = plainText(fleetName);
  return { symbol, fleet: mode === 'fleet' ? `${name}: ${count}` : name, state };
}
