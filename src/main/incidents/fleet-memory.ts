import { isDeepStrictEqual } from 'node:util';
import type { PeerRow } from '../../shared/fleet.ts';
import type { CapturedPeer, Look } from '../../shared/history-capture.ts';

export const DEPTH_MS = 60_000;
/** Health changes with every report, so by itself it earns a new row only this often. */
const HEALTH_MS = 5000;
const HEALTH = new Set<string>(['batteryPct', 'cpuLoad', 'memoryPct', 'hottestC']);

interface Version {
  at: number;
  row: PeerRow | null;
}

function differences(earlier: PeerRow, row: PeerRow): [string, unknown][] {
  return Object.entries(row).filter(([field, value]) => {
    const was = earlier[field as keyof PeerRow];
    return value !== was && !isDeepStrictEqual(value, was);
  });
}

/** The last minute of the fleet view, with each row kept only when it changed. */
export class FleetMemory {
  #looks: Look[] = [];
  readonly #versions = new Map<string, Version[]>();

  get peers(): string[] {
    return [...this.#versions.keys()];
  }

  noteLook(look: Look): void {
    this.#looks = [...this.#looks.filter(({ at }) => at > look.at - DEPTH_MS), look];
  }

  /** A null row means that the peer is no longer in the fleet. */
  noteRow(id: string, row: PeerRow | null, at: number): void {
    const versions = this.#versions.get(id) ?? [];
    const last = versions.at(-1);
    const isNews = ([field]: [string, unknown]): boolean => !HEALTH.has(field) || at - (last?.at ?? 0) >= HEALTH_MS;
    if (last?.row && row ? differences(last.row, row).some(isNews) : last?.row !== row) versions.push({ at, row });
    while ((versions[1]?.at ?? Infinity) < at - DEPTH_MS) versions.shift();
    if (versions.some((version) => version.row)) this.#versions.set(id, versions);
    else this.#versions.delete(id);
  }

  /** Starts with the look that was current at `from`. */
  looks(from: number, to: number): Look[] {
    return currentBetween(this.#looks, from, to);
  }

  changes(id: string, from: number, to: number): CapturedPeer['changes'] {
    return currentBetween(this.#versions.get(id) ?? [], from, to).map(({ at, row }, index, versions) => {
      const earlier = versions[index - 1]?.row;
      return [at, earlier && row ? Object.fromEntries(differences(earlier, row)) : row];
    });
  }

  neededHardwareStop(id: string): boolean {
    return this.#versions.get(id)?.some(({ row }) => row?.stop?.useHardwareStop) ?? false;
  }
}

function currentBetween<Item extends { at: number }>(items: Item[], from: number, to: number): Item[] {
  return items.filter(({ at }, index) => at <= to && (items[index + 1]?.at ?? Infinity) > from);
}
