/** Calls between the console and the history's worker threads, in both directions. */
import { extname } from 'node:path';
import { parentPort, Worker, workerData, type MessagePort } from 'node:worker_threads';
import { errorCode } from '../../shared/error-code.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';

export type Remote<Api> = {
  [Name in keyof Api]: Api[Name] extends (...input: infer Input) => infer Result
    ? (...input: Input) => Promise<Awaited<Result>>
    : never;
};

type Message =
  | { id: number; name: string; input: unknown[] }
  | { id: number; result: unknown }
  | { id: number; failure: string; refusal: boolean };

const STORAGE_FAULTS: [RegExp, string][] = [
  [/^(SQLITE_FULL|ENOSPC|EDQUOT)/, 'The disk is full'],
  [/^SQLITE_(BUSY|LOCKED)/, 'Another program has locked the history'],
  [
    /^SQLITE_(CORRUPT|NOTADB)/,
    'The history is damaged. It is kept as it is; `allstop audit set-aside` starts a new one',
  ],
  [/^(SQLITE_(IOERR|CANTOPEN|READONLY|PERM)|E[A-Z]+$)/, 'A file cannot be read or written'],
];

/** Trouble with the disk or the database is the operator's to fix. Anything else stays a fault of ours. */
export function asRefusal(error: unknown): unknown {
  const fault = STORAGE_FAULTS.find(([pattern]) => pattern.test(errorCode(error)));
  return fault ? new Refusal(`${fault[1]} (${messageOf(error)}).`, { cause: error }) : error;
}

function connect<Api>(port: Worker | MessagePort, served: object): { remote: Remote<Api>; fail(error: Error): void } {
  const waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  let lastId = 0;

  async function answer(id: number, name: string, input: unknown[]): Promise<void> {
    try {
      const result: unknown = await Reflect.apply(Reflect.get(served, name) as () => unknown, served, input);
      port.postMessage({ id, result });
    } catch (thrown) {
      const error = asRefusal(thrown);
      port.postMessage({ id, failure: messageOf(error), refusal: error instanceof Refusal });
    }
  }

  port.on('message', (message: Message) => {
    if ('name' in message) {
      void answer(message.id, message.name, message.input);
      return;
    }
    const caller = waiting.get(message.id);
    waiting.delete(message.id);
    if ('result' in message) caller?.resolve(message.result);
    else caller?.reject(message.refusal ? new Refusal(message.failure) : new Error(message.failure));
  });

  const call = (name: string | symbol, input: unknown[]): Promise<unknown> =>
    new Promise((resolve, reject) => {
      port.postMessage({ id: ++lastId, name, input });
      waiting.set(lastId, { resolve, reject });
    });

  return {
    remote: new Proxy(
      {},
      {
        get:
          (_, name) =>
          (...input: unknown[]) =>
            call(name, input),
      },
    ) as Remote<Api>,
    fail(error) {
      for (const caller of waiting.values()) caller.reject(error);
      waiting.clear();
    },
  };
}

/** In a worker: serves what `create` returns, giving it the data folder and the console's side to call. */
export function serve<Host>(create: (dir: string, host: Remote<Host>) => object): void {
  if (!parentPort) throw new Error('This module runs in a worker thread');
  const served = {};
  Object.assign(served, create(workerData as string, connect<Host>(parentPort, served).remote));
}

interface ThreadOptions {
  /** A module in the worker's folder, for a worker that is not the history's. */
  beside?: string;
  /** Left alone, V8 lets each busy thread's nursery grow past 100 MB. A smaller one slows long work. */
  nurseryMb?: number;
  /** Ends the worker after this long without a call, to give its memory back. */
  idleMs?: number;
}

/** A worker that starts at its first call, and again after it dies. It keeps the process alive only during a call. */
export class Thread<Api> {
  readonly #start: () => Worker;
  readonly #host: object;
  readonly #idle: NodeJS.Timeout | undefined;
  #running: { worker: Worker; remote: Remote<Api>; calls: Set<Promise<unknown>> } | undefined;

  constructor(name: string, dir: string, host: object, options: ThreadOptions = {}) {
    const { beside = import.meta.url, nurseryMb = 4, idleMs } = options;
    const url = new URL(`./${name}.worker${extname(beside)}`, beside);
    this.#start = () => new Worker(url, { workerData: dir, resourceLimits: { maxYoungGenerationSizeMb: nurseryMb } });
    this.#host = host;
    const endIfIdle = (): void => void (this.#running?.calls.size === 0 && this.kill());
    this.#idle = idleMs === undefined ? undefined : setTimeout(endIfIdle, idleMs).unref();
  }

  get started(): boolean {
    return this.#running !== undefined;
  }

  async call<Result>(work: (remote: Remote<Api>) => Promise<Result>): Promise<Result> {
    const { worker, remote, calls } = (this.#running ??= this.#launch());
    const result = work(remote);
    if (calls.add(result).size === 1) worker.ref();
    try {
      return await result;
    } finally {
      calls.delete(result);
      if (calls.size === 0 && this.started) worker.unref();
      this.#idle?.refresh();
    }
  }

  /** Lets the calls in progress finish first. */
  async stop(): Promise<void> {
    await Promise.allSettled([...(this.#running?.calls ?? [])]);
    await this.kill();
  }

  async kill(): Promise<void> {
    const worker = this.#running?.worker;
    this.#running = undefined;
    worker?.ref();
    await worker?.terminate();
  }

  #launch(): { worker: Worker; remote: Remote<Api>; calls: Set<Promise<unknown>> } {
    const worker = this.#start();
    const link = connect<Api>(worker, this.#host);
    const ended = (error: Error): void => {
      if (this.#running?.worker === worker) this.#running = undefined;
      link.fail(error);
    };
    worker.on('error', ended).on('exit', () => {
      ended(new Error("The history's worker thread ended"));
    });
    return { worker, remote: link.remote, calls: new Set() };
  }
}
