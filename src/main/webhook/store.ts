/** The webhook of one data folder: its secrets in the key store, and the rest in a file that consoles watch. */
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { ActionArguments } from '../../shared/contract.ts';
import { jsonOrUndefined } from '../../shared/json.ts';
import { Refusal } from '../../shared/refusal.ts';
import { WEBHOOK_RESTORED, webhookTimingSchema, type WebhookSettings } from '../../shared/webhook.ts';
import { readJsonFile, writeJsonFile } from '../json-file.ts';
import { readIfPresent } from '../keys/files.ts';
import type { Workstation } from '../workstation.ts';
import { newMessage, post } from './post.ts';
import { checkedTarget, targetSchema, whereOf, type Target } from './target.ts';

const KEY_NAME = 'webhook';
const NONE_SET = 'No webhook is set.';
const settingsSchema = webhookTimingSchema.extend({
  where: z.string(),
  setAt: z.number(),
  restored: z.boolean().default(false),
});

export const NOT_IN_DEMO = 'The demo sends nothing to a webhook. Connect to your fleet first.';

type Folder = Pick<Workstation, 'dir'>;

export const settingsPath = ({ dir }: Folder): string => join(dir, 'webhook.json');

export function readSettings(folder: Folder): WebhookSettings | null {
  return readJsonFile(settingsPath(folder), settingsSchema);
}

/** A restored copy's heartbeat would cover for the real console's silence. Returns whether there was a webhook. */
export async function pauseRestoredWebhook(folder: Folder): Promise<boolean> {
  // Damaged settings send nothing as it is, and are no reason to refuse a restore.
  const { data } = settingsSchema.safeParse(jsonOrUndefined(String(await readIfPresent(settingsPath(folder)))));
  if (data) await writeJsonFile(settingsPath(folder), { ...data, restored: true });
  return data !== undefined;
}

export async function readTarget({ keys }: Workstation): Promise<Target> {
  const { data } = targetSchema.safeParse(jsonOrUndefined((await keys.get(KEY_NAME)) ?? ''));
  if (!data) throw new Refusal("The key store does not hold the webhook's address. Set the webhook again.");
  return checkedTarget(data);
}

export async function setWebhook(
  workstation: Workstation,
  { url, secret, ...timing }: ActionArguments<'setWebhook'>,
): Promise<WebhookSettings> {
  const { history, keys, signIn } = workstation;
  const actor = signIn.require('change the webhook');
  const target = checkedTarget({ url, secret });
  const settings = { ...timing, where: whereOf(target), setAt: Date.now(), restored: false };
  const summary = `The webhook is being set to ${settings.where}`;
  await history.recordDurably({ kind: 'webhook.set', severity: 'info', summary, actor, detail: timing });
  await keys.set(KEY_NAME, JSON.stringify(target));
  await writeJsonFile(settingsPath(workstation), settings);
  return settings;
}

export async function removeWebhook(workstation: Workstation): Promise<void> {
  const { history, keys, signIn } = workstation;
  const actor = signIn.require('remove the webhook');
  if (!existsSync(settingsPath(workstation))) throw new Refusal(NONE_SET);
  const summary = 'The webhook is being removed, so nobody away from the desk will be told of alarms';
  await history.recordDurably({ kind: 'webhook.removed', severity: 'warning', summary, actor });
  await rm(settingsPath(workstation), { force: true });
  await keys.delete(KEY_NAME);
}

/** One attempt, past any queue. */
export async function testWebhook(workstation: Workstation): Promise<void> {
  const { history, operator: actor } = workstation;
  const settings = readSettings(workstation);
  if (!settings || settings.restored) throw new Refusal(settings ? WEBHOOK_RESTORED : NONE_SET);
  const message = newMessage('webhook.test', 'Allstop: this is a test of the webhook.', { by: actor });
  const failure = await post(await readTarget(workstation), message);
  const summary = failure ? `The test was not delivered. ${failure.why}` : 'The webhook took a test message';
  history.record({ kind: 'webhook.tested', severity: failure ? 'warning' : 'info', summary, actor });
  if (failure) throw new Refusal(summary);
}
