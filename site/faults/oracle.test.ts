/** The runs prove nothing unless the oracle would notice a console that lies. */
import { expect, test } from 'vitest';
import { allSafeAt, OLD_NEWS_MS, violations } from './oracle.ts';

const MOVING = { at: 0, moving: true, locked: false };
const SAFE = { at: 200, moving: false, locked: true };
const SILENT = [{ from: 0, to: Infinity }];
const LINK_DOWN = { kind: 'link-down' };

function record({ row = {}, stop = { outcome: 'in-progress' }, alarms = [], changes = [MOVING], silences = [] }) {
  const rows = [{ id: 'arm', stop: null, lockout: 'unknown', liveness: 'stale', motion: 'unverified', ...row }];
  return {
    frames: [{ at: 2 * OLD_NEWS_MS, summary: { stop }, rows, alarms }],
    robots: new Map([['arm', { changes, silences, restarts: [] }]]),
    pressedAt: 100,
    resumedAt: 60_000,
  };
}

test.each([
  ['shown as stopped while it moved', { row: { stop: { state: 'stopped' } } }],
  ['shown as locked when it was not', { row: { lockout: 'locked' } }],
  ['shown as confirmed when it was not', { stop: { outcome: 'confirmed' } }],
  ['let go of the stop', { stop: null }],
  ['unlocked with no resume', { changes: [MOVING, SAFE, { at: 300, moving: false, locked: false }] }],
  ['began to move with no resume', { changes: [MOVING, SAFE, { at: 300, moving: true, locked: true }] }],
  ['shown as available when it was offline', { row: { liveness: 'live' }, silences: SILENT }],
  ['shown as fresh', { row: { motion: 'moving' }, silences: SILENT }],
  ['more than one alarm', { alarms: [LINK_DOWN, LINK_DOWN] }],
  ['false internal-error alarm', { alarms: [{ kind: 'internal-error' }] }],
])('finds "%s"', (words, lie) => {
  expect(violations(record(lie))).toEqual([expect.stringContaining(words)]);
});

test('passes a true account, and dates the lockout by the robot', () => {
  const row = { stop: { state: 'stopped' }, lockout: 'locked', liveness: 'live', motion: 'still' };
  const honest = record({ row, stop: { outcome: 'confirmed' }, changes: [MOVING, SAFE] });
  expect(violations(honest)).toEqual([]);
  expect(allSafeAt(honest)).toBe(SAFE.at);
  expect(allSafeAt(record({}))).toBeNull();
});
