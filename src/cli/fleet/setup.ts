/** The commands that save keys and operators. */
import { readFile, stat } from 'node:fs/promises';
import type { Credentials } from '../../main/operator/credentials.ts';
import { credentialsWithoutFleet, type Workstation } from '../../main/workstation.ts';
import { actionSchemas } from '../../shared/contract.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import type { CommonOptions } from '../context.ts';
import { table, UsageError, type Outcome } from '../output.ts';
import { parse } from '../parse.ts';
import { readSecret } from '../prompt.ts';
import { chosenOperator, countersign, signIn } from '../shift/sign-in.ts';
import { withWorkstation } from './join.ts';

const MAX_KEY_FILE_BYTES = 16_384;

function withCredentials(
  options: CommonOptions,
  work: (credentials: Credentials, workstation: Workstation) => Promise<Outcome> | Outcome,
): Promise<Outcome> {
  return withWorkstation(options, async (workstation) => {
    const credentials = credentialsWithoutFleet(workstation);
    await credentials.reload();
    return work(credentials, workstation);
  });
}

export function showKey(options: CommonOptions): Promise<Outcome> {
  return withCredentials(options, (credentials, workstation) => {
    const keys = credentials.view();
    // A public key needs no passphrase.
    const { named } = workstation.signIn;
    if (named.inUse) keys.operatorPublicKey = named.find(chosenOperator(workstation))?.publicKey ?? null;
    if (keys.operatorPublicKey === null) throw new Refusal(credentials.problem ?? 'There is no key.');
    return { value: keys, lines: [keys.operatorPublicKey] };
  });
}

export function setCode(options: CommonOptions): Promise<Outcome> {
  return withCredentials(options, async (credentials, workstation) => {
    await signIn(workstation);
    const { data } = actionSchemas.setOverrideCode.safeParse({ code: await readSecret('Override code') });
    if (!data) throw new UsageError('The override code must have 1 to 256 characters.');
    await credentials.setOverrideCode(data.code);
    return { value: credentials.view(), lines: ['Stored the override code.'] };
  });
}

export async function importKey(options: CommonOptions, path: string): Promise<Outcome> {
  let pem: string;
  try {
    if ((await stat(path)).size > MAX_KEY_FILE_BYTES) throw new Error('it is too large to be a key');
    pem = await readFile(path, 'utf8');
  } catch (error) {
    throw new UsageError(`${path} cannot be read: ${messageOf(error)}`);
  }
  return withCredentials(options, async (credentials, workstation) => {
    await signIn(workstation);
    const passphrase = pem.includes('ENCRYPTED') ? await readSecret('Passphrase of the key file') : '';
    await credentials.importResumeKey(pem, passphrase);
    const keys = credentials.view();
    return {
      value: keys,
      lines: [`Resumes are now signed for STRANDS_MESH_RESUME_PUBLIC_KEY=${keys.resumePublicKey ?? ''}`],
    };
  });
}

export function operators(
  options: CommonOptions,
  change?: { enrol: [string, string]; second?: string } | { revoke: string },
): Promise<Outcome> {
  return withWorkstation(options, async (workstation) => {
    const enrolled = workstation.operators;
    if (change) await signIn(workstation);
    if (change && 'revoke' in change) await enrolled.revoke(change.revoke);
    else if (change) {
      const given = parse(actionSchemas.enrolOperator, { name: change.enrol[0], publicKey: change.enrol[1] });
      await countersign(workstation, change.second);
      await enrolled.enrol(given.name, given.publicKey);
    }
    if (enrolled.problem) throw new Refusal(enrolled.problem);
    const rows = enrolled.list.map(({ name, publicKey, revokedAt }) => [
      name,
      revokedAt === null ? 'enrolled' : 'revoked',
      publicKey,
    ]);
    return {
      value: enrolled.list,
      lines: rows.length > 0 ? table(['OPERATOR', 'STATE', 'KEY'], rows) : ['No other operator is enrolled.'],
    };
  });
}
