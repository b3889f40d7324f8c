/** The console's session with one fleet: it owns the link, and keeps the parts that act on it in step. */
import { join } from 'node:path';
import { siteOf } from '../mesh/site.ts';
import { openConsoleLink } from '../mesh/console-link.ts';
import { ESTOP_KEY, peerKey } from '../mesh/keys.ts';
import type { Link, LinkEvents, Subscription } from '../mesh/link.ts';
import { objectIn, type Body, type Message } from '../mesh/messages.ts';
import { canonicalJson } from '../mesh/python-json.ts';
import type { MeshSettings } from '../mesh/settings.ts';
import { WireIdentity } from '../mesh/wire-identity.ts';
import { messageOf, Refusal } from '../shared/refusal.ts';
import { AlarmDesk } from './alarms/alarm-desk.ts';
import type { Recorder } from './audit/recorder.ts';
import { ComingsAndGoings } from './comings-and-goings.ts';
import { consoleSubscriptions, newConsoleId } from './console-address.ts';
import { consolePresence, Consoles } from './fleet/consoles.ts';
import type { Peer } from './fleet/peer.ts';
import { Roster } from './fleet/roster.ts';
import { Inbound } from './inbound.ts';
import { IncidentRecorder } from './incident-recorder.ts';
import { keepEvidence, type Evidence } from './incidents/evidence.ts';
import { LinkWatch } from './link-watch.ts';
import { Credentials } from './operator/credentials.ts';
import { storedSigner } from './operator/stored-keys.ts';
import { Pacer } from './pacer.ts';
import { Recovery } from './recovery/recovery.ts';
import { RosterDesk } from './roster/roster-desk.ts';
import { SafetyAlerts } from './safety/alerts.ts';
import { Commander } from './safety/commander.ts';
import type { SafetyContext } from './safety/context.ts';
import { Latch } from './safety/latch.ts';
import { Resumer } from './safety/resumer.ts';
import { SafetyWatch } from './safety/safety-watch.ts';
import { Scheduler } from './safety/scheduler.ts';
import { StopKeeper } from './safety/stop-keeper.ts';
import { fleetDir } from './settings/fleet-choice.ts';
import { Proofs } from './shift/proofs.ts';
import { Shift } from './shift/shift.ts';
import { StationFiles } from './station-files.ts';
import { StationView } from './station-view.ts';
import type { Workstation } from './workstation.ts';

const TICK_MS = 250;

export interface StationOptions {
  workstation: Workstation;
  settings: MeshSettings;
  /** A `command` does one job and leaves: it does not announce itself, and repeats no stop but its own. */
  role: 'console' | 'command';
  /** Called after every look at the fleet. */
  onStep?: () => void;
  openLink?: (settings: MeshSettings, subscriptions: Subscription[], events: LinkEvents) => Link;
  /** Those that have already sent on the link, so that their pace is kept and their answers are known. */
  sender?: Pick<SafetyContext, 'consoleId' | 'scheduler' | 'commander'>;
}

export class Station implements SafetyContext {
  readonly consoleId: string;
  readonly settings: MeshSettings;
  readonly workstation: Workstation;
  readonly link: Link;
  readonly linkWatch: LinkWatch;
  readonly identity: WireIdentity | null;
  readonly history: Recorder;
  readonly credentials: Credentials;
  readonly roster: Roster;
  readonly files: StationFiles;
  readonly rosterDesk: RosterDesk;
  readonly consoles = new Consoles();
  readonly scheduler: Scheduler;
  readonly commander: Commander;
  readonly latch: Latch;
  readonly keeper: StopKeeper;
  readonly resumer: Resumer;
  readonly alarms: AlarmDesk;
  readonly alerts: SafetyAlerts;
  readonly watch: SafetyWatch;
  readonly inbound: Inbound;
  readonly view: StationView;
  readonly recovery: Recovery;
  readonly proofs: Proofs;
  readonly shift: Shift;
  /** Null for a command, which leaves too soon to capture a stop or to be a witness. */
  readonly evidence: Evidence | null;
  /** Resolves once the keys have been read, or have failed to be. */
  readonly keysRead: Promise<void>;
  /** Hear what consoles say among themselves. */
  readonly consoleListeners = new Set<(message: Message<'console'>) => void>();
  readonly #options: StationOptions;
  readonly #comings = new ComingsAndGoings(this);
  readonly #pacer = new Pacer(() => this.look());
  readonly #ticker: NodeJS.Timeout;
  #ticks = 0;
  #closed = false;
  /** Stays set after a release, so that the rest of a resume is filed with the stop that it ends. */
  #incident: string | undefined;

