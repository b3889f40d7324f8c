import type { nearMissActions } from '../../shared/near-miss.ts';
import type { Handlers } from '../handlers.ts';
import type { Session } from '../session.ts';
import { markIncident } from './mark.ts';
import { addAction, changeAction, setCause, signOff } from './review.ts';
import { startMerge } from './start-merge.ts';

export function nearMissHandlers({ workstation }: Session): Handlers<keyof typeof nearMissActions> {
  const { jobs, transfers } = workstation.history;
  return {
    markIncident: (input) => markIncident(workstation, input),
    setIncidentCause: (input) => setCause(workstation, input),
    addIncidentAction: (input) => addAction(workstation, input),
    changeIncidentAction: (input) => changeAction(workstation, input),
    signOffIncident: (input) => signOff(workstation, input),
    mergeBundle: ({ upload, publicKey, ...request }) =>
      jobs.start('merge', (control) =>
        transfers.consume([upload], ([file]) =>
          startMerge(workstation, { ...request, path: file?.path ?? '', publicKey: publicKey || null }, control),
        ),
      ),
  };
}
