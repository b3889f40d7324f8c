import type { rosterActions, RosterResults } from '../../shared/roster.ts';
import type { Handlers } from '../handlers.ts';
import type { Session } from '../session.ts';
import { rosterFromCsv, rosterToCsv } from './roster-csv.ts';
import type { RosterDesk } from './roster-desk.ts';

export async function importRoster(desk: RosterDesk, bytes: Uint8Array): Promise<RosterResults['importRoster']> {
  const { changes, ignoredColumns } = rosterFromCsv(bytes);
  return { ...(await desk.change(changes)), ignoredColumns };
}

export function rosterHandlers(session: Session): Handlers<keyof typeof rosterActions> {
  const desk = (): RosterDesk => session.requireStation().rosterDesk;
  return {
    listRoster: () => ({ lines: desk().lines(), holds: desk().holds.list() }),
    changeRoster: (change) =>
      desk()
        .change([change])
        .then(() => null),
    renamePeer: ({ from, to }) => desk().rename(from, to),
    importRoster: ({ base64 }) => importRoster(desk(), Buffer.from(base64, 'base64')),
    exportRoster: () => rosterToCsv(desk().lines()),
    placeHold: ({ target, reason }) => desk().holds.place(target, reason),
    releaseHold: ({ id, reason }) => desk().holds.release(id, reason),
    watchCamera: ({ watcher, peer, camera }) =>
      desk().cameras.look(watcher, session.requireStation().requirePeer(peer), camera),
    leaveCamera: ({ watcher }) => session.station?.rosterDesk.cameras.leave(watcher),
  };
}
