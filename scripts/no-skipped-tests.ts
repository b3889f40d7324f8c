/** Under CI a skipped test is a failure, so that a missing tool cannot pass for a green run. */
import type { FullResult, Reporter as PlaywrightReporter, Suite } from '@playwright/test/reporter';
import type { Reporter as VitestReporter } from 'vitest/node';

function complainOf(skipped: string[]): boolean {
  for (const name of skipped) console.error(`Skipped, which CI counts as a failure: ${name}`);
  return skipped.length > 0;
}

export const noSkippedVitestTests: VitestReporter = {
  onTestRunEnd(modules) {
    const skipped = modules.flatMap(({ children }) => [
      ...children.allTests('skipped'),
      ...[...children.allSuites()].filter((suite) => suite.state() === 'skipped'),
    ]);
    if (complainOf(skipped.map(({ fullName }) => fullName))) process.exitCode = 1;
  },
};

export default class NoSkippedPlaywrightTests implements PlaywrightReporter {
  #suite: Suite | undefined;

  onBegin(_config: unknown, suite: Suite): void {
    this.#suite = suite;
  }

  onEnd({ status }: FullResult): Promise<Pick<FullResult, 'status'>> {
    const skipped = this.#suite?.allTests().filter((test) => test.outcome() === 'skipped') ?? [];
    return Promise.resolve({ status: complainOf(skipped.map((test) => test.title)) ? 'failed' : status });
  }
}
