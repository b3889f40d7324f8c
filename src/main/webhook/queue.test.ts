/** What is sent and when, on a clock of the test's own. */
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { AlarmBoard } from '../alarms/board.ts';
import { AlarmNews, MAX_LISTED } from './alarm-news.ts';
import { MAX_ATTEMPTS, MAX_WAITING, Outbox, type Letter } from './outbox.ts';

const letter = (id: string, more: Partial<Letter> = {}): Letter => ({ id, type: 'test', body: '', ...more });
const refused = { why: 'The receiver answered 500.' };

function desk(waitMs: number) {
  const [board, news] = [new AlarmBoard(null, []), new AlarmNews()];
  const at = (now: number) => news.next(board.view().alarms, waitMs, now).map(({ type, ids }) => [type, ...ids]);
  return { board, news, at };
}

test('an alarm goes once, after its wait, and not at all if it is dealt with first', () => {
  const { board, at } = desk(30_000);
  for (const peer of ['left', 'acknowledged', 'shelved']) board.raise('peer-lost', peer, '');
  board.raise('webhook-failing', null, '');
  expect(at(0)).toEqual([]);
  board.acknowledge(['peer-lost/acknowledged'], 'day-shift', '');
  board.setShelf('peer-lost/shelved', { by: 'day-shift', until: Infinity, comment: '' });
  expect(at(29_999)).toEqual([]);
  expect(at(30_000)).toEqual([['alarms.unacknowledged', 'peer-lost/left']]);
  expect(at(900_000)).toEqual([]);
  board.acknowledge(['peer-lost/left'], 'day-shift', '');
  expect(at(900_001)).toEqual([['alarms.handled', 'peer-lost/left']]);
  expect(at(999_999)).toEqual([]);
});

test('a flood is gathered into few messages, and never delays a high alarm', () => {
  const { board, at } = desk(0);
  const kinds = ['stale-message', 'future-message', 'backup-failing', 'certificate-expiring', 'peer-lost'] as const;
  const sent = kinds.flatMap((kind, now) => (board.raise(kind, null, ''), at(now)));
  expect(sent).toHaveLength(3);
  board.raise('moving-after-stop', 'arm-1', '');
  expect(at(10)[0].slice(1).sort()).toEqual(['certificate-expiring', 'moving-after-stop/arm-1', 'peer-lost']);
});

test("a message is bounded, and its text holds none of a peer's words", () => {
  const { board, news } = desk(0);
  const model = board.raise('peer-lost', '<!channel>', `<!channel>${'x'.repeat(100_000)}`);
  const alarms = Array.from({ length: 100 }, (_, index) => ({ ...model, id: String(index) }));
  const [{ text, data }] = news.next(alarms, 0, 0);
  expect(text).toBe(`100 alarms not acknowledged: ${model.title}`);
  expect(data.unlisted).toBe(100 - MAX_LISTED);
  expect(JSON.stringify(data).length).toBeLessThan(20_000);
});

test('the wait doubles up to two minutes, and a message is given up on', () => {
  const outbox = new Outbox();
  const ends: boolean[] = [];
  outbox.add(letter('never taken', { onEnd: (delivered) => ends.push(delivered) }));
  outbox.add(letter('next'));
  let now = 0;
  for (const longest of [2, 4, 8, 16, 32, 64, 120, 120].slice(0, MAX_ATTEMPTS).map((seconds) => seconds * 1000)) {
    expect(outbox.due(now)?.id).toBe('never taken');
    outbox.settle(outbox.due(now)!, refused, now);
    expect(outbox.due(now + longest * 0.74)).toBeUndefined();
    now += longest;
  }
  expect([ends, outbox.due(now)?.id, outbox.delivery.dropped]).toEqual([[false], 'next', 1]);
  outbox.settle(outbox.due(now)!, { ...refused, retryAfterMs: Infinity }, now);
  expect([outbox.due(now + 899_999), outbox.due(now + 900_000)?.id]).toEqual([undefined, 'next']);
  outbox.settle(outbox.due(Infinity)!, { ...refused, gone: true }, now);
  expect(outbox.due(Infinity)).toBeUndefined();
});

test('whatever the receiver does, the queue is bounded and each message ends once', async () => {
  const steps = fc.array(fc.constantFrom('add', 'add', 'add', 'beat', 'taken', 'refused'), { minLength: 200 });
  await fc.assert(
    fc.property(steps, (made) => {
      const outbox = new Outbox();
      const [added, ended]: string[][] = [[], []];
      for (const [index, step] of made.entries()) {
        const [id, due] = [String(index), outbox.due(Infinity)];
        if (step === 'add') outbox.add(letter((added.push(id), id), { onEnd: () => ended.push(id) }));
        else if (step === 'beat') outbox.setHeartbeat(letter(id));
        else if (due) outbox.settle(due, step === 'taken' ? null : refused, 0);
        expect(outbox.delivery.waiting).toBeLessThanOrEqual(MAX_WAITING + 1);
      }
      for (let due; (due = outbox.due(Infinity));) outbox.settle(due, null, 0);
      expect(ended).toEqual(added);
    }),
    { seed: 8, numRuns: 30 },
  );
});
