import { afterEach, expect, test, vi } from 'vitest';
import type { Update } from '../../shared/view.ts';
import { CONTACT_TIMEOUT_MS } from '../../shared/transport.ts';
import { follow } from './follow.ts';
import { sampleRow, sampleUpdate, stoppedPeer } from './samples.ts';
import { ViewStore } from './view-store.ts';

afterEach(() => void vi.useRealTimers());

test('a change to one row of a thousand is told to that row alone', () => {
  const store = new ViewStore();
  const peers = Array.from({ length: 1000 }, (_, index) => sampleRow(`arm-${index}`));
  store.apply(sampleUpdate({ full: true, peers }));
  const told: string[] = [];
  for (const { id } of peers) store.subscribeToRow(id, () => told.push(id));

  const rows = store.rows;
  store.apply(sampleUpdate());
  expect(store.rows).toBe(rows);
  store.apply(sampleUpdate({ peers: [sampleRow('arm-7', { activity: 'idle' })], removedPeers: ['arm-9'] }));
  expect(told).toEqual(['arm-7', 'arm-9']);
  expect(store.row('arm-7')?.activity).toBe('idle');
  expect(store.rows).toHaveLength(999);
});

test('an update in parts is shown once, whole', () => {
  const store = new ViewStore();
  store.apply(sampleUpdate({ full: true, peers: ['a', 'b', 'c'].map((id) => sampleRow(id, { stop: stoppedPeer })) }));
  const shown: string[][] = [];
  store.subscribe(() => shown.push(store.rows.map(({ id, stop }) => `${id} ${stop?.state}`)));
  store.apply(sampleUpdate({ peers: [sampleRow('a')], removedPeers: ['c'], continues: true }));
  store.apply(sampleUpdate({ peers: [sampleRow('b')] }));
  expect(shown).toEqual([['a undefined', 'b undefined']]);
});

test('a full update leaves nothing of the fleet before it', () => {
  const store = new ViewStore();
  store.apply(sampleUpdate({ full: true, peers: [sampleRow('demo-arm')] }));
  store.apply(sampleUpdate({ full: true, peers: [sampleRow('real-arm')] }));
  expect(store.rows.map((row) => row.id)).toEqual(['real-arm']);
});

test('when updates cease nothing is live or stopped, ages go on, and the next update restores the picture', () => {
  vi.useFakeTimers();
  const store = new ViewStore();
  let deliver!: (update: Update) => void;
  follow({ subscribe: (listener) => ((deliver = listener), () => {}) }, store);
  const row = sampleRow('arm', { stop: stoppedPeer, lockout: 'locked', motion: 'still' });
  deliver(sampleUpdate({ full: true, now: 5000, peers: [row] }));

  vi.advanceTimersByTime(CONTACT_TIMEOUT_MS - 1);
  expect(store.contact).toBe('live');
  vi.advanceTimersByTime(2001);
  expect(store).toMatchObject({ contact: 'lost', now: 10_000 });
  expect(store.row('arm')).toMatchObject({
    liveness: 'unknown',
    lastHeardAt: 5000,
    lockout: 'unknown',
    motion: 'unverified',
    stop: null,
  });

  deliver(sampleUpdate());
  expect(store.contact).toBe('live');
  expect(store.rows).toEqual([row]);
});
