/** Says what became of a resume, peer by peer and as a whole. */
import type { PeerResume } from '../../shared/fleet.ts';
import { countOf } from '../../shared/plain-text.ts';
import type { ResumeScheme } from '../../shared/profile.ts';
import type { ResumeStatus } from '../../shared/safety.ts';
import type { Peer } from '../fleet/peer.ts';
import { namesOf } from './stop-status.ts';

export const REQUESTED: PeerResume = { state: 'requested', detail: 'Waiting to see it unlocked', releasedMs: null };

export function unreleased(peer: Peer, scheme: ResumeScheme, epochKnown: boolean): PeerResume {
  if (peer.lockout !== 'locked')
    return { state: 'no-answer', detail: 'No answer; it may still be locked', releasedMs: null };
  return { state: 'still-locked', detail: whyStillLocked(peer, scheme, epochKnown), releasedMs: null };
}

function whyStillLocked({ wireId, clockSkewS }: Peer, scheme: ResumeScheme, epochKnown: boolean): string {
  if (Math.abs(clockSkewS ?? 0) > 5) return 'Its clock differs from ours, so it may find the proof out of date.';
  // Presence has carried a Zenoh id since the release that changed the scheme.
  if (scheme === 'override-code') {
    return wireId
      ? 'It did not accept the override code. From strands-robots 0.5.3 on, a peer needs the signed-assertion scheme.'
      : 'It did not accept the override code. Check that it matches STRANDS_MESH_OVERRIDE_CODE on the peer.';
  }
  if (wireId === null) return 'It looks like strands-robots 0.5.2 or older, which needs the override-code scheme.';
  return epochKnown
    ? "It did not accept the signature. Check that its STRANDS_MESH_RESUME_PUBLIC_KEY lists this console's key."
    : 'It was locked while no console was listening, so its lockout id is unknown. Resume from whoever stopped it, or restart it.';
}

export function resumeOutcome(peers: Peer[], lifted: boolean): Pick<ResumeStatus, 'outcome' | 'headline' | 'advice'> {
  const inState = (state: PeerResume['state']): Peer[] => peers.filter((peer) => peer.resume?.state === state);
  const released = inState('released').length;
  const locked = inState('still-locked');
  const silent = inState('no-answer');
  if (released === peers.length && released > 0) {
    const headline = `Lockout lifted on ${released === 1 ? 'the one peer' : `all ${countOf(released, 'peer')}`}`;
    const held = peers.filter(({ hold }) => hold !== null);
    const holds = held.length > 0 ? ` A resume lifts no hold, so these stay held: ${namesOf(held)}.` : '';
    return { outcome: 'confirmed', headline, advice: `No work was started.${holds}` };
  }
  const exceptions = [
    ...(locked.length > 0 ? [`still locked: ${namesOf(locked)}`] : []),
    ...(silent.length > 0 ? [`no answer from ${namesOf(silent)}`] : []),
  ];
  const advice = locked[0]?.resume ? `${locked[0].id}: ${locked[0].resume.detail}` : 'Resume again when they are back.';
  if (!lifted)
    return { outcome: 'rejected', headline: ['No peer accepted the resume', ...exceptions].join('; '), advice };
  if (peers.length === 0)
    return { outcome: 'partial', headline: 'The stop is released, but no peers were found', advice };
  return {
    outcome: 'partial',
    headline: [`${released} of ${peers.length} released`, ...exceptions].join('; '),
    advice,
  };
}
