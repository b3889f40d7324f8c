/** What the console has open: a real fleet, the demo, or, with no usable settings, only its history. */
import type { MeshSettings } from '../mesh/settings.ts';
import type { Environment } from '../shared/variables.ts';
import { messageOf, Refusal } from '../shared/refusal.ts';
import type { Summary } from '../shared/view.ts';
import { Backups } from './backup/backups.ts';
import { answerTrustQuestions } from './backup/trust.ts';
import { DEFAULT_FLEET, demoHome, homeOf, type FleetHome } from './data-dir.ts';
import type { DemoFleet, DemoLauncher } from './demo-fleet.ts';
import type { Credentials } from './operator/credentials.ts';
import type { Scene } from './publisher.ts';
import { exposureOf } from './settings/exposure.ts';
import type { FleetChoice } from './settings/fleet-choice.ts';
import { shiftView } from './shift/shift.ts';
import { Station } from './station.ts';
import { WebhookSender } from './webhook/sender.ts';
import { credentialsWithoutFleet, openWorkstation, type Workstation } from './workstation.ts';

export interface SessionOptions {
  dataDir: string;
  env: Environment;
  /** Which saved fleet this is. Without one, it is the fleet at the top of the data folder. */
  home?: FleetHome;
  onChange: () => void;
}

export class Session {
  readonly workstation: Workstation;
  readonly isDemo: boolean;
  /** The real one, even in the demo. */
  readonly env: Environment;
  readonly dataDir: string;
  readonly backups: Backups;
  /** Settled once the station is open, or cannot be. */
  readonly opened: Promise<void>;
  station: Station | null = null;
  demo: DemoFleet | null = null;
  /** Null in the demo, whose alarms must never call anybody out. */
  webhook: WebhookSender | null = null;
  problems: string[] = [];
  /** What the settings alone say of the fleet. */
  readonly #about: Pick<Summary, 'fleetId' | 'firstRun' | 'exposure' | 'viaGateway'> = {};
  readonly #savedName: string | undefined;
  readonly #onChange: () => void;
  /** Tampering that was found before there was an alarm board. */
  #tampering: string | null = null;

  constructor(
    { dataDir, env, home = homeOf(dataDir, env, DEFAULT_FLEET), onChange }: SessionOptions,
    fleet: FleetChoice | DemoLauncher,
  ) {
    this.isDemo = typeof fleet === 'function';
    this.#onChange = onChange;
    const place = this.isDemo ? demoHome(dataDir, env) : home;
    this.workstation = openWorkstation(place.dir, place.env, {
      onStatus: onChange,
      onTampered: (message): void => this.#onTampered(message),
      onCheckpoint: (): void => this.station?.evidence?.witness.announce(),
      askWitnesses: async (publicKey) => (await this.station?.evidence?.witness.ask(publicKey)) ?? [],
    });
    this.env = env;
    this.dataDir = dataDir;
    this.backups = new Backups(this.workstation, { dataDir, env, fleet: this.isDemo ? null : home.id });
    this.backups.schedule((problem) =>
      this.station?.alarms.board.setCondition('backup-failing', problem === null ? [] : [[null, problem]]),
    );
    if (typeof fleet === 'function') this.opened = this.#openDemo(fleet);
    else {
      this.problems = [...fleet.problems];
      this.#savedName = fleet.profile?.name;
      this.#about = {
        fleetId: home.id,
        firstRun: fleet.firstRun,
        exposure: fleet.settings && exposureOf(fleet.settings),
        viaGateway: Boolean(fleet.settings?.gateway.length),
      };
      if (fleet.settings) this.#join(fleet.settings);
      this.opened = Promise.resolve();
    }
  }

  requireStation(): Station {
    if (!this.station) throw new Refusal(`There is no link to a fleet. ${this.whyNoStation}`);
    return this.station;
  }

  get whyNoStation(): string {
    return this.problems[0] ?? 'The demo fleet is still starting.';
  }

  /** Keys can be set before there is a fleet to use them on. */
  get credentials(): Credentials {
    return this.station?.credentials ?? credentialsWithoutFleet(this.workstation);
  }

  scene(): Scene {
    const { station, workstation, isDemo, problems } = this;
    const starting = isDemo && problems.length === 0;
    const mode = starting ? 'demo' : station ? 'fleet' : 'unconfigured';
    if (!station) workstation.signIn.refresh();
    const shift = shiftView(workstation, station?.shift);
    if (station) {
      const summary: Summary = {
        ...station.view.summary(),
        ...this.#about,
        mode,
        shift,
        settingsProblems: [...problems, ...station.view.problems()],
      };
      return { summary, rows: station.view.rows(), board: station.alarms.board, agents: station.recovery.view() };
    }
    const summary: Summary = {
      mode,
      fleetId: this.#about.fleetId,
      firstRun: this.#about.firstRun,
      fleetName: starting ? 'Demo fleet' : (this.#savedName ?? 'No fleet'),
      consoleId: '',
      operator: workstation.operator,
      settingsProblems: problems,
      link: {
        state: starting ? 'connecting' : 'down',
        detail: this.whyNoStation,
        endpoints: [],
        namespace: '',
        encrypted: false,
      },
      peers: { total: 0, live: 0, stale: 0, lost: 0, locked: 0 },
      dropped: {},
      stop: null,
      resume: null,
      resumeBlocked: 'There is no link to a fleet.',
      history: workstation.history.status(),
      consoles: [],
      shift,
    };
    return { summary, rows: [], board: null };
  }

  async close(): Promise<void> {
    await this.opened;
    this.webhook?.close();
    await Promise.all([this.station?.close(), this.backups.close()]);
    this.workstation.signIn.signOut('the console closed, or changed fleet');
    await Promise.all([this.demo?.close(), this.workstation.history.close()]);
  }

  async #openDemo(launch: DemoLauncher): Promise<void> {
    try {
      this.demo = await launch(this.workstation);
      this.#join(this.demo.settings);
    } catch (error) {
      this.problems.push(`The demo fleet could not start: ${messageOf(error)}`);
    }
    this.#onChange();
  }

  #join(settings: MeshSettings): void {
    try {
      this.station = new Station({ workstation: this.workstation, settings, role: 'console', onStep: this.#onChange });
      answerTrustQuestions(this.station);
      if (!this.isDemo) this.webhook = new WebhookSender(this.station);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.problems.unshift(error.message);
    }
    if (this.#tampering !== null) this.#onTampered(this.#tampering);
  }

  #onTampered(message: string): void {
    this.#tampering = message;
    this.station?.alarms.board.raise('history-tampered', null, message);
  }
}
