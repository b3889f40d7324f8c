/** What still has to change after a loss, by what can be seen now. Nothing unseen is counted as done. */
import { X509Certificate } from 'node:crypto';
import { objectIn } from '../../mesh/messages.ts';
import { commonName, type Tls } from '../../mesh/tls.ts';
import type { LossItem, LossReport } from '../../shared/backup.ts';
import { isoTime } from '../../shared/history-filter.ts';
import { PROBLEMS } from '../../shared/recovery.ts';
import type { Peer } from '../fleet/peer.ts';
import { readIfPresent } from '../keys/files.ts';
import { STORED } from '../operator/stored-keys.ts';
import type { Station } from '../station.ts';
import { recordsOf, requireLoss, resumeFingerprint, type Loss } from './loss.ts';
import { lostPaths, tryLostCertificate } from './lost-certificate.ts';
import { askConsoles, believes } from './trust.ts';

type Finding = [state: LossItem['state'], detail: string];
const HERE = 'this console';

const item = (what: LossItem['what'], subject: string, [state, detail]: Finding): LossItem => ({
  what,
  subject,
  state,
  detail,
});

export async function lossReport(station: Station): Promise<LossReport> {
  station.workstation.signIn.require('check what is outstanding');
  const loss = requireLoss(station);
  await station.credentials.reload();
  const agents = station.recovery.knownAgents().map(async (id) => item('agent', id, await agent(station, loss, id)));
  const others = [consoles, resumes, certificates].map((check) => check(station, loss));
  const items = (await Promise.all([Promise.all(agents), ...others])).flat();
  const count = (state: LossItem['state']): number => items.filter((found) => found.state === state).length;
  station.workstation.history.record({
    kind: 'key.lost-checked',
    severity: count('done') === items.length ? 'info' : 'warning',
    summary: `After the loss: ${count('outstanding')} outstanding, ${count('unknown')} unknown, ${count('done')} done`,
    actor: station.operator,
    detail: { open: items.filter(({ state }) => state !== 'done') },
  });
  return { at: loss.at, reason: loss.reason, keys: loss.keys, items };
}

async function agent(station: Station, { keys }: Loss, id: string): Promise<Finding> {
  const outcome = await station.recovery.ask(id, 'listKeys', {});
  if (outcome.ok) {
    const admitted = outcome.value.keys.filter(({ key, role }) => role !== 'revoked' && keys.includes(key));
    if (admitted.length === 0) return ['done', 'It admits no lost key.'];
    return ['outstanding', `It still admits ${admitted.map(({ key }) => key).join(', ')}`];
  }
  if (outcome.code !== 'forbidden') return ['unknown', `${PROBLEMS[outcome.code]}. ${outcome.message}`];
  return keys.every((key) => key === station.credentials.signer?.publicKey)
    ? ['done', 'It refuses the lost key.']
    : ['unknown', "It does not admit this console's key, so it will not say. Enrol the new key on the peer."];
}

async function consoles(station: Station, { keys }: Loss): Promise<LossItem[]> {
  const { credentials, workstation, consoleId } = station;
  const answers = (await askConsoles(station, keys)).filter((answer) => answer.consoleId !== consoleId);
  const own: Finding = keys.some((key) => believes(station, key))
    ? ['outstanding', 'It still uses or believes a lost key.']
    : ['done', 'It neither uses nor believes a lost key.'];
  const answered = answers.map(({ consoleId: id, believed, signedBy }) => {
    const name = credentials.operatorOf(signedBy);
    if (signedBy !== null && keys.includes(signedBy))
      return item('console', id, ['outstanding', 'It signs with a lost key. It may be the lost machine.']);
    const subject = name === null ? id : `${name} (${id})`;
    if (believed.length > 0)
      return item('console', subject, ['outstanding', `It still believes ${believed.join(', ')}`]);
    if (name === null) return item('console', id, ['unknown', 'Its answer is not signed by an enrolled operator.']);
    return item('console', subject, ['done', 'It believes no lost key.']);
  });
  const silent = station.consoles
    .list(credentials)
    .filter(({ id }) => !answers.some((answer) => answer.consoleId === id))
    .map(({ id }) => item('console', id, ['unknown', 'It is on the mesh, but did not answer.']));
  const absent = workstation.operators.current
    .filter(({ publicKey }) => !answers.some(({ signedBy }) => signedBy === publicKey))
    .map(({ name }) => item('console', name, ['unknown', 'No console answered under this enrolled key.']));
  return [item('console', HERE, own), ...answered, ...silent, ...absent];
}