  /** Throws a `Refusal`, with nothing left open, if there can be no link. */
  constructor(options: StationOptions) {
    const { workstation, settings, role, sender } = options;
    const dir = fleetDir(workstation.dir, settings.namespace);
    this.#options = options;
    this.settings = settings;
    this.workstation = workstation;
    this.consoleId = sender?.consoleId ?? newConsoleId(settings);
    this.identity = settings.tls && new WireIdentity(settings.tls);
    this.linkWatch = new LinkWatch(settings, () => this.link.problem);
    this.latch = new Latch(join(dir, 'stops'), siteOf(settings));
    this.history = new IncidentRecorder(workstation.history, () => this.#openIncident());
    this.credentials = new Credentials({ ...workstation, history: this.history, settings });
    this.alarms = new AlarmDesk(role === 'console' ? join(dir, 'alarms.json') : null, this.history, workstation);
    this.alerts = new SafetyAlerts(this, this.alarms.board);
    this.roster = new Roster(this.identity, this.#comings);
    this.files = new StationFiles(this, dir);
    this.rosterDesk = new RosterDesk(this, dir, role);
    this.scheduler = sender?.scheduler ?? new Scheduler(settings.limits, (error) => this.fault(error));
    this.commander = sender?.commander ?? new Commander(this.consoleId, (key, payload) => this.link.put(key, payload));
    this.keeper = new StopKeeper(this, role === 'console');
    this.resumer = new Resumer(this, this.keeper, this.files.resumeFailures);
    this.watch = new SafetyWatch(this, this.keeper, this.resumer, this.alerts);
    this.inbound = new Inbound(this);
    this.view = new StationView(this);
    this.proofs = new Proofs(join(dir, 'proofs.json'));
    this.shift = new Shift(this, role === 'console' ? null : join(dir, 'alarms.json'));
    this.recovery = new Recovery({
      dir,
      operator: (what, changes) => workstation.signIn.require(what, { counts: changes }),
      history: this.history,
      signer: async () => this.credentials.signer ?? storedSigner(workstation.keys),
      put: (key, payload): void => this.link.put(key, payload, 'bulk'),
      onKeyChanged: (peer, cause): void => void this.alarms.board.raise('agent-key-changed', peer, cause),
      onFault: (error): void => this.fault(error),
    });

    const subscriptions = [...consoleSubscriptions(this.consoleId, role === 'console'), ...this.recovery.subscriptions];
    this.link = (options.openLink ?? openConsoleLink)(settings, subscriptions, {
      onSample: (sample): void => {
        if (!this.recovery.receive(sample)) this.inbound.take(sample);
        if (sample.key === ESTOP_KEY) this.shift.drill.noteStopHeard(sample);
      },
      onConnectivity: (up): void => this.#comings.onConnectivity(up),
      onFault: (error): void => this.fault(error),
    });
    this.evidence = role === 'console' ? keepEvidence(this) : null;
    this.#ticker = setInterval(() => this.#guarded(() => this.#tick()), TICK_MS);
    this.keysRead = this.credentials.reload();
    this.#comings.recordSelf(role, 'started');
    this.#guarded(() => this.files.read({ consoleLaunch: role === 'console' }));
  }

  get operator(): string {
    return this.workstation.operator;
  }

  get linkUpAt(): number | null {
    return this.linkWatch.upAt;
  }

  get peers(): ReadonlyMap<string, Peer> {
    return this.roster.peers;
  }

  /** The stop is on the wire before this does anything else. */
  stop(asDrill = false): void {
    this.keeper.press(asDrill);
    this.#guarded(() => this.view.assess(performance.now()));
    void this.latch.saver.flush();
  }

  stopPeer(id: string): void {
    this.keeper.enforcer.stopOne(this.requirePeer(id));
    this.shift.drill.interrupt(`a real stop was pressed for ${id}`);
    const summary = `Sent a stop to ${id} alone; this is not a lockout`;
    this.history.record({ kind: 'stop.single', severity: 'warning', summary, peer: id, actor: this.operator });
    if (this.linkUpAt === null) throw new Refusal('Nothing sent: the link is down. Use the hardware stop.');
  }

  requirePeer(id: string): Peer {
    const peer = this.peers.get(id);
    if (!peer) throw new Refusal(`There is no peer "${id}" in the roster.`);
    return peer;
  }

  publish(key: string, body: Body): void {
    this.link.put(key, canonicalJson(this.identity?.sign(body) ?? body));
  }

  takeConsoleMessage(message: Message<'console'>): void {
    this.watch.takeConsoleMessage(message);
    this.evidence?.witness.take(message);
    for (const listener of this.consoleListeners) listener(message);
  }

  noteOwnEnvelope(key: string, text: string): void {
    this.watch.takeOwn({ key, text, body: objectIn(JSON.parse(text)), wireId: this.link.wireId });
  }

  /** Judges the fleet afresh, now. */
  look(): void {
    if (!this.#closed) this.#guarded(() => this.#step());
  }

  wake(delayMs = 0): void {
    if (!this.#closed && delayMs <= TICK_MS * 2) this.#pacer.runWithin(delayMs);
  }

  save(): Promise<void> {
    return this.files.save();
  }

  /** A bug of ours. It is shown and recorded, and the console carries on, because it may be needed for a stop. */
  fault(error: unknown): void {
    const summary = messageOf(error);
    const detail = { stack: error instanceof Error ? error.stack : undefined };
    this.history.recordSample('console.fault', { kind: 'console.fault', severity: 'critical', summary, detail });
    this.alarms.board.raise('internal-error', null, summary);
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    const drillEnded = this.shift.drill.close();
    this.resumer.cancel('the console was closed');
    this.#closed = true;
    this.recovery.close();
    clearInterval(this.#ticker);
    this.#pacer.cancel();
    this.scheduler.clear();
    if (this.keeper.phase.name === 'enforcing') this.latch.markTended();
    this.files.roster.saver.touch();
    await drillEnded;
    this.#comings.recordSelf(this.#options.role, 'closed');
    await Promise.all([this.evidence?.close(), this.link.close(), this.save(), this.keysRead]);
  }

  #step(): void {
    const now = performance.now();
    const blindMs = this.linkWatch.blindMs();
    if (blindMs > 0) this.#comings.onWaking(blindMs, now);
    this.roster.age(now);
    this.view.assess(now);
    this.keeper.step(now);
    this.proofs.noteStops(this.peers.values());
    this.#guarded(() => this.rosterDesk.step(now));
    this.link.relax?.(![...this.peers.values()].some(({ stop, hold }) => stop ?? hold));
    this.#options.onStep?.();
  }

  #tick(): void {
    const now = performance.now();
    const ticks = ++this.#ticks;
    this.#step();
    this.alerts.mergeEvents(now);
    this.view.raiseAlarms(now);
    this.linkWatch.diagnose(now, (error) => this.fault(error));
    void this.latch.saver.flush();
    if (ticks % 2 !== 0) return;
    if (this.#options.role === 'console') this.#announce();
    this.files.read();
    this.shift.tick();
    this.resumer.unchecked.settle();
    this.files.renewRoster(now);
    void this.save();
  }

  #announce(): void {
    const held = this.keeper.phase.name === 'enforcing' ? this.latch.stops : [];
    const presence = consolePresence(this.consoleId, this.operator, this.credentials.signer?.publicKey, held);
    this.publish(peerKey(this.consoleId, 'presence'), presence);
  }

  #openIncident(): string | undefined {
    const first = this.latch.stops[0];
    if (first) this.#incident = first.id;
    else if (!this.resumer.active) this.#incident = undefined;
    return this.#incident;
  }

  #guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.fault(error);
    }
  }
}
