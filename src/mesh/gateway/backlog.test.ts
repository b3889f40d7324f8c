import { expect, test } from 'vitest';
import { WATCH_CAPACITY } from '../link.ts';
import { Backlog, MAX_QUEUE_BYTES } from './backlog.ts';

const sample = (key, rest = {}) => ({ kind: 'sample', key: String(key), payload: null, ...rest });

/** A backlog whose reader has yet to finish with the first batch. */
function behind() {
  const batches = [];
  const backlog = new Backlog((batch) => batches.push(batch));
  backlog.add({ kind: 'up' });
  const readAll = () => {
    for (let count = 0; count < batches.length; count++) backlog.allowNext();
    return batches.slice(1).flat();
  };
  return { backlog, readAll };
}

test('a stop overtakes waiting telemetry, of which the oldest is dropped', () => {
  const { backlog, readAll } = behind();
  for (let index = 1; index <= 20_000; index++) backlog.addLatest(sample(index));
  backlog.add(sample('stop'));
  const keys = readAll().map(({ key }) => key);
  expect([keys[0], keys.at(-1), keys.includes('10000')]).toEqual(['stop', '20000', false]);
});

test('a watch keeps only its latest few', () => {
  const { backlog, readAll } = behind();
  for (let index = 1; index <= 100; index++) backlog.addLatest(sample(index, { watch: 1 }));
  expect(readAll().map(({ key }) => Number(key))).toEqual([97, 98, 99, 100].slice(-WATCH_CAPACITY));
});

test('telemetry from before a break is not delivered after it', () => {
  const { backlog, readAll } = behind();
  backlog.addLatest(sample('old'));
  backlog.add({ kind: 'down', problem: '' });
  backlog.add({ kind: 'up' });
  expect(readAll().map(({ kind }) => kind)).toEqual(['down', 'up']);
});

test('lossless samples are all kept in order, and it says when there are too many', () => {
  const { backlog, readAll } = behind();
  const payload = new Uint8Array(MAX_QUEUE_BYTES / 100);
  const sent = Array.from({ length: 101 }, (_, index) => sample(index, { payload }));
  for (const news of sent) backlog.add(news);
  expect(backlog.isFull).toBe(true);
  expect(readAll().map(({ key }) => key)).toEqual(sent.map(({ key }) => key));
  expect(backlog.isFull).toBe(false);
});
