/** Chooses what becomes a desktop notification: how a stop stands, and new alarms, worst first and few. */
import type { Alarm } from '../../shared/alarms.ts';
import { countOf, plainText } from '../../shared/plain-text.ts';
import { verdictOn } from '../../shared/stop-verdict.ts';
import type { Summary } from '../../shared/view.ts';
import { stateInBrief, wantsAttention } from './glance.ts';

export const QUIET_MS = 10_000;
const MOST_CHARACTERS = 200;

export interface Notice {
  title: string;
  body: string;
  urgent: boolean;
}

/** Some Linux desktops read a notification as markup and some do not, so neither escaping nor leaving it suits all. */
function harmless(text: string): string {
  const cut = text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text;
  return plainText(cut).replaceAll('<', '‹').replaceAll('>', '›').replaceAll('&', '＆');
}

/** A desktop can keep a notification long after it was true, so each says when, and of which fleet. */
export function dated({ title, body, urgent }: Notice, { mode, fleetName }: Summary, at: number): Notice {
  const time = new Date(at).toLocaleTimeString('en-GB');
  return {
    title: (mode === 'demo' ? 'DEMO: ' : '') + harmless(title),
    body: `${harmless(fleetName)} at ${time}: ${harmless(body)}`,
    urgent,
  };
}

export class AlarmNotices {
  /** The alarms that the operator has been told of, each as of the time it was raised. */
  #told = new Set<string>();
  #last = { at: -Infinity, urgent: false };
  /** The alarm that the latest notice names, until that is taken back. */
  #named: string | null = null;

  /**
   * A new notice, null to take the last one back, or undefined. `alarms` is the whole board, worst first. An alarm that
   * comes too soon after a notice waits for the next.
   */
  next(summary: Summary, alarms: Alarm[], now: number): Notice | null | undefined {
    const keyOf = ({ id, firstAt }: Alarm): string => `${firstAt} ${id}`;
    const open = alarms.filter((alarm) => alarm.active && wantsAttention(alarm));
    if (this.#named !== null && !open.some((alarm) => keyOf(alarm) === this.#named)) {
      // It may have spoken for others too, which are told again.
      this.#told.clear();
      return (this.#named = null);
    }
    const [worst, ...others] = open.filter((alarm) => !this.#told.has(keyOf(alarm)));
    const urgent = worst?.priority === 'high';
    if (worst && now - this.#last.at < QUIET_MS && (this.#last.urgent || !urgent)) return undefined;
    this.#told = new Set(open.map(keyOf));
    if (!worst) return undefined;
    this.#last = { at: now, urgent };
    this.#named = keyOf(worst);
    const title = worst.title + (others.length > 0 ? `, and ${countOf(others.length, 'more alarm')}` : '');
    return dated({ title, body: worst.latest, urgent }, summary, worst.lastAt);
  }
}

export class StopNotices {
  #said = '';

  /** When the verdict has changed: the new notice, or null to take the last one back. Otherwise undefined. */
  next(summary: Summary, at: number): Notice | null | undefined {
    const { kind, headline } = verdictOn(summary);
    const title = stateInBrief(summary);
    const settled = summary.stop !== null && kind !== 'in-progress';
    // "All 12 stopped" is withdrawn when the fleet is no longer those 12.
    const saying = settled ? [summary.mode, summary.fleetId, title, kind === 'confirmed' && headline].join() : '';
    if (saying === this.#said) return undefined;
    this.#said = saying;
    return settled ? dated({ title, body: headline, urgent: kind !== 'confirmed' }, summary, at) : null;
  }
}
