/** Where each named operator signs with a key of their own, one operator's drill proves nothing of the others'. */
import { publicKeyText } from '../../mesh/signing.ts';
import type { Readiness } from '../../shared/fleet.ts';
import type { Station } from '../station.ts';

export function operatorKeysCheck({ workstation, settings, credentials, proofs }: Station): Readiness['checks'] {
  const { members } = workstation.signIn.named;
  if (members.length < 2 || settings.resumeScheme !== 'signed-assertion' || credentials.sharesResumeKey) return [];
  proofs.reload();
  const unproved = members.filter(({ publicKey }) => !proofs.hasAccepted(publicKey));
  const listed = settings.resumeKeys.map(publicKeyText);
  const unlisted = unproved.filter(({ publicKey }) => listed.length > 0 && !listed.includes(publicKey));
  const names = (some: typeof members): string => some.map(({ name }) => name).join(', ');
  const detail =
    unlisted.length > 0
      ? `STRANDS_MESH_RESUME_PUBLIC_KEY, as it is set here, does not list ${names(unlisted)}, whose resume would fail`
      : unproved.length > 0
        ? `No peer has yet accepted a resume signed by ${names(unproved)}. Each should run a drill`
        : 'A peer has accepted a resume from each';
  return [{ name: 'Operator keys', ok: unlisted.length === 0, detail }];
}
