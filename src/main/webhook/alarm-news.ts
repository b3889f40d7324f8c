/** Decides which alarms to tell the webhook of, and when. Times are monotonic. */
import { clipped } from '../../mesh/messages.ts';
import { TokenBucket } from '../../mesh/rate-limit.ts';
import type { Alarm } from '../../shared/alarms.ts';
import { countOf } from '../../shared/plain-text.ts';

export const MAX_LISTED = 20;

export interface News {
  type: 'alarms.unacknowledged' | 'alarms.handled';
  /** From the catalogue's titles alone. */
  text: string;
  ids: string[];
  data: { alarms: object[]; unlisted: number };
}

interface Followed {
  alarm: Alarm;
  since: number;
  /** `stale` once the receiver's idea of it is out of date, or may never have arrived. */
  told: 'no' | 'yes' | 'stale';
}

/** The webhook's own alarm would only ever arrive after it had ceased to be true. */
export const needsAttention = ({ acknowledged, shelved, kind }: Alarm): boolean =>
  !acknowledged && !shelved && kind !== 'webhook-failing';

export class AlarmNews {
  readonly #followed = new Map<string, Followed>();
  readonly #budget: TokenBucket;
  #now = 0;

  constructor() {
    this.#budget = new TokenBucket(3, 1 / 30, () => this.#now);
  }

  /** Takes the board, worst first. Whatever a flood keeps from going now goes together later. */
  next(board: Alarm[], waitMs: number, now: number): News[] {
    this.#now = now;
    const standing = board.filter(needsAttention).map((alarm) => {
      const followed = this.#followed.get(alarm.id) ?? { alarm, since: now, told: 'no' };
      if (alarm.active && !followed.alarm.active) this.retell([alarm.id]);
      this.#followed.set(alarm.id, Object.assign(followed, { alarm }));
      return followed;
    });
    const gone = [...this.#followed.values()].filter((followed) => !standing.includes(followed));
    for (const followed of gone) {
      if (followed.told === 'no') this.#followed.delete(followed.alarm.id);
      // Should it come back before its end has been told, it is a new alarm.
      else Object.assign(followed, { told: 'stale', since: now });
    }
    const handled = gone.filter(({ told }) => told !== 'no');
    const due = standing.filter(({ told, since }) => told !== 'yes' && now - since >= waitMs);

    const news: News[] = [];
    // High alarms have a budget of their own, so that a flood of lesser ones cannot delay them.
    if (due.length > 0 && !this.#budget.take(due.some(({ alarm }) => alarm.priority === 'high') ? 'high' : 'lesser')) {
      for (const followed of due) followed.told = 'yes';
      news.push(newsOf('alarms.unacknowledged', 'not acknowledged', due));
    }
    if (handled.length > 0 && !this.#budget.take('handled')) {
      for (const { alarm } of handled) this.#followed.delete(alarm.id);
      news.push(newsOf('alarms.handled', 'acknowledged or shelved', handled));
    }
    return news;
  }

  /** Those that still stand go out again. */
  retell(ids: string[]): void {
    for (const followed of ids.flatMap((id) => this.#followed.get(id) ?? [])) {
      if (followed.told === 'yes') followed.told = 'stale';
    }
  }
}

function newsOf(type: News['type'], state: string, followed: Followed[]): News {
  const alarms = followed.map(({ alarm }) => alarm);
  const titles = [...new Set(alarms.map(({ title }) => title))];
  const listed = alarms.slice(0, MAX_LISTED).map((alarm) => {
    const { id, kind, priority, title, subject, latest, advice, count, active, firstAt } = alarm;
    const facts = { subject, cause: clipped(latest, 300), advice, count, active };
    return {
      id,
      kind,
      priority,
      title,
      ...(type === 'alarms.handled' ? { subject } : facts),
      since: new Date(firstAt),
    };
  });
  return {
    type,
    text: `${countOf(alarms.length, 'alarm')} ${state}: ${titles.join('; ')}`,
    ids: alarms.map(({ id }) => id),
    data: { alarms: listed, unlisted: alarms.length - listed.length },
  };
}
