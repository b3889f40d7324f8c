/** Runs jobs one at a time, in order. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();

  run<Value>(job: () => Value | Promise<Value>): Promise<Value> {
    const result = this.#last.then(job);
    this.#last = result.catch(() => undefined);
    return result;
  }

  async drained(): Promise<void> {
    await this.#last;
  }
}
