/** A peer as the screen and the command line show it. */
import { clipped, finite } from '../../mesh/messages.ts';
import type { Limits } from '../../mesh/settings.ts';
import type { PeerDetail, PeerRow } from '../../shared/fleet.ts';
import type { Peer } from './peer.ts';

export function peerRow(peer: Peer, limits: Limits, now: number): PeerRow {
  const { health } = peer;
  return {
    id: peer.id,
    type: peer.type,
    host: peer.host,
    task: peer.task,
    liveness: peer.liveness,
    lastHeardAt: peer.isLive ? null : peer.lastHeardWall || null,
    activity: peer.activity(now),
    lockout: peer.lockout,
    motion: peer.motion(now),
    batteryPct: finite(health.battery_pct),
    cpuLoad: finite(health.cpu_load),
    memoryPct: finite(health.mem_pct),
    hottestC: peer.hottestC,
    warnings: peerWarnings(peer, limits, now),
    stop: peer.stop?.view ?? null,
    resume: peer.resume,
    hold: peer.hold,
    entry: peer.entry,
  };
}

export function peerWarnings(peer: Peer, limits: Limits, now: number): string[] {
  const warnings = peer.degraded.map((probe) => `It cannot read its own ${clipped(probe, 40)}.`);
  if (now < peer.contestedUntil) warnings.push('Two peers are using this id.');
  if (peer.presence.connected === false) warnings.push('It is not connected to its hardware.');
  const skew = skewWarning(peer.clockSkewS, limits);
  return skew ? [skew, ...warnings] : warnings;
}

function skewWarning(skewS: number | null, { forwardSkewS, freshnessS }: Limits): string | null {
  if (skewS === null || Math.abs(skewS) <= Math.min(forwardSkewS, freshnessS)) return null;
  const seconds = Math.abs(skewS).toFixed(0);
  if (skewS > freshnessS || -skewS > freshnessS) {
    return `Its clock is ${seconds} s ${skewS > 0 ? 'ahead of' : 'behind'} ours, so it ignores our lockouts and resumes.`;
  }
  if (-skewS > forwardSkewS) {
    return `Its clock is ${seconds} s behind ours, so it ignores our resumes and, before strands-robots 0.5.3, our lockouts.`;
  }
  return skewS > forwardSkewS
    ? `Its clock is ${seconds} s ahead of ours, so resumes that it issues are refused.`
    : null;
}

/** A name becomes part of a key, so one that Zenoh would read as a wildcard is left out. */
export function cameraNames({ presence: { cameras } }: Peer): string[] {
  const names: unknown[] = Array.isArray(cameras) ? cameras.slice(0, 16) : [];
  const usable = (name: unknown): name is string =>
    typeof name === 'string' && name.length <= 128 && /^[\w .-]+(\/[\w .-]+)*$/.test(name);
  return [...new Set(names.filter(usable))];
}

export function peerDetail(peer: Peer): PeerDetail {
  const { presence, health } = peer;
  const list = (value: unknown): string =>
    Array.isArray(value) ? clipped(value.map((item) => clipped(item)).join(', ')) : '';
  const amount = (value: number | null, digits: number, unit: string): string =>
    value === null ? '' : `${value.toFixed(digits)} ${unit}`;
  const uptimeS = finite(health.uptime_s);
  const facts = {
    Hardware: clipped(presence.hw),
    Tool: clipped(presence.tool_name),
    'Zenoh id': peer.wireId ?? '',
    Replies: peer.signs ? "Signed by the fleet's CA" : 'Not signed',
    'Clock offset': amount(peer.clockSkewS, 1, 's'),
    Topics: list(presence.topics),
    Cameras: list(presence.cameras),
    'Disk free': amount(finite(health.disk_free_gb), 1, 'GB'),
    'Host uptime': amount(uptimeS === null ? null : uptimeS / 3600, 1, 'h'),
    'If the console goes away': `It carries on. A lockout lasts until a resume${presence.keeps_lockout === true ? '' : ' or its own restart'}.`,
  };
  return {
    id: peer.id,
    facts: Object.entries(facts).flatMap(([label, value]) => (value === '' ? [] : [{ label, value }])),
    cameras: cameraNames(peer),
    motion: peer.motionTrend.read(),
    health: peer.healthTrend.read(),
  };
}
