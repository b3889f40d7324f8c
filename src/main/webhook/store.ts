/** The webhook of one data folder: its secrets in the key store, and the rest in a file that consoles watch. */
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { jsonOrUndefined } from '../../mesh/witness/checkpoint.ts';
import type { ActionArguments } from '../../shared/contract.ts';
import { Refusal } from '../../shared/refusal.ts';
import { webhookTimingSchema, type WebhookSettings } from '../../shared/webhook.ts';
import { readJsonFile, writeJsonFile } from '../json-file.ts';
import type { Workstation } from '../workstation.ts';
import { newMessage, post } from './post.ts';
import { checkedTarget, targetSchema, whereOf, type Target } from './target.ts';

const KEY_NAME = 'webhook';
const settingsSchema = webhookTimingSchema.extend({ where: z.string(), setAt: z.number() });

export const NOT_IN_DEMO = 'The demo sends nothing to a webhook. Connect to your fleet first.';

export const settingsPath = ({ dir }: Workstation): string => join(dir, 'webhook.json');

export function readSettings(workstation: Workstation): WebhookSettings | null {
  return readJsonFile(settingsPath(workstation), settingsSchema);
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
  const { history, keys, operator: actor } = workstation;
  const target = checkedTarget({ url, secret });
  const settings = { ...timing, where: whereOf(target), setAt: Date.now() };
  const summary = `The webhook is being set to ${settings.where}`;
  await history.recordDurably({ kind: 'webhook.set', severity: 'info', summary, actor, detail: timing });
  await keys.set(KEY_NAME, JSON.stringify(target));
  await writeJsonFile(settingsPath(workstation), settings);
  return settings;
}

export async function removeWebhook(workstation: Workstation): Promise<void> {
  const { history, keys, operator: actor } = workstation;
  const summary = 'The webhook is being removed, so nobody away from the desk will be told of alarms';
  await history.recordDurably({ kind: 'webhook.removed', severity: 'warning', summary, actor });
  await keys.set(KEY_NAME, 'none');
  await rm(settingsPath(workstation), { force: true });
}

/** One attempt, past any queue. */
export async function testWebhook(workstation: Workstation): Promise<void> {
  const { history, operator: actor } = workstation;
  if (!readSettings(workstation)) throw new Refusal('No webhook is set.');
  const message = newMessage('webhook.test', 'Allstop: this is a test of the webhook.', { by: actor });
  const failure = await post(await readTarget(workstation), message);
  const summary = failure ? `The test was not delivered. ${failure.why}` : 'The webhook took a test message';
  history.record({ kind: 'webhook.tested', severity: failure ? 'warning' : 'info', summary, actor });
  if (failure) throw new Refusal(summary);
}
