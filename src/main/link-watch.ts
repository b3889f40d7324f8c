import { uptime } from 'node:os';
import type { MeshSettings } from '../mesh/settings.ts';
import type { LinkStatus } from '../shared/view.ts';
import { ROLL_CALL_MS } from './safety/stop-status.ts';
import { whyNoLink, whyNoPeers, whyOutOfDate } from './settings/diagnose.ts';

/** A first connection may take this long before it counts as down. */
const CONNECTING_MS = 2500;
const DIAGNOSE_AFTER_MS = 700;
const DIAGNOSE_EVERY_MS = 10_000;
/** The console looks several times a second, so a gap this long means that it was suspended or frozen. */
const BLIND_MS = 4000;

/** Whether the console can hear the mesh, and if not, why. */
export class LinkWatch {
  upAt: number | null = null;
  /** Resolves once the latest diagnosis is in. */
  diagnosis: Promise<void> = Promise.resolve();
  readonly #settings: MeshSettings;
  readonly #gatewayProblem: () => string | undefined;
  #connectingUntil = performance.now() + CONNECTING_MS;
  #diagnoseAt = performance.now() + DIAGNOSE_AFTER_MS;
  #cause = 'No connection to the fleet.';
  #lookedAtS = uptime();

  /** A gateway link knows why it is down, so it needs no diagnosis. */
  constructor(settings: MeshSettings, gatewayProblem: () => string | undefined) {
    this.#gatewayProblem = gatewayProblem;
    this.#settings = settings;
  }

  set(up: boolean, now: number): void {
    this.upAt = up ? now : null;
    this.#connectingUntil = 0;
    this.#diagnoseAt = now + DIAGNOSE_AFTER_MS;
    this.#cause = 'The connection to the fleet was lost.';
  }

  /** How long the console has just been unable to listen, or 0. Uptime counts sleep and ignores changes of the clock. */
  blindMs(): number {
    const lookedAtS = this.#lookedAtS;
    this.#lookedAtS = uptime();
    const gapMs = (this.#lookedAtS - lookedAtS) * 1000;
    return gapMs > BLIND_MS ? gapMs : 0;
  }

  diagnose(now: number, onFault: (error: unknown) => void): void {
    if (this.upAt === null && this.#settings.gateway.length === 0 && now >= this.#diagnoseAt) {
      this.#diagnoseAt = now + DIAGNOSE_EVERY_MS;
      this.diagnosis = whyNoLink(this.#settings).then((cause) => void (this.#cause = cause), onFault);
    }
  }

  status(anyPeerLive: boolean, now: number): LinkStatus {
    const { connect, listen, gateway, namespace, tls } = this.#settings;
    const endpoints = [gateway, connect].find((list) => list.length > 0) ?? listen;
    const where = { endpoints, namespace, encrypted: tls !== null };
    if (this.upAt === null) {
      const detail = whyOutOfDate(tls) ?? this.#gatewayProblem() ?? this.#cause;
      return { ...where, state: now < this.#connectingUntil ? 'connecting' : 'down', detail };
    }
    return {
      ...where,
      state: 'up',
      detail: anyPeerLive || now - this.upAt < ROLL_CALL_MS ? '' : whyNoPeers(this.#settings),
    };
  }
}
