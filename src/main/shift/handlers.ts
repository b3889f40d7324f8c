import type { Handlers } from '../handlers.ts';
import type { Session } from '../session.ts';
import type { shiftActions } from '../../shared/shift.ts';

export function shiftHandlers(session: Session): Handlers<keyof typeof shiftActions> {
  return { signOut: () => session.workstation.signIn.signOut() };
}
