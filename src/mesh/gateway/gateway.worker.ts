import { parentPort, workerData } from 'node:worker_threads';
import { Backlog } from './backlog.ts';
import { Dialler } from './dialler.ts';
import type { Order, Terms } from './messages.ts';

const backlog = new Backlog((batch) => parentPort?.postMessage(batch));
const dialler = new Dialler(workerData as Terms, backlog);

parentPort?.on('message', (order: Order) => {
  if (order.kind === 'put') dialler.circuit?.put(order.key, order.payload, order.lane);
  else if (order.kind === 'watch') dialler.watch(order);
  else if (order.kind === 'unwatch') dialler.unwatch(order.watch);
  else if (order.kind === 'next') backlog.allowNext();
  // In a worker this ends the thread alone, and its sockets and timers with it.
  else void dialler.finish().then(() => process.exit());
});
