import { defineConfig } from 'vitest/config';
import { noSkippedVitestTests } from './scripts/no-skipped-tests.ts';

import './scripts/isolate-tests.ts';

export default defineConfig({
  test: {
    reporters: process.env.CI ? ['default', noSkippedVitestTests] : ['default'],
    projects: [
      {
        test: {
          name: 'unit',
          include: ['src/**/*.test.{ts,tsx}', 'scripts/**/*.test.ts', 'bench/**/*.test.ts'],
          testTimeout: 60_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 20_000 } },
        },
      },
      ...['interop', 'site'].map((name) => ({
        test: {
          name,
          include: [`${name}/**/*.test.ts`],
          fileParallelism: false,
          testTimeout: 180_000,
          hookTimeout: 180_000,
          expect: { poll: { timeout: 30_000 } },
        },
      })),
    ],
  },
});
