import type { Handlers } from '../handlers.ts';
import type { Session } from '../session.ts';
import type { webhookActions } from '../../shared/webhook.ts';

export function webhookHandlers(session: Session): Handlers<keyof typeof webhookActions> {
  void session;
  return {};
}
