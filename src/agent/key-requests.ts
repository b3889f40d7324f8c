/** Listing and revoking the operators' keys from the mesh. */
import type { EnrolledKey, KeyRevoked } from '../shared/agent-keys.ts';
import type { Access } from './access.ts';
import type { Asked } from './requests.ts';

interface KeyHandlers {
  listKeys: { run(): { keys: EnrolledKey[] } };
  revokeKey: { run(args: { key: string }, asked: Asked): KeyRevoked };
}

export function keyHandlers(access: Access): KeyHandlers {
  return {
    listKeys: { run: () => ({ keys: access.keys() }) },
    // Nothing is awaited, so of two keys that revoke each other, one is left.
    revokeKey: {
      run: ({ key }, asked) => access.revokeFromMesh(key, { byKey: asked.key, by: asked.operator, at: Date.now() }),
    },
  };
}
