/** The whole console as one object, which the Electron and browser hosts serve. */
import { actionSchemas, type ConsoleService, type Reply } from '../shared/contract.ts';
import { messageOf, Refusal } from '../shared/refusal.ts';
import type { StopStatus } from '../shared/safety.ts';
import type { Update } from '../shared/view.ts';
import { actionsFor, type Actions } from './actions.ts';
import { noteFault } from './diagnostics/log.ts';
import { FleetSwitch, type ConsoleOptions } from './fleet-switch.ts';
import { describeIssues } from './json-file.ts';
import { Publisher, type Scene } from './publisher.ts';
import { nothingSent } from './safety/stop-status.ts';
import type { Session } from './session.ts';
import { recordUnsentStop } from './workstation.ts';

export function openConsole(options: ConsoleOptions): ConsoleService {
  return new Console(options);
}

class Console implements ConsoleService {
  readonly #publisher = new Publisher(() => this.#scene());
  readonly #fleets: FleetSwitch;
  readonly #actions = new WeakMap<Session, Actions>();
  /** A press with no fleet to send it to, shown until there is one. */
  #unsent: StopStatus | null = null;

  constructor(options: ConsoleOptions) {
    this.#fleets = new FleetSwitch(options, () => this.#publisher.changed());
  }

  async dispatch(name: string, input: unknown): Promise<Reply<unknown>> {
    try {
      if (name === 'stop') return { ok: true, value: this.#stop() };
      if (!Object.hasOwn(actionSchemas, name)) throw new Refusal('The console has no such action.');
      const parsed = actionSchemas[name as keyof Actions].safeParse(input);
      if (!parsed.success) throw new Refusal(describeIssues(parsed.error));
      const handler = this.#currentActions()[name as keyof Actions] as (input: unknown) => unknown;
      return { ok: true, value: (await handler(parsed.data)) ?? null };
    } catch (error) {
      if (error instanceof Refusal) return { ok: false, error: error.message };
      if (this.#fleets.session.station) this.#fleets.session.station.fault(error);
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
    await this.#fleets.close();
  }

  #stop(): StopStatus {
    const { station, workstation, whyNoStation } = this.#fleets.session;
    if (station) {
      station.stop();
      if (station.view.stop) return station.view.stop;
      throw new Error('The stop was sent, but its progress cannot be shown.');
    }
    recordUnsentStop(workstation, whyNoStation);
    return (this.#unsent = nothingSent(whyNoStation));
  }

  #scene(): Scene {
    const scene = this.#fleets.session.scene();
    if (this.#fleets.session.station) this.#unsent = null;
    scene.summary.stop ??= this.#unsent;
    return scene;
  }

  #currentActions(): Actions {
    const { session } = this.#fleets;
    const actions = this.#actions.get(session) ?? actionsFor(this.#fleets);
    this.#actions.set(session, actions);
    return actions;
  }
}
