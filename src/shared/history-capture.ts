/** The fleet's state around a stop. It is kept as attachments to the incident, each a piece of gzipped JSON. */
import type { PeerRow, Trend } from './fleet.ts';
import type { ToldOutcome } from './stop-verdict.ts';
import type { LinkStatus } from './view.ts';

/** Kept before and after each stop. */
export const CAPTURE_MARGIN_MS = 30_000;

/** Kept all the time, for a near miss that is marked afterwards. */
export const RECENT_MS = 15 * 60_000;

export const captureName = (from: number, consoleId: string): string => `fleet-${from}-${consoleId}.json.gz`;
export const captureStart = (name: string): number => Number(name.split('-')[1]);
export const isCaptureName = (name: string): boolean => /^fleet-\d+-.+\.json\.gz$/.test(name);

/** One look at the fleet as a whole. */
export interface Look {
  at: number;
  /** The next look was due this much later. A much longer wait is a gap. */
  stepMs: number;
  link: LinkStatus['state'];
  stop: { outcome: ToldOutcome; headline: string } | null;
}

export interface CapturedPeer {
  id: string;
  /** Oldest first. The first is a whole row, and each later one holds the fields that changed. Null means it left. */
  changes: [at: number, fields: Partial<PeerRow> | null][];
  motion: Trend;
}

/** Stands alone, so that losing one piece spoils no other. */
export interface CapturePiece {
  version: 1;
  from: number;
  to: number;
  looks: Look[];
  peers: CapturedPeer[];
  /** Peers for which there was no room. Those that did not stop are kept first. */
  omitted: number;
}
