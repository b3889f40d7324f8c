import type { supportActions } from '../../shared/support.ts';
import type { FleetHome } from '../data-dir.ts';
import type { Handlers } from '../handlers.ts';
import type { Session } from '../session.ts';
import { note } from './log.ts';
import { supportBundle } from './support-bundle.ts';

export function supportHandlers(
  session: Session,
  dataDir: string,
  home: FleetHome,
): Handlers<keyof typeof supportActions> {
  return {
    supportBundle: () => supportBundle(dataDir, home, session.scene().summary),
    logScreenFault: ({ text }) => note('screen-fault', text),
  };
}
