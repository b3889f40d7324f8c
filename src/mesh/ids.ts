import { randomUUID } from 'node:crypto';

/** The form of every turn id, nonce, stop id and lockout epoch. */
export function newHexId(): string {
  return randomUUID().replaceAll('-', '');
}

export function isHexId(value: unknown): value is string {
  return typeof value === 'string' && /^[0-9a-f]{32}$/.test(value);
}

let lastWireTime = 0;

/** Unix seconds, never the same twice, because peers take a repeated `t` for a replay. */
export function wireTime(): number {
  const now = (Date.now() + Math.random()) / 1000;
  const clockWasSetBack = now < lastWireTime - 1;
  lastWireTime = clockWasSetBack ? now : Math.max(now, lastWireTime + 1e-6);
  return lastWireTime;
}
