/** What a screen can ask about the webhook. */

export const webhookActions = {};

export type WebhookResults = Record<never, never>;
