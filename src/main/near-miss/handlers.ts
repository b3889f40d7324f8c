import type { Handlers } from '../handlers.ts';
import type { Session } from '../session.ts';
import type { nearMissActions } from '../../shared/near-miss.ts';

export function nearMissHandlers(session: Session): Handlers<keyof typeof nearMissActions> {
  void session;
  return {};
}
