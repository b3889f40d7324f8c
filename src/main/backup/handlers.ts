import type { Handlers } from '../handlers.ts';
import type { Session } from '../session.ts';
import type { backupActions } from '../../shared/backup.ts';

export function backupHandlers(session: Session): Handlers<keyof typeof backupActions> {
  void session;
  return {};
}
