/** The whole console as one object, which the Electron and browser hosts serve. */
import { setTimeout as sleep } from 'node:timers/promises';
import { linkVariablesIn, resolveSettings } from '../mesh/settings.ts';
import type { Environment } from '../mesh/variables.ts';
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
import type { DemoLauncher } from './demo-fleet.ts';
import { peerDetail } from './fleet/peer-view.ts';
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
import { chooseFleet, recordProfile, saveProfile, type FleetChoice } from './settings/fleet-choice.ts';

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
  #session: Session;
  #handlers: Handlers;
  #switching: Promise<void> = Promise.resolve();
  /** A press with no fleet to send it to, shown until there is one. */
  #unsent: StopStatus | null = null;

  constructor(options: ConsoleOptions) {
    this.#options = options;
    const choice = options.demo ? null : chooseFleet(options.dataDir, options.env);
    this.#session = this.#open(
      choice === null || (choice.firstRun && !hasNamedOperators(options.dataDir)) ? options.launchDemo : choice,
    );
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
      this.#session.station?.fault(error);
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
    return new Session({ dataDir, env, onChange: (): void => this.#publisher.changed() }, fleet);
  }

  /** The new session opens before the old one closes, so that there is no moment without a way to stop. */
  async #switchTo(fleet: FleetChoice | DemoLauncher): Promise<Session> {
    const old = this.#session;
    await old.station?.save();
    const session = (this.#session = this.#open(fleet));
    this.#handlers = this.#handlersFor(session);
    this.#switching = this.#switching.then(() => old.close()).catch((error: unknown) => session.station?.fault(error));
    await session.opened;
    return session;
  }

  async #connectFleet(profile: Profile): Promise<ActionResults['connectFleet']> {
    const { dataDir, env } = this.#options;
    // The demo has a folder of its own, so it is the real one's operators who count.
    if (this.#session.isDemo && hasNamedOperators(dataDir))
      throw new Refusal(
        'This workstation has named operators. Restart without the demo, and sign in to change the fleet.',
      );
    const actor = this.#session.workstation.signIn.require('change the fleet');
    const { settings, problems } = resolveSettings(env, profile);
    if (!settings) throw new Refusal(problems[0]);
    await saveProfile(dataDir, profile);
    const session = await this.#switchTo({ settings, problems, profile, firstRun: false });
    recordProfile({ ...session.workstation, operator: actor }, profile);
    const station = session.requireStation();
    const connected = (): boolean => [...station.peers.values()].some(({ isLive }) => isLive);
    const deadline = performance.now() + CONNECT_PATIENCE_MS;
    while (!connected() && performance.now() < deadline) await sleep(25);
    await station.linkWatch.diagnosis;
    return {
      connected: connected(),
      detail: connected() ? `Connected to ${settings.name}.` : station.view.link().detail,
    };
  }

  async #openDemo(): Promise<void> {
    if (this.#session.isDemo) return;
    this.#session.workstation.signIn.require('leave the fleet for the demo');
    if (this.#session.station?.view.stop)
      throw new Refusal('A stop is held on the real fleet. Resume before opening the demo.');
    await this.#switchTo(this.#options.launchDemo);
  }

  async #settings(session: Session): Promise<SettingsView> {
    const { dataDir, env } = this.#options;
    const { profile } = chooseFleet(dataDir, env);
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
      retirePeer: ({ peer }) => station().retirePeer(peer),
      peerDetail: ({ peer }) => peerDetail(station().requirePeer(peer)),
      probeLockouts: () => station().keeper.lockWatch.doubtAll(),
      checkReadiness: () => station().view.readiness(session.problems),
      acknowledgeAlarms: (input) => station().alarms.acknowledge(input),
      shelveAlarm: (input) => station().alarms.shelve(input),
      unshelveAlarm: ({ id }) => station().alarms.unshelve(id),
      silenceAlarms: () => station().alarms.board.silence(),
      settings: () => this.#settings(session),
      connectFleet: (profile) => this.#connectFleet(profile),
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
