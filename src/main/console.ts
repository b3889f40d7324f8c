/** The whole console as one object, which the Electron and browser hosts serve. */
import { resolveSettings, type MeshSettings } from '../mesh/settings.ts';
import { until } from '../mesh/until.ts';
import { linkVariablesIn } from '../shared/fleet-variables.ts';
import { siteOf } from '../mesh/site.ts';
import type { Environment } from '../shared/variables.ts';
import {
  actionSchemas,
  type ActionName,
  type ActionResults,
  type ConsoleService,
  type Reply,
} from '../shared/contract.ts';
import type { Profile } from '../shared/profile.ts';
import { messageOf, Refusal } from '../shared/refusal.ts';
import type { StopStatus } from '../shared/safety.ts';
import type { SettingsView, Update } from '../shared/view.ts';
import { activeHome, savedActiveFleet, type FleetHome } from './data-dir.ts';
import type { DemoLauncher } from './demo-fleet.ts';
import { supportHandlers } from './diagnostics/handlers.ts';
import { noteFault } from './diagnostics/log.ts';
import { peerDetail } from './fleet/peer-view.ts';
import { isCheckout } from './installation.ts';
import { describeIssues } from './json-file.ts';
import type { Credentials } from './operator/credentials.ts';
import { hasNamedOperators } from './operator/named-operators.ts';
import type { Handlers } from './handlers.ts';
import { rosterHandlers } from './roster/handlers.ts';
import { shiftHandlers } from './shift/handlers.ts';
import { webhookHandlers } from './webhook/handlers.ts';
import { backupHandlers } from './backup/handlers.ts';
import { nearMissHandlers } from './near-miss/handlers.ts';
import { Publisher } from './publisher.ts';
import { recoveryHandlers } from './recovery/recovery.ts';
import { nothingSent } from './safety/stop-status.ts';
import { Session } from './session.ts';
import { recordUnsentStop } from './workstation.ts';
import { recordFleetChange, recordProfile, type FleetChoice } from './settings/fleet-choice.ts';
import { choiceAt, refuseToLeave, SavedFleets } from './settings/saved-fleets.ts';

const CONNECT_PATIENCE_MS = 3000;

export interface ConsoleOptions {
  dataDir: string;
  /** Open the demo even if a fleet is set up. */
  demo: boolean;
  env: Environment;
  launchDemo: DemoLauncher;
}

export function openConsole(options: ConsoleOptions): ConsoleService {
  return new Console(options);
}

class Console implements ConsoleService {
  readonly #options: ConsoleOptions;
  readonly #publisher = new Publisher(() => this.#scene());
  readonly #fleets: SavedFleets;
  /** The fleet that is open, or that the demo was opened from. A switch made elsewhere never moves it. */
  #home: FleetHome;
  #session: Session;
  #handlers: Handlers;
  #switching: Promise<void> = Promise.resolve();
  /** A press with no fleet to send it to, shown until there is one. */
  #unsent: StopStatus | null = null;

