/** The processes of one launch: which they are, and how they are ended. */
import { setTimeout as sleep } from 'node:timers/promises';
import { killCgroup, pidsIn } from './cgroup.ts';
import { bootId, childrenOf, inspect, isAlive, livingProcesses, signal, variableOf } from './processes.ts';
import type { ProcessId, ProcessInfo } from './processes.ts';
import { RUN_VARIABLE, type RunRecord } from './record.ts';

const KILL_WAIT_MS = 3000;
/** Matches no process, so one that has it is never signalled by its pid. */
const UNKNOWN_START = -1;
const CHASE_ROUNDS = 20;
const POLL_MS = { first: 2, longest: 50 };

export interface Census {
  ours: ProcessId[];
  /** In a session with the leader's number, but with nothing to show that it is the leader's session. */
  unproven: ProcessInfo[];
}

export class Family {
  readonly record: RunRecord;
  readonly #sameBoot: boolean;
  /** Start times by pid. A child once proven stays ours after its parent has died. */
  #known: Map<number, number>;

  constructor(record: RunRecord) {
    this.record = record;
    this.#sameBoot = record.bootId === bootId();
    this.#known = new Map([[record.leader.pid, record.leader.startTime]]);
  }

  /** A quick look, which a census must follow if it finds nobody. */
  get hasKnownSurvivor(): boolean {
    return this.#sameBoot && [...this.#known].some(([pid, startTime]) => isAlive({ pid, startTime }));
  }

  /** The leader's pid now belongs to some other process. */
  get pidWasReused(): boolean {
    const holder = inspect(this.record.leader.pid);
    return holder !== null && (!this.#sameBoot || holder.startTime !== this.record.leader.startTime);
  }

  /** The machine or its container has started again since the launch, which nothing of the run outlives. */
  get predatesBoot(): boolean {
    const [then, now] = [this.record.initStart, inspect(1)?.startTime];
    return !this.#sameBoot || (then !== undefined && now !== undefined && then !== now);
  }

  /** A process that forks and exits can slip through one pass over /proc, so an empty one is taken twice. */
  census(): Census {
    const first = this.#count();
    return first.ours.length > 0 ? first : this.#count();
  }

  /** SIGTERM, the grace period, then SIGKILL. Returns whatever is still there, or throws if that cannot be seen. */
  async end(graceMs: number): Promise<Census & { found: boolean }> {
    const killAt = performance.now() + graceMs;
    const warned = new Set<number>();
    for (let pause = POLL_MS.first; ; pause = Math.min(pause * 2, POLL_MS.longest)) {
      const overdueMs = performance.now() - killAt;
      try {
        const census = this.census();
        if (census.ours.length === 0 || overdueMs > KILL_WAIT_MS) return { ...census, found: warned.size > 0 };
        this.#signal(census.ours, overdueMs >= 0, warned);
      } catch (error) {
        if (overdueMs > KILL_WAIT_MS) throw error;
        // A look that fails must not spare those already known.
        const known = [...this.#known].map(([pid, startTime]) => ({ pid, startTime }));
        if (this.#sameBoot) this.#signal(known, overdueMs >= 0, warned);
      }
      await sleep(pause);
    }
  }

  #signal(members: ProcessId[], kill: boolean, warned: Set<number>): void {
    const { cgroup, leader } = this.record;
    for (const member of members) {
      // The keeper ends by itself when the rest have, which is the proof that they have.
      if (cgroup === null && member.pid === leader.pid) signal(member, 'SIGCONT');
      else if (kill) signal(member, 'SIGKILL');
      else if (!warned.has(member.pid)) {
        signal(member, 'SIGTERM');
        // A suspended process would otherwise not see the request until it was killed.
        signal(member, 'SIGCONT');
      }
      warned.add(member.pid);
    }
    if (!kill) return;
    if (cgroup) killCgroup(cgroup);
    // A process that keeps replacing itself outruns a census, but each of its heirs falls to the keeper.
    for (let round = 0; !cgroup && round < CHASE_ROUNDS && isAlive(leader); round++) {
      for (const orphan of childrenOf(leader.pid)) signal(orphan, 'SIGKILL');
    }
  }

  #count(): Census {
    if (!this.#sameBoot) return { ours: [], unproven: [] };
    const { leader, cgroup, tag } = this.record;
    const enclosed = new Set(cgroup ? pidsIn(cgroup) : []);
    const living = new Map(livingProcesses().map((info) => [info.pid, info]));
    const candidates = [...living.values()].filter(({ startTime }) => startTime >= leader.startTime);
    const ours = new Set(
      candidates.filter(
        ({ pid, startTime }) =>
          this.#known.get(pid) === startTime || enclosed.has(pid) || variableOf(pid, RUN_VARIABLE) === tag,
      ),
    );
    // A session is joined only by birth, so one member vouches for the rest, unless a stranger leads it.
    const byParent = groupBy(candidates, 'parent');
    const bySession = groupBy(candidates, 'session');
    for (const member of ours) {
      for (const child of byParent.get(member.pid) ?? []) ours.add(child);
      const head = living.get(member.session);
      if (head && !ours.has(head)) continue;
      for (const relative of bySession.get(member.session) ?? []) ours.add(relative);
      bySession.delete(member.session);
    }
    this.#known = new Map([...ours].map(({ pid, startTime }) => [pid, startTime]));
    // The cgroup has the last word: it also holds what is too short-lived, or too well hidden, to be found in /proc.
    if (cgroup && ours.size === 0) {
      return { ours: pidsIn(cgroup).map((pid) => ({ pid, startTime: UNKNOWN_START })), unproven: [] };
    }
    const doubtful = cgroup || this.pidWasReused ? [] : (bySession.get(leader.pid) ?? []);
    return { ours: [...ours], unproven: doubtful };
  }
}

function groupBy(processes: ProcessInfo[], field: 'parent' | 'session'): Map<number, ProcessInfo[]> {
  const groups = new Map<number, ProcessInfo[]>();
  for (const info of processes) {
    const group = groups.get(info[field]);
    if (group) group.push(info);
    else groups.set(info[field], [info]);
  }
  return groups;
}
