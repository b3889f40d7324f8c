export interface Stats {
  median: number;
  p99: number;
}

/** One line of the benchmark table: the same work timed for Allstop and for its baseline, in the same run. */
export interface Row {
  work: string;
  baseline: string;
  target: string;
  oursMs: number[];
  baselineMs: number[];
  met: (ours: Stats, baseline: Stats) => boolean;
}
