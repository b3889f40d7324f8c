import { expect, test, vi } from 'vitest';
import { AlarmBoard } from '../alarms/board.ts';
import { alsoLogging } from './from-history.ts';
import { note } from './log.ts';

vi.mock('./log.ts');

test("the console's own troubles are logged, and what peers and operators say is only recorded", () => {
  const history = { record: vi.fn(), recordSample: vi.fn(), recordDurably: vi.fn() };
  const logging = alsoLogging(history);
  const board = new AlarmBoard(logging, []);
  board.setCondition('history-failing', [[null, 'The disk is full.']]);
  board.raise('stop-replay', 'arm-1', "A peer's words");
  logging.record({ kind: 'incident.note', severity: 'info', summary: "An operator's words" });
  logging.recordSample('fault', {
    kind: 'console.fault',
    severity: 'critical',
    summary: '',
    detail: { stack: 'at x' },
  });
  expect(vi.mocked(note).mock.calls).toEqual([
    ['alarm', expect.stringContaining('The disk is full.')],
    ['fault', 'at x'],
  ]);
  expect([history.record.mock.calls.length, history.recordSample.mock.calls.length]).toEqual([1, 3]);
});