  constructor(options: ConsoleOptions) {
    this.#options = options;
    this.#fleets = new SavedFleets(options.dataDir, options.env);
    this.#home = activeHome(options.dataDir, options.env);
    const choice = options.demo ? null : choiceAt(this.#home);
    const showDemo = choice === null || (choice.firstRun && isCheckout() && !hasNamedOperators(this.#home.dir));
    this.#session = this.#open(showDemo ? options.launchDemo : choice);
    this.#handlers = this.#handlersFor(this.#session);
  }

  async dispatch(name: string, input: unknown): Promise<Reply<unknown>> {
    try {
      if (name === 'stop') return { ok: true, value: this.#stop() };
      if (!Object.hasOwn(actionSchemas, name)) throw new Refusal('The console has no such action.');
      const parsed = actionSchemas[name as ActionName].safeParse(input);
      if (!parsed.success) throw new Refusal(describeIssues(parsed.error));
      const handler = this.#handlers[name as ActionName] as (input: unknown) => unknown;
      return { ok: true, value: (await handler(parsed.data)) ?? null };
    } catch (error) {
      if (error instanceof Refusal) return { ok: false, error: error.message };
      if (this.#session.station) this.#session.station.fault(error);
      else noteFault(error);
      return { ok: false, error: `Fault in the console: ${messageOf(error)}` };
    } finally {
      this.#publisher.changed();
    }
  }

  subscribe(listener: (update: Update) => void): () => void {
    return this.#publisher.subscribe(listener);
  }

  async close(): Promise<void> {
    this.#publisher.close();
    await this.#switching;
    await this.#session.close();
  }

  #stop(): StopStatus {
    const { station, workstation, whyNoStation } = this.#session;
    if (station) {
      station.stop();
      if (station.view.stop) return station.view.stop;
      throw new Error('The stop was sent, but its progress cannot be shown.');
    }
    recordUnsentStop(workstation, whyNoStation);
    return (this.#unsent = nothingSent(whyNoStation));
  }

  #scene(): ReturnType<Session['scene']> {
    const scene = this.#session.scene();
    if (this.#session.station) this.#unsent = null;
    scene.summary.stop ??= this.#unsent;
    return scene;
  }

  #open(fleet: FleetChoice | DemoLauncher): Session {
    const { dataDir, env } = this.#options;
    return new Session({ dataDir, env, home: this.#home, onChange: (): void => this.#publisher.changed() }, fleet);
  }

  /** The new session opens before the old one closes, so that there is no moment without a way to stop. */
  async #switchTo(fleet: FleetChoice | DemoLauncher, home: FleetHome, check?: () => void): Promise<Session> {
    await this.#session.station?.save();
    // With no wait between this and the change, so that a stop pressed a moment ago is not left behind.
    check?.();
    const old = this.#session;
    this.#home = home;
    const session = (this.#session = this.#open(fleet));
    this.#handlers = this.#handlersFor(session);
    this.#switching = this.#switching.then(() => old.close()).catch((error: unknown) => session.station?.fault(error));
    await session.opened;
    return session;
  }

  async #connectFleet(profile: Profile): Promise<ActionResults['connectFleet']> {
    const home = this.#home;
    const operator = this.#requireOperator('change the fleet');
    const { settings, problems } = resolveSettings(home.env, profile);
    if (!settings) throw new Refusal(problems[0]);
    if (this.#wouldLeaveLivePeers(settings)) this.#requireNothingHeld();
    await this.#fleets.save(home, profile);
    const session = await this.#switchTo({ settings, problems, profile, firstRun: false }, home, () => {
      if (this.#home.id !== home.id) throw new Refusal('Saved, but the console has switched to another fleet.');
    });
    recordProfile({ ...session.workstation, operator }, profile);
    const station = session.requireStation();
    const connected = (): boolean => [...station.peers.values()].some(({ isLive }) => isLive);
    await until(connected, CONNECT_PATIENCE_MS);
    await station.linkWatch.diagnosis;
    return {
      connected: connected(),
      detail: connected() ? `Connected to ${settings.name}.` : station.view.link().detail,
    };
  }

  async #openDemo(): Promise<void> {
    if (this.#session.isDemo) return;
    this.#requireOperator('leave the fleet for the demo');
    await this.#switchTo(this.#options.launchDemo, this.#home, () => this.#requireNothingHeld());
  }

  async #switchFleet(id: string): Promise<void> {
    const home = this.#fleets.destination(this.#home, id);
    // Back from the demo to the fleet that it was opened from, nothing is left unwatched.
    if (home.id !== this.#home.id) this.#requireOperator('switch to another fleet');
    if (home.id !== this.#home.id || this.#session.isDemo || !this.#session.station) {
      const { workstation, station } = await this.#switchTo(choiceAt(home), home, () => this.#requireNothingHeld());
      recordFleetChange(workstation, `Switched to the fleet "${station?.settings.name ?? id}"`);
    }
    await this.#fleets.remember(home.id);
  }

  /** An address that reaches nobody may be mended while a stop is held, since that is how the stop gets through. */
  #wouldLeaveLivePeers(next: MeshSettings): boolean {
    const { station } = this.#session;
    if (!station || ![...station.peers.values()].some(({ isLive }) => isLive)) return false;
    const site = siteOf(station.settings);
    const moved = site.length > 0 && !siteOf(next).some((address) => site.includes(address));
    return moved || next.namespace !== station.settings.namespace;
  }

  #requireOperator(what: string): string {
    // The demo has a folder of its own, so it is the real one's operators who count.
    if (this.#session.isDemo && hasNamedOperators(this.#home.dir))
      throw new Refusal(`This workstation has named operators. Leave the demo, and sign in to ${what}.`);
    return this.#session.workstation.signIn.require(what);
  }

  #requireNothingHeld(): void {
    const { station, isDemo } = this.#session;
    if (!station || isDemo) return;
    if (station.latch.stops.length > 0) refuseToLeave(station.settings.name);
    if (station.rosterDesk.holds.list().some(({ released }) => !released))
      throw new Refusal(
        `This console enforces a hold on ${station.settings.name}. Release it before leaving that fleet.`,
      );
    if (station.resumer.active) throw new Refusal('A resume is under way. Wait for it to end.');
  }

  async #settings(session: Session): Promise<SettingsView> {
    const { dir: dataDir, env } = this.#home;
    const { profile } = choiceAt(this.#home);
    const credentials = this.#credentials(session);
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

  #credentials(session: Session): Credentials {
    return session.credentials({ resumeScheme: 'signed-assertion', resumeKeys: [] });
  }

  /** Refuses in the demo, whose folder is no place for a real fleet's secret. */
  #realCredentials(session: Session): Credentials {
    if (session.isDemo) throw new Refusal('The demo has its own keys. Connect to your fleet first.');
    return this.#credentials(session);
  }

  #handlersFor(session: Session): Handlers {
    const { operators, history } = session.workstation;
    const station = (): ReturnType<Session['requireStation']> => session.requireStation();
    return {
      ...history.actions,
      ...supportHandlers(session, this.#options.dataDir, this.#home),
      ...rosterHandlers(session),
      ...shiftHandlers(session),
      ...webhookHandlers(session),
      ...backupHandlers(session),
      ...nearMissHandlers(session),

      ...recoveryHandlers(() => station().recovery),
      stop: () => this.#stop(),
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
      settings: () => this.#settings(session),
      connectFleet: (profile) => this.#connectFleet(profile),
      savedFleets: () => ({ fleets: this.#fleets.list(), remembered: savedActiveFleet(this.#options.dataDir) }),
      addFleet: async (profile) => {
        this.#requireOperator('add a fleet');
        await this.#fleets.add(profile);
        recordProfile(this.#session.workstation, profile);
      },
      switchFleet: ({ id }) => this.#switchFleet(id),
      removeFleet: async ({ id }) => {
        this.#requireOperator('remove a fleet');
        const { name } = await this.#fleets.remove(this.#home, id);
        recordFleetChange(this.#session.workstation, `Removed the fleet profile "${name}"`);
      },
      openDemo: () => this.#openDemo(),
      setOverrideCode: ({ code }) => this.#realCredentials(session).setOverrideCode(code),
      importResumeKey: ({ pem, passphrase }) => this.#realCredentials(session).importResumeKey(pem, passphrase),
      enrolOperator: ({ name, publicKey }) => operators.enrol(name, publicKey),
      revokeOperator: ({ publicKey }) => operators.revoke(publicKey),
      demoScenarios: () => session.opened.then(() => session.demo?.scenarios ?? []),
      stageScenario: ({ id }) =>
        session.demo?.stage(id) ?? Promise.reject(new Refusal('Scenarios are staged only in the demo.')),
    };
  }
}
