import { Refusal } from '../../shared/refusal.ts';
import type { webhookActions } from '../../shared/webhook.ts';
import type { Handlers } from '../handlers.ts';
import type { Session } from '../session.ts';
import type { Workstation } from '../workstation.ts';
import { NOT_IN_DEMO, readSettings, removeWebhook, setWebhook, testWebhook } from './store.ts';

export function webhookHandlers(session: Session): Handlers<keyof typeof webhookActions> {
  const real = (): Workstation => {
    if (session.isDemo) throw new Refusal(NOT_IN_DEMO);
    return session.workstation;
  };
  return {
    webhook: () => ({ settings: readSettings(real()), delivery: session.webhook?.delivery ?? null }),
    setWebhook: (input) => setWebhook(real(), input),
    removeWebhook: () => removeWebhook(real()),
    testWebhook: () => testWebhook(real()),
  };
}
