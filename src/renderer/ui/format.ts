/** A formatter is slow to make, so each is made once, and not before the stop control has been drawn. */
function lazily<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= make());
}

const number = lazily(() => new Intl.NumberFormat('en-US', { maximumFractionDigits: 2 }));
const clock = lazily(() => new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' }));
const dayAndClock = lazily(() => new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'medium' }));
const exact = lazily(
  () =>
    new Intl.DateTimeFormat('sv-SE', {
      year: 'numeric',
      month: '2-digit',
      day: '2-digit',
      hour: '2-digit',
      minute: '2-digit',
      second: '2-digit',
      fractionalSecondDigits: 3,
      timeZoneName: 'shortOffset',
    }),
);

export function formatNumber(value: number): string {
  return number().format(value);
}

export function formatDuration(ms: number): string {
  if (ms < 1) return '<1 ms';
  return ms < 1000 ? `${ms.toFixed(0)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function formatAge(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (seconds < 2) return 'just now';
  if (seconds < 120) return `${String(seconds)} s ago`;
  if (seconds < 7200) return `${String(Math.floor(seconds / 60))} min ago`;
  if (seconds < 172_800) return `${String(Math.floor(seconds / 3600))} h ago`;
  return `${String(Math.floor(seconds / 86_400))} days ago`;
}

/** The time of day, with the date unless it is today's. */
export function formatTime(at: number): string {
  return (new Date(at).toDateString() === new Date().toDateString() ? clock : dayAndClock)().format(at);
}

/** To the millisecond, with the zone. A sender can claim a time that no calendar holds; that stays a number. */
export function formatExactTime(at: number): string {
  return Number.isNaN(new Date(at).getTime()) ? String(at) : exact().format(at).replace(',', '.');
}
