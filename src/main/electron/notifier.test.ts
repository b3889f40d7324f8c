import { expect, test, vi } from 'vitest';
import { Notifier } from './notifier.ts';

const notice = (title: string) => ({ title, body: '', urgent: false });

test('a slow desktop is left showing the latest notice alone, and a failure holds up no later one', async () => {
  const onScreen = new Set<string>();
  const posted: string[] = [];
  const answer = Promise.withResolvers<void>();
  const onFailure = vi.fn();
  const notifier = new Notifier(async ({ title }) => {
    posted.push(title);
    await answer.promise;
    if (title === 'refused') throw new Error('No.');
    onScreen.add(title);
    return () => void onScreen.delete(title);
  }, onFailure);

  for (const title of ['confirmed', 'passed over', 'not confirmed']) notifier.show('stop', notice(title));
  answer.resolve();
  await expect.poll(() => [...onScreen]).toEqual(['not confirmed']);
  expect(posted).toEqual(['confirmed', 'not confirmed']);

  notifier.show('stop', notice('refused'));
  await expect.poll(() => onFailure.mock.calls).toHaveLength(1);
  notifier.show('stop', notice('again'));
  notifier.show('alarm', notice('alarm'));
  await expect.poll(() => [...onScreen].sort()).toEqual(['again', 'alarm']);
  notifier.show('stop', null);
  await expect.poll(() => [...onScreen]).toEqual(['alarm']);
});
