/** What a screen can ask about the webhook. Its address and secret go to the console and never come back. */
import { z } from 'zod';

export const WEBHOOK_DEFAULTS = { waitS: 30, heartbeatS: 60 };
export const WEBHOOK_RESTORED =
  'This data folder was restored from a backup, so nothing goes to its webhook. Set the webhook again, or remove it.';

const seconds = (what: string, least: number): z.ZodNumber => {
  const rule = `${what} is a whole number of seconds from ${least} to 3,600.`;
  return z.number(rule).int(rule).min(least, rule).max(3600, rule);
};

export const webhookTimingSchema = z.object({
  /** How long an alarm may stand unacknowledged before it is sent. */
  waitS: seconds('The wait', 0).default(WEBHOOK_DEFAULTS.waitS),
  heartbeatS: seconds('The heartbeat', 5).default(WEBHOOK_DEFAULTS.heartbeatS),
});
export type WebhookTiming = z.output<typeof webhookTimingSchema>;

export const webhookActions = {
  webhook: z.undefined(),
  setWebhook: z.strictObject({
    // With the secret, this must fit the 1,280 characters of Windows Credential Manager.
    url: z.string().trim().min(1, 'Give an address.').max(1000, 'An address has at most 1,000 characters.'),
    /** Empty for a receiver that checks no signature. */
    secret: z.string().trim().max(200, 'A secret has at most 200 characters.'),
    ...webhookTimingSchema.shape,
  }),
  removeWebhook: z.undefined(),
  testWebhook: z.undefined(),
};

export interface WebhookSettings extends WebhookTiming {
  /** Enough of the address to recognise it, and too little to use it. */
  where: string;
  setAt: number;
  /** They came out of a backup, and nothing is sent until they are set again. */
  restored: boolean;
}

export interface WebhookDelivery {
  deliveredAt: number | null;
  /** Why the latest attempt failed; null if it did not. */
  failure: string | null;
  waiting: number;
  /** Messages given up on since the console opened. */
  dropped: number;
}

export interface WebhookResults {
  /** `delivery` is null while this console is not sending, as when it has no fleet. */
  webhook: { settings: WebhookSettings | null; delivery: WebhookDelivery | null };
  setWebhook: null;
  removeWebhook: null;
  /** Refused, with the reason, unless the receiver took it. */
  testWebhook: null;
}
