/** Which fleet the console has open, and the rules for leaving it. */
import { resolveSettings, type MeshSettings } from '../mesh/settings.ts';
import { siteOf } from '../mesh/site.ts';
import { until } from '../mesh/until.ts';
import type { ActionResults } from '../shared/contract.ts';
import type { Profile } from '../shared/profile.ts';
import { Refusal } from '../shared/refusal.ts';
import type { Environment } from '../shared/variables.ts';
import { activeHome, savedActiveFleet, type FleetHome } from './data-dir.ts';
import type { DemoLauncher } from './demo-fleet.ts';
import { isCheckout } from './installation.ts';
import { hasNamedOperators } from './operator/named-operators.ts';
import { Session } from './session.ts';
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

export class FleetSwitch {
  /** The fleet that is open, or that the demo was opened from. A switch made elsewhere never moves it. */
  home: FleetHome;
  session: Session;
  readonly #options: ConsoleOptions;
  readonly #onChange: () => void;
  readonly #fleets: SavedFleets;
  #switching: Promise<void> = Promise.resolve();

  constructor(options: ConsoleOptions, onChange: () => void) {
    this.#options = options;
    this.#onChange = onChange;
    this.#fleets = new SavedFleets(options.dataDir, options.env);
    this.home = activeHome(options.dataDir, options.env);
    const choice = options.demo ? null : choiceAt(this.home);
    const showDemo = choice === null || (choice.firstRun && isCheckout() && !hasNamedOperators(this.home.dir));
    this.session = this.#open(showDemo ? options.launchDemo : choice);
  }

  list(): ActionResults['savedFleets'] {
    return { fleets: this.#fleets.list(), remembered: savedActiveFleet(this.#options.dataDir) };
  }

  async add(profile: Profile): Promise<void> {
    this.#requireOperator('add a fleet');
    await this.#fleets.add(profile);
    recordProfile(this.session.workstation, profile);
  }

  async remove(id: string): Promise<void> {
    this.#requireOperator('remove a fleet');
    const { name } = await this.#fleets.remove(this.home, id);
    recordFleetChange(this.session.workstation, `Removed the fleet profile "${name}"`);
  }

  async connect(profile: Profile): Promise<ActionResults['connectFleet']> {
    const home = this.home;
    const operator = this.#requireOperator('change the fleet');
    const { settings, problems } = resolveSettings(home.env, profile);
    if (!settings) throw new Refusal(problems[0]);
    if (this.#wouldLeaveLivePeers(settings)) this.#requireNothingHeld();
    await this.#fleets.save(home, profile);
    const session = await this.#replace({ settings, problems, profile, firstRun: false }, home, () => {
      if (this.home.id !== home.id) throw new Refusal('Saved, but the console has switched to another fleet.');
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

  async openDemo(): Promise<void> {
    if (this.session.isDemo) return;
    this.#requireOperator('leave the fleet for the demo');
    await this.#replace(this.#options.launchDemo, this.home, () => this.#requireNothingHeld());
  }

  async switchTo(id: string): Promise<void> {
    const home = this.#fleets.destination(this.home, id);
    // Back from the demo to the fleet that it was opened from, nothing is left unwatched.
    if (home.id !== this.home.id) this.#requireOperator('switch to another fleet');
    if (home.id !== this.home.id || this.session.isDemo || !this.session.station) {
      const { workstation, station } = await this.#replace(choiceAt(home), home, () => this.#requireNothingHeld());
      recordFleetChange(workstation, `Switched to the fleet "${station?.settings.name ?? id}"`);
    }
    await this.#fleets.remember(home.id);
  }

  async close(): Promise<void> {
    await this.#switching;
    await this.session.close();
  }

  #open(fleet: FleetChoice | DemoLauncher): Session {
    const { dataDir, env } = this.#options;
    return new Session({ dataDir, env, home: this.home, onChange: this.#onChange }, fleet);
  }

  /** The new session opens before the old one closes, so that there is no moment without a way to stop. */
  async #replace(fleet: FleetChoice | DemoLauncher, home: FleetHome, check?: () => void): Promise<Session> {
    await this.session.station?.save();
    // With no wait between this and the change, so that a stop pressed a moment ago is not left behind.
    check?.();
    const old = this.session;
    this.home = home;
    const session = (this.session = this.#open(fleet));
    this.#switching = this.#switching.then(() => old.close()).catch((error: unknown) => session.station?.fault(error));
    await session.opened;
    return session;
  }

  /** An address that reaches nobody may be mended while a stop is held, since that is how the stop gets through. */
  #wouldLeaveLivePeers(next: MeshSettings): boolean {
    const { station } = this.session;
    if (!station || ![...station.peers.values()].some(({ isLive }) => isLive)) return false;
    const site = siteOf(station.settings);
    const moved = site.length > 0 && !siteOf(next).some((address) => site.includes(address));
    return moved || next.namespace !== station.settings.namespace;
  }

  #requireOperator(what: string): string {
    // The demo has a folder of its own, so it is the real one's operators who count.
    if (this.session.isDemo && hasNamedOperators(this.home.dir))
      throw new Refusal(`This workstation has named operators. Leave the demo, and sign in to ${what}.`);
    return this.session.workstation.signIn.require(what);
  }

  #requireNothingHeld(): void {
    const { station, isDemo } = this.session;
    if (!station || isDemo) return;
    if (station.latch.stops.length > 0) refuseToLeave(station.settings.name);
    if (station.rosterDesk.holds.list().some(({ released }) => !released))
      throw new Refusal(
        `This console enforces a hold on ${station.settings.name}. Release it before leaving that fleet.`,
      );
    if (station.resumer.active) throw new Refusal('A resume is under way. Wait for it to end.');
  }
}
