/** How an operator fills in the shift's forms. */
import type { Page } from '@playwright/test';
import { button } from './support/screens.ts';

export const card = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
export const passphraseOf = (name: string) => `passphrase of ${name}`;

export async function submit(page: Page, fields: Record<string, string>, action: string) {
  const form = page.locator('form').filter({ has: button(page, action) });
  for (const [label, value] of Object.entries(fields)) await form.getByLabel(label, { exact: true }).fill(value);
  await button(form, action).click();
}

export const identify = (page: Page, who: string, name: string, action: string) =>
  submit(page, { [who]: name, [`${who}’s passphrase`]: passphraseOf(name) }, action);
