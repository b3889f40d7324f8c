// Made on first use, since loading collation tables would hold up the launch of a stop.
let collator: Intl.Collator | undefined;

export function byId(left: { id: string }, right: { id: string }): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(left.id, right.id);
}

export function milliseconds(value: number | null | undefined): string {
  return typeof value === 'number' ? `${value.toFixed(0)} ms` : '-';
}
