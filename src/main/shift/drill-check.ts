/** Everything that can be known of a drill before it locks anything. Only a locked peer can judge a proof. */
import { publicKeyText } from '../../mesh/signing.ts';
import { until } from '../../mesh/until.ts';
import type { DrillCheck } from '../../shared/shift.ts';
import type { Peer } from '../fleet/peer.ts';
import { namesOf } from '../safety/stop-status.ts';
import type { Station } from '../station.ts';

const PROBE_MS = 2000;

/** Takes no time, so that it can be asked again in the instant before the stop. */
export function drillBlockers(station: Station): string[] {
  const { latch, resumer, consoles, credentials, workstation } = station;
  const peers = [...station.peers.values()];
  const locked = peers.filter(({ lockout }) => lockout === 'locked');
  const held = latch.stops.length > 0 || consoles.list(credentials).some(({ holdsStop }) => holdsStop);
  return [
    held && 'A stop is held, and a drill never starts over one.',
    !held && locked.length > 0 && `The drill's resume could lift a lockout that is not its own, on ${namesOf(locked)}.`,
    workstation.signIn.objection('run a drill') ?? resumer.blocked(),
    !peers.some(({ isLive }) => isLive) && 'No peer is live.',
    workstation.history.status().state === 'failing' && 'The history is failing, and a resume must be recorded.',
  ].filter((blocker) => typeof blocker === 'string');
}

export async function checkDrill(station: Station): Promise<DrillCheck> {
  const askedAt = performance.now();
  station.keeper.lockWatch.doubtAll();
  const readiness = await station.view.readiness([]);
  const peers = [...station.peers.values()];
  const unprobed = (peer: Peer): boolean => peer.isLive && (peer.lockout === 'unknown' || peer.lockoutAsOf < askedAt);
  await until(() => !peers.some(unprobed), PROBE_MS);

  const problems = new Map(readiness.peers.map((row) => [row.id, row.problems]));
  const doubtsOf = (peer: Peer): string[] => [
    ...(problems.get(peer.id) ?? []),
    ...(unprobed(peer) ? ['It has not shown whether it is locked already.'] : []),
    ...schemeDoubt(station, peer),
  ];
  const strangers = station.consoles
    .list(station.credentials)
    .filter(({ publicKey, enrolled }) => publicKey && !enrolled);
  const doubts = [
    ...peers.map((peer) => ({ id: peer.id, text: doubtsOf(peer).join(' ') })),
    ...strangers.map(({ id }) => ({
      id,
      text: 'This console is not enrolled here. Unless it has enrolled you, it takes the drill for a real stop.',
    })),
    { id: 'this console', text: keyDoubt(station) },
  ];
  return {
    blockers: drillBlockers(station),
    doubts: doubts.filter(({ text }) => text !== ''),
    peers: peers.length,
    working: peers.filter((peer) => peer.isLive && peer.activity(performance.now()) === 'running').map(({ id }) => id),
  };
}

/** Presence has carried a Zenoh id since the release that changed the scheme. A resume that worked outweighs that. */
function schemeDoubt({ settings, proofs }: Station, { id, wireId }: Peer): string[] {
  if (proofs.of(id).resumeAt !== null) return [];
  if (settings.resumeScheme === 'override-code')
    return wireId ? ['It may run strands-robots 0.5.3 or later, which an override code does not resume.'] : [];
  return wireId === null ? ['It looks like strands-robots 0.5.2 or older, which a signature does not resume.'] : [];
}

function keyDoubt({ settings, credentials }: Station): string {
  const credential = credentials.forResume();
  if (typeof credential === 'string' || credential.scheme !== 'signed-assertion') return '';
  const listed = settings.resumeKeys.map(publicKeyText);
  return listed.length === 0 || listed.includes(credential.fingerprint)
    ? ''
    : 'STRANDS_MESH_RESUME_PUBLIC_KEY, as it is set here, does not list the key that would sign the resume.';
}
