import { parentPort, workerData } from 'node:worker_threads';
import { failure, type Outcome } from '../../shared/recovery.ts';
import { CheckpointRefusal } from './refusal.ts';
import { CheckpointStore, type StoreOptions } from './store.ts';

export interface Job {
  options: StoreOptions;
  name: keyof CheckpointStore;
  args: unknown[];
}

function run({ options, name, args }: Job): Outcome<unknown> {
  try {
    const store = new CheckpointStore(options);
    return { ok: true, value: (store[name] as (...given: unknown[]) => unknown)(...args) };
  } catch (error) {
    if (error instanceof CheckpointRefusal) return failure(error.fault, error.message);
    throw error;
  }
}

parentPort?.postMessage(run(workerData as Job));