/** The mesh has no list of revoked certificates: either the authority changes, or the routers' rules drop the name. */
async function certificates(station: Station, { authorities }: Loss): Promise<LossItem[]> {
  if (authorities.length === 0) return [];
  const { settings, peers } = station;
  const { tls } = settings;
  const old = authorities.map((pem) => new X509Certificate(pem));
  const trustsOld = tls?.roots.some((root) => old.some(({ publicKey }) => publicKey.equals(root.publicKey)));
  if (tls && trustsOld && settings.routers) return byRouterRules(station, tls);
  const own: Finding = !tls
    ? ['outstanding', 'It no longer uses TLS.']
    : trustsOld
      ? ['outstanding', 'It still trusts the authority that issued the lost certificate.']
      : ['done', 'It trusts only a new authority.'];
  const found = [...peers.values()].map((peer) => item('certificate', peer.id, certificateFinding(peer, old)));
  const away = storedAway(station).map((id) => item('certificate', id, ['unknown', 'It is out of service.']));
  return [item('certificate', HERE, own), ...found, ...away];
}

const TRIALS: Record<Awaited<ReturnType<typeof tryLostCertificate>>, Finding> = {
  admitted: ['outstanding', 'The lost certificate was tried, and still gets in. Restart it with the new rules.'],
  'shut-out': ['done', 'The lost certificate was tried, and hears nothing.'],
  unknown: ['unknown', "It was not reached, or does not admit this console's certificate."],
};

async function byRouterRules(station: Station, tls: Tls): Promise<LossItem[]> {
  const pem = await readIfPresent(lostPaths(station.workstation.dir).cert);
  if (!pem) return [item('certificate', HERE, ['unknown', 'The copy of the lost certificate is gone.'])];
  const lost = new X509Certificate(pem);
  if (commonName(lost) === commonName(tls.certificate))
    return [item('certificate', HERE, ['outstanding', "Its certificate still has the lost one's name."])];
  const items = [item('certificate', HERE, ['done', 'It has a certificate under a new name.'])];
  for (const router of station.settings.connect)
    items.push(item('certificate', router, TRIALS[await tryLostCertificate(station, tls, router)]));
  return items;
}

export function certificateFinding(
  { isLive, signs, presence }: Pick<Peer, 'isLive' | 'signs' | 'presence'>,
  old: X509Certificate[],
): Finding {
  if (!isLive) return ['unknown', 'It is not being heard.'];
  let certificate: X509Certificate;
  try {
    certificate = new X509Certificate(Buffer.from(String(objectIn(presence.sig).cert), 'base64'));
  } catch {
    return ['unknown', 'It shows no certificate, as no peer before strands-robots 0.5.3 does.'];
  }
  if (old.some(({ publicKey }) => certificate.verify(publicKey)))
    return ['outstanding', 'Its certificate is from the old authority.'];
  return signs
    ? ['done', 'Its certificate is from a new authority.']
    : ['unknown', 'Its certificate is from no authority that this console trusts.'];
}

async function resumes(station: Station, loss: Loss): Promise<LossItem[]> {
  const byCode = station.settings.resumeScheme === 'override-code';
  const what = byCode ? 'override code' : 'resume key';
  const fingerprint = resumeFingerprint(station);
  const isLost = fingerprint === loss.resumeFingerprint || loss.keys.includes(fingerprint ?? '');
  const own: Finding =
    fingerprint === null
      ? ['unknown', `It has no ${what}.`]
      : isLost
        ? ['outstanding', `It still has the lost ${what}.`]
        : ['done', `It has a new ${what}.`];
  const changedAt = own[0] === 'done' ? await lastChange(station, loss, byCode) : null;
  station.proofs.reload();
  const finding = (id: string): Finding => {
    if (own[0] !== 'done') return [own[0], `Change the ${what} first.`];
    if (changedAt === null) return ['unknown', `The history does not say when the ${what} changed. Set it in Allstop.`];
    const provedAt = station.proofs.of(id).resumeAt;
    return provedAt !== null && provedAt > changedAt
      ? [
          'done',
          `It proved a resume at ${isoTime(provedAt)}.${byCode ? '' : ' Check by hand that it no longer lists the lost key.'}`,
        ]
      : ['outstanding', `It has not proved a resume since the ${what} changed.`];
  };
  return [
    item('resume', HERE, own),
    ...[...station.peers.keys(), ...storedAway(station)].map((id) => item('resume', id, finding(id))),
  ];
}

/** A stop does not count them, but they will come back with what they had. */
function storedAway({ rosterDesk }: Station): string[] {
  return rosterDesk.lines().flatMap(({ id, service, counted }) => (service === 'out-of-service' && !counted ? id : []));
}

async function lastChange(station: Station, loss: Loss, byCode: boolean): Promise<number | null> {
  const names: unknown[] = byCode ? [STORED.code] : [STORED.signing, STORED.resumeKey];
  for (const { seq, at } of await recordsOf(station, 'key.changed', loss.at)) {
    if (names.includes((await station.workstation.history.actions.historyRecord({ seq })).detail?.name)) return at;
  }
  return null;
}
