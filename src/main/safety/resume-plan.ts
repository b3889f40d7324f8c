/** Turns a resume into envelopes that the peers' size limit and throttle will let through. */
import { resumeEnvelope, type Envelope, type Issuer } from '../../mesh/envelopes.ts';
import { newHexId } from '../../mesh/ids.ts';
import { MAX_ASSERTION_TARGETS, signAssertion } from '../../mesh/resume-proof.ts';
import type { Peer } from '../fleet/peer.ts';
import type { ResumeCredential } from '../operator/credentials.ts';
import type { SafetyContext } from './context.ts';

/** Room for the filter's own accounting, and for numbers that print longer the second time. */
const SIZE_MARGIN = 64;

/** Each is made at the moment it is sent, so that its time is fresh. */
export function planResume(context: SafetyContext, credential: ResumeCredential, peers: Peer[]): (() => Envelope)[] {
  const { consoleId, link, credentials, latch, settings } = context;
  const issuer: Issuer = { id: consoleId, wireId: link.wireId, signer: credentials.signer };
  const stopIds = latch.stops.map(({ id }) => id);
  const first = latch.stops[0];
  const lockedForS = first ? Math.max(0, Date.now() - first.at) / 1000 : 0;
  if (credential.scheme === 'override-code')
    return [(): Envelope => resumeEnvelope(issuer, credential, stopIds, lockedForS)];

  const envelope = (epoch: string, targets: string[]) => (): Envelope =>
    resumeEnvelope(issuer, { assertion: signAssertion(credential.key, epoch, targets) }, stopIds, lockedForS);
  const room = settings.limits.maxSafetyBytes - SIZE_MARGIN - envelope(newHexId(), [])().text.length;
  const batches: { epoch: string; targets: string[]; bytes: number }[] = [];
  for (const peer of peers) {
    const epoch = peer.epoch ?? first?.epoch;
    if (epoch === undefined) continue;
    const bytes = peer.id.length + '"",'.length;
    const batch = batches.findLast((candidate) => candidate.epoch === epoch);
    if (batch && batch.targets.length < MAX_ASSERTION_TARGETS && batch.bytes + bytes <= room) {
      batch.targets.push(peer.id);
      batch.bytes += bytes;
    } else batches.push({ epoch, targets: [peer.id], bytes });
  }
  // With no peer to free, other consoles must still hear that the stop is over.
  if (peers.length === 0 && first) batches.push({ epoch: first.epoch, targets: [consoleId], bytes: 0 });
  return batches.map(({ epoch, targets }) => envelope(epoch, targets));
}
