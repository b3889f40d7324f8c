/** What an agent does as it starts: takes up what the last one left, saves a version, and launches its run if it may. */
import { until } from '../mesh/until.ts';
import { RecoveryError, type RunStatus } from '../shared/recovery.ts';
import { Refusal } from '../shared/refusal.ts';
import type { AgentParts } from './handlers.ts';
import type { Logbook } from './logbook.ts';
import { DEFAULT_LISTEN_MS, type AgentOptions } from './setup.ts';
import type { Committer } from './versions/committer.ts';

const LISTEN_STEP_MS = 50;
const LISTENING = 'It starts once the agent has reached the mesh and heard no stop.';
const HALF_REWOUND = 'It was not launched, since its workspace may be half rewound. Check it, then start it.';
const STILL_STOPPED = 'It was stopped from the mesh, and has not been started since.';

export class FirstLaunch {
  /** Since when the agent's link has been up, on the monotonic clock. */
  linkUpAt: number | null = null;
  readonly #options: AgentOptions;
  readonly #parts: AgentParts;
  readonly #committer: Committer;
  readonly #logbook: Logbook;
  #listening = false;
  #cancelled = false;

  constructor(options: AgentOptions, parts: AgentParts, committer: Committer, logbook: Logbook) {
    this.#options = options;
    this.#parts = parts;
    this.#committer = committer;
    this.#logbook = logbook;
  }

  /** The run's status, with the reason why it has not been launched, if it has not. */
  get runStatus(): RunStatus | null {
    const { owned, checkpoints } = this.#parts;
    if (!owned) return null;
    const { status, mayBeRunning } = owned.run;
    if (status.state === 'not-started' && owned.peer.halted)
      return { ...status, state: 'stopped', detail: STILL_STOPPED };
    if (status.state === 'not-started' && checkpoints.warnings.length > 0) return { ...status, detail: HALF_REWOUND };
    return this.#listening && !mayBeRunning ? { ...status, detail: LISTENING } : status;
  }

  cancel(): void {
    this.#cancelled = true;
  }

  /** The state is saved before the run first touches it. */
  async run(): Promise<void> {
    const { owned, versions, changes } = this.#parts;
    // The last agent may have died between hearing a stop and finishing it.
    const takingUp = owned?.peer.halted
      ? owned.peer.stop('a stop from before this agent started')
      : owned?.run.refresh(true);
    // Before any wait, so that every stop which this agent hears outranks the launch.
    const askedAt = performance.now();
    await takingUp;
    const mayStart = owned && !owned.peer.locked && (!owned.peer.halted || this.#options.startAgain);
    const found = owned?.run.status;
    await changes.run(() => this.#parts.checkpoints.recover());
    const unsettled = this.#parts.checkpoints.warnings;
    for (const problem of unsettled) this.#logbook.note('rewind.unsettled', { problem });
    // If this fails for want of git, so does the round, which says why.
    await this.#options.seed?.(versions).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
    });
    await this.#committer.round();
    // An operator may start the run meanwhile, and one that has been started is not launched again.
    const isWanted = (): boolean => owned?.run.status === found && !this.#cancelled;
    if (mayStart && unsettled.length === 0 && !owned.run.mayBeRunning && (await this.#listen(isWanted))) {
      await changes
        .run(() => versions.whileWhole(() => owned.peer.start('', askedAt)))
        .catch((error: unknown) => {
          if (!(error instanceof RecoveryError)) throw error;
          this.#logbook.note('run.not-started', { reason: error.message });
        });
    }
  }

  /** A stop may have been pressed while this agent was down, and whoever holds it needs time to say so. */
  async #listen(isWanted: () => boolean): Promise<boolean> {
    const { listenMs = DEFAULT_LISTEN_MS, startAgain } = this.#options;
    // Someone who asks for a start outright is not kept waiting for a mesh that is not there.
    const withoutLink = listenMs === 0 || startAgain ? performance.now() : Infinity;
    this.#listening = true;
    const hasListened = (): boolean => performance.now() - (this.linkUpAt ?? withoutLink) >= listenMs;
    await until(() => !isWanted() || hasListened(), Infinity, LISTEN_STEP_MS);
    this.#listening = false;
    return isWanted();
  }
}
