import type { backupActions } from '../../shared/backup.ts';
import { Refusal } from '../../shared/refusal.ts';
import { asRefusal } from '../audit/thread.ts';
import type { Handlers } from '../handlers.ts';
import type { Session } from '../session.ts';
import { requireFullPath, type Backups } from './backups.ts';
import { declareLoss, replaceLostKey, revokeLostKeys } from './loss.ts';
import { lossReport } from './outstanding.ts';
import { restoreBackup } from './restore.ts';

export function backupHandlers(session: Session): Handlers<keyof typeof backupActions> {
  const { workstation, backups } = session;
  const { tasks } = workstation.history;
  const real = (): Backups => {
    if (session.isDemo) throw new Refusal('The demo is not backed up. Connect to your fleet first.');
    return backups;
  };
  return {
    backupStatus: () => backups.status(),
    setUpBackups: (input) => real().setUp(input),
    turnOffBackups: () => real().turnOff(),
    backUpNow: () => real().backUp(),
    restoreBackup({ backup, passphrase }) {
      const request = { backup: requireFullPath(backup), passphrase, dataDir: session.dataDir, env: session.env };
      return backups
        .track((control) => restoreBackup(request, control))
        .catch((error: unknown) => Promise.reject(asRefusal(error) as Error));
    },
    listArchives: () => tasks.archives(),
    archiveHistory: ({ before, folder }) =>
      backups.track((control) => tasks.archive(before, folder === undefined ? null : requireFullPath(folder), control)),
    declareLoss: ({ reason }) => declareLoss(session.requireStation(), reason),
    revokeLostKeys: () => revokeLostKeys(session.requireStation()),
    replaceLostKey: () => replaceLostKey(session.requireStation()),
    lossReport: () => lossReport(session.requireStation()),
  };
}
