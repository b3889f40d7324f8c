import { defineConfig } from '@playwright/test';
import type { HostOption } from './e2e/support/fixture.ts';

import './scripts/isolate-tests.ts';

export default defineConfig<object, HostOption>({
  // Each test runs a console, a fleet and a browser, and the fleet's timing rules are real.
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: process.env.CI ? [['list'], ['./scripts/no-skipped-tests.ts']] : 'list',
  testMatch: '**/*.spec.ts',
  // A test that has meaning in one host alone carries that host's tag, and is not skipped in the other but left out.
  projects: [
    { name: 'electron', testDir: 'e2e', grepInvert: /@browser/, use: { host: 'electron' } },
    { name: 'browser', testDir: 'e2e', grepInvert: /@electron/, use: { host: 'browser' } },
    { name: 'interop', testDir: 'interop', timeout: 300_000, use: { host: 'electron' } },
    { name: 'install', testDir: 'install', timeout: 600_000, expect: { timeout: 60_000 } },
  ],
});
