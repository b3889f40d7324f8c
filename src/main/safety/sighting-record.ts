import type { Sighting } from '../../mesh/receiver.ts';
import type { NewRecord } from '../audit/recorder.ts';

/** The part of a history record that is the message itself. */
export function recordOf(sighting: Sighting): Pick<NewRecord, 'actor' | 'raw' | 'wireId' | 'claimedAt' | 'at'> {
  const { issuer, text, wireId, t, receivedAt } = sighting;
  return {
    actor: issuer === '' ? undefined : issuer,
    raw: Buffer.from(text),
    wireId: wireId ?? undefined,
    claimedAt: claimedMs(t) ?? undefined,
    at: receivedAt,
  };
}

/** A claimed time may be any number, and one that no date can hold is as good as none. */
export function claimedMs(t: number | null): number | null {
  return t !== null && Math.abs(t) < 8e12 ? t * 1000 : null;
}
