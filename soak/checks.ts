import Sqlite from 'better-sqlite3';
import { historyPaths } from '../src/main/audit/paths.ts';
import { openWorkstation } from '../src/main/workstation.ts';
import type { Rounds } from './rounds.ts';
import type { Costs } from './site.ts';

export interface Check {
  what: string;
  found: string;
  target: string;
  met: boolean;
}

const LIMIT_MB = { console: 300, agent: 100 };
const NAMES = { console: 'Main process', agent: 'Agent' };
const PROCESSES = ['console', 'agent'] as const;
const IDLE_PERCENT = 2;
/** What still counts as flat, since the garbage collector and threads that come and go move both figures about. */
const SLACK = { memory: 1.1, handles: 5 };

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

export function idleChecks(before: Costs, after: Costs, seconds: number): Check[] {
  return PROCESSES.map((name) => {
    const share = (figure: 'cpuS' | 'zenohCpuS'): number =>
      ((after[name][figure] - before[name][figure]) / seconds) * 100;
    const percent = share('cpuS');
    return {
      what: `${NAMES[name]}, idle with 12 peers`,
      found: `${percent.toFixed(1)}% of a core (${share('zenohCpuS').toFixed(1)}% in Zenoh), ${after[name].residentMb} MB`,
      target: `under ${IDLE_PERCENT}%`,
      met: percent < IDLE_PERCENT,
    };
  });
}

/** The first third is warm-up. The last third is compared with the second. */
export function costChecks(samples: Costs[]): Check[] {
  const third = Math.floor(samples.length / 3);
  return PROCESSES.flatMap((name) => {
    const thirds = (figure: 'ownMb' | 'handles'): [number, number] => {
      const values = samples.map((costs) => costs[name][figure]);
      return [median(values.slice(third, 2 * third)), median(values.slice(2 * third))];
    };
    const [memory, handles] = [thirds('ownMb'), thirds('handles')];
    const { peakMb = NaN, residentMb = NaN, ownMb = NaN } = samples.at(-1)?.[name] ?? {};
    return [
      {
        what: `${NAMES[name]}, peak resident memory`,
        found: `${peakMb} MB, of which about ${residentMb - ownMb} is program files`,
        target: `under ${LIMIT_MB[name]} MB`,
        met: peakMb < LIMIT_MB[name],
      },
      {
        what: `${NAMES[name]}, its own memory after warm-up`,
        found: `${memory.join(', then ')} MB`,
        target: 'flat, within 10%',
        met: memory[1] <= memory[0] * SLACK.memory,
      },
      {
        what: `${NAMES[name]}, files and threads after warm-up`,
        found: handles.join(', then '),
        target: `flat, within ${SLACK.handles}`,
        met: handles[1] <= handles[0] + SLACK.handles,
      },
    ];
  });
}

export function stopChecks({ pressed, stopMs, falselyConfirmed, resumed, failures }: Rounds): Check[] {
  const times = `median ${Math.round(median(stopMs))} ms, slowest ${Math.round(Math.max(...stopMs))} ms`;
  return [
    {
      what: 'Stops that left every peer stopped and locked',
      found: `${stopMs.length} of ${pressed.length}; ${times}`,
      target: 'all',
      met: stopMs.length > 0 && stopMs.length === pressed.length,
    },
    {
      what: 'Shown as confirmed too soon',
      found: String(falselyConfirmed),
      target: 'never',
      met: falselyConfirmed === 0,
    },
    {
      what: 'Rounds confirmed, then resumed with every peer released',
      found: [`${resumed.size} of ${resumed.size + failures.length}`, ...failures.slice(0, 1)].join('; '),
      target: 'all',
      met: failures.length === 0,
    },
  ];
}

/** Once the console has closed. */
export async function historyChecks(dataDir: string, { pressed, resumed }: Rounds, peers: number): Promise<Check[]> {
  const { history } = openWorkstation(dataDir, process.env);
  const { verdict, records } = await history.tasks.verify().finally(() => history.close());
  const database = new Sqlite(historyPaths(dataDir).database, { readonly: true });
  const count = (what: string, kind: string, incident: string): number =>
    database
      .prepare(`SELECT count(${what}) FROM records INDEXED BY by_incident WHERE incident = ? AND kind = ?`)
      .pluck()
      .get(incident, kind) as number;
  const whole = pressed.filter(
    (id) =>
      count('*', 'stop.pressed', id) === 1 &&
      count('DISTINCT peer', 'stop.reply', id) === peers &&
      (!resumed.has(id) || count('*', 'resume.requested', id) >= 1),
  );
  const faults = database.prepare("SELECT summary FROM records WHERE kind = 'console.fault'").pluck().all();
  database.close();
  return [
    {
      what: "Stops on record with the press, each peer's answer and the resume",
      found: `${whole.length} of ${pressed.length}`,
      target: 'all',
      met: whole.length === pressed.length,
    },
    { what: 'The history', found: `${verdict}, ${records} records`, target: 'intact', met: verdict === 'intact' },
    { what: 'Faults in the console', found: String(faults[0] ?? 'none'), target: 'none', met: faults.length === 0 },
  ];
}
