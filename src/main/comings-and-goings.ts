/** Records who came and went: peers, the link and the console itself. Evidence from before a gap is dropped. */
import type { Peer } from './fleet/peer.ts';
import type { Arrival, RosterEvents } from './fleet/roster.ts';
import type { Sighting } from '../mesh/receiver.ts';
import type { Station } from './station.ts';

export class ComingsAndGoings implements RosterEvents {
  readonly #station: Station;

  constructor(station: Station) {
    this.#station = station;
  }

  onArrival(peer: Peer, arrival: Arrival): void {
    const { keeper, files, linkUpAt } = this.#station;
    keeper.onArrival(peer, arrival);
    files.roster.saver.touch();
    // A known peer heard for the first time on this link has not gone anywhere; it is we who have come.
    if (arrival !== 'returned' || performance.now() - (linkUpAt ?? 0) > 2000) this.#recordPeer(peer.id, arrival);
  }

  onOffBeat(peer: Peer): void {
    this.#station.keeper.suspectRestart([peer]);
  }

  onLost({ id, lastHeardWall }: Peer): void {
    this.#recordPeer(id, 'lost', lastHeardWall > 0 ? 'was lost' : 'is expected, but has never been heard');
  }

  onContested({ id }: Peer, claims: [Sighting, Sighting]): void {
    this.#station.alerts.contested(id, claims);
  }

  onConnectivity(up: boolean): void {
    const { keeper, peers, history, linkUpAt } = this.#station;
    if (up === (linkUpAt !== null)) {
      if (up) keeper.suspectRestart(peers.values());
      return;
    }
    this.#resetLink(up, performance.now());
    const summary = up ? 'The link to the fleet is up' : 'The link to the fleet went down';
    history.recordSample('link', { kind: up ? 'link.up' : 'link.down', severity: up ? 'info' : 'critical', summary });
  }

  onWaking(blindMs: number, now: number): void {
    const { consoleId, history, keeper, linkUpAt } = this.#station;
    const summary = `The console was suspended or frozen for ${Math.round(blindMs / 1000)} s`;
    const detail = { consoleId, until: Date.now() };
    history.record({ kind: 'console.paused', severity: 'warning', summary, at: detail.until - blindMs, detail });
    keeper.noteAbsence(blindMs);
    if (linkUpAt !== null) this.#resetLink(true, now);
  }

  recordSelf(role: 'console' | 'command', change: 'started' | 'closed'): void {
    const { settings, consoleId, history, operator } = this.#station;
    const summary = `The ${role === 'console' ? 'console' : 'command line'} ${change} on ${settings.name}`;
    const detail = { role, consoleId, namespace: settings.namespace };
    history.record({ kind: `console.${change}`, severity: 'info', summary, actor: operator, detail });
  }

  #resetLink(up: boolean, now: number): void {
    const station = this.#station;
    station.scheduler.clear();
    station.linkWatch.set(up, now);
    station.roster.setLink(up, now);
    station.keeper.onLink(up);
    station.wake();
  }

  #recordPeer(peer: string, change: Arrival | 'lost', words: string = change): void {
    const [severity, summary] = [change === 'lost' ? 'warning' : 'info', `${peer} ${words}`] as const;
    this.#station.history.recordSample(`peer/${peer}`, { kind: `peer.${change}`, severity, summary, peer });
  }
}
