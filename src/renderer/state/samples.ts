/** Ordinary values for the screens' unit tests to vary. */
import type { PeerRow, PeerStop } from '../../shared/fleet.ts';
import type { StopStatus } from '../../shared/safety.ts';
import type { Summary, Update } from '../../shared/view.ts';

export const stoppedPeer: PeerStop = {
  scope: 'fleet',
  state: 'stopped',
  detail: 'Idle and still',
  acknowledgedMs: 3,
  stoppedMs: 400,
  lockedMs: 200,
  useHardwareStop: false,
};

export const confirmedStop: StopStatus = {
  held: [{ id: 'stop-1', issuer: 'console-1', operator: 'day-shift', local: true, at: 0, issuerHeardAt: 0 }],
  outcome: 'confirmed',
  headline: '1 of 1 stopped',
  advice: '',
  useHardwareStop: false,
  total: 1,
  acknowledged: 1,
  stopped: 1,
  locked: 1,
  confirmedMs: 200,
};

export function sampleRow(id: string, changes: Partial<PeerRow> = {}): PeerRow {
  return {
    id,
    type: 'robot',
    host: 'cell',
    task: '',
    liveness: 'live',
    lastHeardAt: null,
    activity: 'running',
    lockout: 'unlocked',
    motion: 'moving',
    batteryPct: null,
    cpuLoad: null,
    memoryPct: null,
    hottestC: null,
    warnings: [],
    stop: null,
    resume: null,
    ...changes,
  };
}

export function sampleSummary(changes: Partial<Summary> = {}): Summary {
  return {
    mode: 'fleet',
    fleetName: 'Plant',
    consoleId: 'console-1',
    operator: 'day-shift',
    settingsProblems: [],
    link: { state: 'up', detail: '', endpoints: [], namespace: 'strands', encrypted: true },
    peers: { total: 1, live: 1, stale: 0, lost: 0, locked: 0 },
    dropped: {},
    stop: null,
    resume: null,
    resumeBlocked: null,
    history: { state: 'writing', detail: '', pending: 0, lastSeq: 0 },
    consoles: [],
    ...changes,
  };
}

export function sampleUpdate(changes: Partial<Update> = {}): Update {
  return { now: 1000, summary: sampleSummary(), full: false, peers: [], removedPeers: [], ...changes };
}
