/** What each of the contract's actions does on the fleet that is open. The stop is not among them. */
import type { ActionName } from '../shared/contract.ts';
import { linkVariablesIn } from '../shared/fleet-variables.ts';
import { Refusal } from '../shared/refusal.ts';
import type { SettingsView } from '../shared/view.ts';
import { backupHandlers } from './backup/handlers.ts';
import type { FleetHome } from './data-dir.ts';
import { supportHandlers } from './diagnostics/handlers.ts';
import type { FleetSwitch } from './fleet-switch.ts';
import { peerDetail } from './fleet/peer-view.ts';
import type { Handlers } from './handlers.ts';
import { nearMissHandlers } from './near-miss/handlers.ts';
import type { Credentials } from './operator/credentials.ts';
import { recoveryHandlers } from './recovery/recovery.ts';
import { rosterHandlers } from './roster/handlers.ts';
import type { Session } from './session.ts';
import { choiceAt } from './settings/saved-fleets.ts';
import { shiftHandlers } from './shift/handlers.ts';
import type { Station } from './station.ts';
import { webhookHandlers } from './webhook/handlers.ts';

export type Actions = Handlers<Exclude<ActionName, 'stop'>>;

export function actionsFor(fleets: FleetSwitch): Actions {
  const { session, home } = fleets;
  const { operators, history } = session.workstation;
  const station = (): Station => session.requireStation();
  return {
    ...history.actions,
    ...supportHandlers(session, session.dataDir, home),
    ...rosterHandlers(session),
    ...shiftHandlers(session),
    ...webhookHandlers(session),
    ...backupHandlers(session),
    ...nearMissHandlers(session),
    ...recoveryHandlers(() => station().recovery),
    stopPeer: ({ peer }) => station().stopPeer(peer),
    resume: ({ reason, shown }) => {
      const { latch, resumer } = station();
      const unseen = latch.stops.some(({ id }) => shown?.includes(id) === false);
      return resumer.resume(reason, unseen ? -Infinity : Date.now());
    },
    retirePeer: ({ peer }) => station().rosterDesk.retire(peer),
    peerDetail: ({ peer }) => peerDetail(station().requirePeer(peer)),
    probeLockouts: () => station().keeper.lockWatch.doubtAll(),
    checkReadiness: () => station().view.readiness(session.problems),
    acknowledgeAlarms: (input) => station().alarms.acknowledge(input),
    shelveAlarm: (input) => station().alarms.shelve(input),
    unshelveAlarm: ({ id }) => station().alarms.unshelve(id),
    silenceAlarms: () => station().alarms.board.silence(),
    settings: () => settingsOf(session, home),
    connectFleet: (profile) => fleets.connect(profile),
    savedFleets: () => fleets.list(),
    addFleet: (profile) => fleets.add(profile),
    switchFleet: ({ id }) => fleets.switchTo(id),
    removeFleet: ({ id }) => fleets.remove(id),
    openDemo: () => fleets.openDemo(),
    setOverrideCode: ({ code }) => realCredentials(session).setOverrideCode(code),
    importResumeKey: ({ pem, passphrase }) => realCredentials(session).importResumeKey(pem, passphrase),
    enrolOperator: ({ name, publicKey }) => operators.enrol(name, publicKey),
    revokeOperator: ({ publicKey }) => operators.revoke(publicKey),
    demoScenarios: () => session.opened.then(() => session.demo?.scenarios ?? []),
    stageScenario: ({ id }) =>
      session.demo?.stage(id) ?? Promise.reject(new Refusal('Scenarios are staged only in the demo.')),
  };
}

async function settingsOf(session: Session, home: FleetHome): Promise<SettingsView> {
  const { dir: dataDir, env } = home;
  const { profile } = choiceAt(home);
  const { credentials } = session;
  await credentials.reload();
  return {
    ...credentials.view(),
    profile,
    overriddenBy: [...linkVariablesIn(env), ...(env.ALLSTOP_RESUME_SCHEME ? ['ALLSTOP_RESUME_SCHEME'] : [])],
    dataDir,
    resumeScheme: session.station?.settings.resumeScheme ?? profile?.resumeScheme ?? 'signed-assertion',
    keyStore: await session.workstation.keys.describe(),
    operators: session.workstation.operators.list,
  };
}

/** Refuses in the demo, whose folder is no place for a real fleet's secret. */
function realCredentials(session: Session): Credentials {
  if (session.isDemo) throw new Refusal('The demo has its own keys. Connect to your fleet first.');
  return session.credentials;
}
