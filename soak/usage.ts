/** What a process costs, as Linux counts it. */
import { readdirSync, readFileSync } from 'node:fs';

const TICKS_PER_S = 100;

export interface Usage {
  cpuS: number;
  residentMb: number;
  /** Resident less the pages of program files, which other processes share and the system can drop. */
  ownMb: number;
  peakMb: number;
  /** Open files and sockets, and threads. */
  handles: number;
}

export function usage(pid: number): Usage {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ');
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const figure = (name: string): number => Number(new RegExp(`${name}:\\s*(\\d+)`).exec(status)?.[1]);
  return {
    cpuS: (Number(fields[11]) + Number(fields[12])) / TICKS_PER_S,
    residentMb: Math.round(figure('VmRSS') / 1024),
    ownMb: Math.round(figure('RssAnon') / 1024),
    peakMb: Math.round(figure('VmHWM') / 1024),
    handles: readdirSync(`/proc/${pid}/fd`).length + figure('Threads'),
  };
}
