/** How open the mesh is, as far as the console's own settings tell. It cannot see what routers and peers enforce. */
import { isLoopback } from '../../mesh/endpoints.ts';
import { objectIn, type Body } from '../../mesh/messages.ts';
import type { MeshSettings } from '../../mesh/settings.ts';
import type { Exposure } from '../../shared/site.ts';

/** Keys that move, stop or release a peer: `cmd`, `broadcast`, the safety events and teleoperation. */
const COMMANDING_KEY = /(^|\/)(cmd|broadcast|safety\/(estop|resume|\*\*?)|input\/.+)$|^(\*\*?\/|strands\/)*\*\*?$/;
const UNSEEN = 'The console cannot see what routers and peers enforce.';

export function exposureOf({
  gateway,
  tls,
  acl,
  multicast,
  connect,
  listen,
}: Pick<MeshSettings, 'gateway' | 'tls' | 'acl' | 'multicast' | 'connect' | 'listen'>): Exposure | null {
  // A gateway's own session holds the mesh's certificate and rules, and the way to it is encrypted or on this machine.
  if (gateway.length > 0) return null;
  if (!tls) {
    if (!multicast && [...connect, ...listen].every(isLoopback)) return null;
    const detail =
      'This mesh is unencrypted and reaches beyond this machine. Anyone on the network can read and command it.';
    return { kind: 'unencrypted', detail };
  }
  if (acl === null) {
    const detail = `The console has no ACL. If the fleet has none either, any of its certificates can command every peer. ${UNSEEN}`;
    return { kind: 'no-acl', detail };
  }
  const why =
    acl === 'permissive'
      ? 'STRANDS_MESH_ACCEPT_PERMISSIVE_ACL is set and there is no ACL file.'
      : whyPermissive(objectIn(acl));
  return why === null ? null : { kind: 'permissive-acl', detail: `${why} ${UNSEEN}` };
}

const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function whyPermissive(acl: Body): string | null {
  if (acl.default_permission !== 'deny') return 'The ACL allows whatever it does not forbid.';
  const idsOf = (items: unknown, wanted: (item: Body) => boolean): Set<unknown> =>
    new Set(
      listIn(items)
        .map(objectIn)
        .filter(wanted)
        .map(({ id }) => id),
    );
  const commanding = idsOf(acl.rules, letsCommand);
  const anyone = idsOf(
    acl.subjects,
    ({ cert_common_names: names }) => listIn(names).length === 0 || listIn(names).includes('*'),
  );
  const open = listIn(acl.policies)
    .map(objectIn)
    .some(
      ({ rules, subjects }) =>
        listIn(rules).some((id) => commanding.has(id)) && listIn(subjects).some((id) => anyone.has(id)),
    );
  return open ? "The ACL lets any of the fleet's certificates send commands." : null;
}

function letsCommand({ permission, messages, flows, key_exprs: keys }: Body): boolean {
  const covers = (list: unknown, item: string): boolean => listIn(list).length === 0 || listIn(list).includes(item);
  return (
    permission === 'allow' &&
    covers(messages, 'put') &&
    covers(flows, 'ingress') &&
    listIn(keys).some((key) => COMMANDING_KEY.test(String(key)))
  );
}
