import { test as base } from '@playwright/test';
import { Workstation } from './workstation.ts';

export { expect } from '@playwright/test';

export const test = base.extend<{ user: number | undefined; workstation: Workstation }>({
  user: [undefined, { option: true }],
  workstation: async ({ user }, use, testInfo) => {
    const workstation = new Workstation(user);
    await use(workstation);
    // Printed, because the reporter would cut an attachment short.
    if (testInfo.status !== testInfo.expectedStatus) console.error(workstation.transcript.slice(-20_000));
    await workstation.close();
  },
});
