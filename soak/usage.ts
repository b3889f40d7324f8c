/** What a process costs, as Linux counts it. */
import { globSync, readdirSync, readFileSync } from 'node:fs';

const TICKS_PER_S = 100;
const ZENOH_THREAD = /^\d+ \((rx|tx|net|acc|app)-\d+\)/;

export interface Usage {
  cpuS: number;
  /** The part of that spent in Zenoh's own threads, which any program that listens to the fleet would spend. */
  zenohCpuS: number;
  residentMb: number;
  /** Resident less the pages of program files, which other processes share and the system can drop. */
  ownMb: number;
  peakMb: number;
  /** Open files and sockets, and threads. */
  handles: number;
}

function cpuSeconds(stat: string): number {
  const fields = stat.split(') ')[1]!.split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_S;
}

function zenohCpuSeconds(pid: number): number {
  const stats = globSync(`/proc/${pid}/task/*/stat`).flatMap((path) => {
    try {
      return readFileSync(path, 'utf8');
    } catch {
      // The thread has ended since.
      return [];
    }
  });
  return stats.filter((stat) => ZENOH_THREAD.test(stat)).reduce((sum, stat) => sum + cpuSeconds(stat), 0);
}

export function usage(pid: number): Usage {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const figure = (name: string): number => Number(new RegExp(`${name}:\\s*(\\d+)`).exec(status)?.[1]);
  return {
    cpuS: cpuSeconds(readFileSync(`/proc/${pid}/stat`, 'utf8')),
    zenohCpuS: zenohCpuSeconds(pid),
    residentMb: Math.round(figure('VmRSS') / 1024),
    ownMb: Math.round(figure('RssAnon') / 1024),
    peakMb: Math.round(figure('VmHWM') / 1024),
    handles: readdirSync(`/proc/${pid}/fd`).length + figure('Threads'),
  };
}
