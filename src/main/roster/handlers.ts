import type { Handlers } from '../handlers.ts';
import type { Session } from '../session.ts';
import type { rosterActions } from '../../shared/roster.ts';

export function rosterHandlers(session: Session): Handlers<keyof typeof rosterActions> {
  void session;
  return {};
}
