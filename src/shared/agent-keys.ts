/** The operator keys that an agent admits. Over the mesh they can be listed and revoked, and never enrolled. */
import { z } from 'zod';

export const operatorKeySchema = z
  .string()
  .trim()
  .regex(/^[\w-]{43}=?$/, 'That is not an operator key. "allstop key" prints one.')
  .transform((key) => key.padEnd(44, '='));

export const meshRevocationSchema = z.object({ byKey: z.string(), by: z.string(), at: z.number().min(0).max(8e15) });
export type MeshRevocation = z.infer<typeof meshRevocationSchema>;

const enrolledKey = z.object({
  key: z.string(),
  role: z.enum(['owner', 'admin', 'revoked']),
  /** Who revoked it, if that was done over the mesh. */
  revocation: meshRevocationSchema.nullable(),
});
export type EnrolledKey = z.infer<typeof enrolledKey>;

export const keyListSchema = z.object({ keys: z.array(enrolledKey) });

export const keyRevokedSchema = z.object({
  /** After any of these, the agent does not admit the key. */
  status: z.enum(['revoked', 'already-revoked', 'not-enrolled']),
  /** How many keys it still admits. */
  admitted: z.number().int().min(0),
});
export type KeyRevoked = z.infer<typeof keyRevokedSchema>;

/** One agent's part in a revocation. `outstanding` means that it may still admit the key. */
export interface AgentRevocation {
  peer: string;
  status: KeyRevoked['status'] | 'outstanding';
  detail: string;
}

export function revokedText({ status, admitted }: KeyRevoked): string {
  const what = {
    revoked: 'revoked',
    'already-revoked': 'it was already revoked',
    'not-enrolled': 'it is not enrolled',
  };
  return what[status] + (admitted === 0 ? '; nobody is admitted now, so enrol a key on the peer' : '');
}
