/** After a restore: which keys went with the lost machine, and replacing them here. */
import { join } from 'node:path';
import { z } from 'zod';
import { historyActions, type HistoryRecord } from '../../shared/history.ts';
import { revokeOnAgents } from '../../shared/key-revocation.ts';
import type { AgentRevocation } from '../../shared/agent-keys.ts';
import { PROBLEMS } from '../../shared/recovery.ts';
import { Refusal } from '../../shared/refusal.ts';
import { readJsonFile, writeJsonFile } from '../json-file.ts';
import { newSigningPem, signerOfPem, STORED } from '../operator/stored-keys.ts';
import type { Station } from '../station.ts';
import { keepLostCertificate } from './lost-certificate.ts';

const lossSchema = z.object({
  at: z.number(),
  reason: z.string(),
  /** The operators' keys, and the resume key if that is another. */
  keys: z.array(z.string()),
  /** Of the override code or the resume key; null if there was none. */
  resumeFingerprint: z.string().nullable(),
  /** The CA certificates that it trusted, in PEM. */
  authorities: z.array(z.string()),
});
export type Loss = z.infer<typeof lossSchema>;

const pathOf = ({ workstation }: Station): string => join(workstation.dir, 'loss.json');

export function requireLoss(station: Station): Loss {
  const loss = readJsonFile(pathOf(station), lossSchema);
  if (!loss) throw new Refusal('No loss has been declared. Restore the backup, then declare it.');
  return loss;
}

export function recordsOf({ workstation }: Station, kind: string, from?: number): Promise<HistoryRecord[]> {
  return workstation.history.actions.searchHistory(historyActions.searchHistory.parse({ kinds: [kind], from }));
}

export function resumeFingerprint({ credentials }: Station): string | null {
  const credential = credentials.forResume();
  return typeof credential === 'string' ? null : credential.fingerprint;
}

/** Takes what this data folder holds now as lost, so it is done once after a restore and before any key is changed. */
export async function declareLoss(station: Station, reason: string): Promise<string[]> {
  const { workstation, credentials, settings } = station;
  const actor = workstation.signIn.require('declare a loss');
  const [restored] = await recordsOf(station, 'history.restored');
  if (!restored) throw new Refusal("A loss is declared in a data folder restored from the lost machine's backup.");
  if ((readJsonFile(pathOf(station), lossSchema)?.at ?? 0) > restored.at)
    throw new Refusal('This loss has been declared already.');
  await credentials.reload();
  const { operatorPublicKey, resumePublicKey } = credentials.view();
  if (operatorPublicKey === null) throw new Refusal(credentials.problem ?? 'The keys cannot be read.');
  const named = workstation.signIn.named.members.map(({ publicKey }) => publicKey);
  const keys = [...new Set([operatorPublicKey, ...named, resumePublicKey ?? operatorPublicKey])];
  await workstation.history.recordDurably({
    kind: 'key.lost',
    severity: 'critical',
    summary: `Declared the earlier machine's keys lost: ${reason}`,
    actor,
    detail: { keys, reason },
  });
  if (settings.tls) await keepLostCertificate(workstation.dir, settings.tls);
  const authorities = settings.tls?.roots.map(String) ?? [];
  const loss: Loss = { at: Date.now(), reason, keys, resumeFingerprint: resumeFingerprint(station), authorities };
  await writeJsonFile(pathOf(station), loss);
  return keys;
}

/** The key that signs these requests goes last, since an agent listens to it no more once it is revoked. */
export async function revokeLostKeys(station: Station): Promise<AgentRevocation[]> {
  station.workstation.signIn.require('revoke a key');
  const { keys, reason } = requireLoss(station);
  const isOwn = (key: string): number => Number(key === station.credentials.signer?.publicKey);
  const inOrder = keys.toSorted((a, b) => isOwn(a) - isOwn(b));
  const shutOut = new Set<string>();
  const results = await revokeOnAgents(station.recovery.knownAgents(), async (peer) => {
    let result = null;
    for (const key of inOrder) {
      const outcome = await station.recovery.ask(peer, 'revokeKey', { key, reason });
      // The agent signs its refusal, so turning this very key away is its word that the key is not admitted.
      if (!outcome.ok && outcome.code === 'forbidden' && isOwn(key)) shutOut.add(peer);
      if (!outcome.ok) return { ok: false, error: `${PROBLEMS[outcome.code]}. ${outcome.message}` };
      if (result?.status !== 'revoked' || outcome.value.status === 'revoked') result = outcome.value;
    }
    return result ? { ok: true, value: result } : { ok: false, error: 'No key was declared lost.' };
  });
  return results.map((result) =>
    shutOut.has(result.peer) ? { ...result, status: 'not-enrolled', detail: 'it refuses the lost key' } : result,
  );
}

/** Returns the new public key, which also signs resumes unless another is imported. */
export async function replaceLostKey(station: Station): Promise<string> {
  const { workstation, credentials } = station;
  const { keys, history, signIn } = workstation;
  const actor = signIn.require('replace a key');
  const loss = requireLoss(station);
  if (signIn.named.inUse)
    throw new Refusal(
      'Each named operator has a key of their own. Remove them all, replace the key, then add them again.',
    );
  await credentials.reload();
  if (!loss.keys.includes(credentials.signer?.publicKey ?? ''))
    throw new Refusal(credentials.problem ?? "This console's key has been replaced already.");
  const pem = newSigningPem();
  const { publicKey } = signerOfPem(pem);
  const summary = `Replaced the lost operator key with ${publicKey}`;
  const detail = { name: STORED.signing, publicKey };
  await history.recordDurably({ kind: 'key.changed', severity: 'critical', summary, actor, detail });
  const imported = await keys.get(STORED.resumeKey);
  if (imported !== null && loss.keys.includes(signerOfPem(imported).publicKey)) await keys.delete(STORED.resumeKey);
  await keys.set(STORED.signing, pem);
  await credentials.reload();
  return publicKey;
}
