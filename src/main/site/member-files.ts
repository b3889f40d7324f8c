/** The settings in each member's folder, which are written afresh whenever the site changes. */
import { readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import JSON5 from 'json5';
import { isLoopback } from '../../mesh/endpoints.ts';
import { objectIn } from '../../mesh/messages.ts';
import { Refusal } from '../../shared/refusal.ts';
import { accessRules } from './access-rules.ts';
import { endpointOf, withRole, type Member, type Plan } from './plan.ts';

/** strands-robots refuses a larger file, and then stays off the mesh. */
const PEER_RULES_BYTES = 256 * 1024;

/** Zenoh otherwise waits up to 4 s between attempts, all of which a held stop would wait too. */
export const QUICK_REDIAL = '#retry_period_init_ms=100;retry_period_max_ms=250';

/** The shipped router configurations name a router's files. */
export const stemOf = ({ role }: Member): string => (role === 'router' ? 'router' : 'member');

/** Returns what gives each member's files, by name. `templates` is the folder of the shipped zenohd configurations. */
export function memberFiles(plan: Plan, templates: string): (member: Member) => Record<string, string> {
  const routers = withRole(plan, 'router');
  const endpoints = routers.map(endpointOf);
  const isLocal = endpoints.every(isLoopback);
  const anyAddress = routers.some(({ hosts: [host = ''] }) => isIPv6(host)) ? '[::]' : '0.0.0.0';
  // A console links to routers alone, so all that it hears has passed their rules.
  const byName = accessRules(plan, 'by-name');
  const peerRules = JSON.stringify(accessRules(plan, 'by-role'));
  if (peerRules.length > PEER_RULES_BYTES)
    throw new Refusal(`The access rules for ${plan.members.length} members are too large to load. Split the site.`);

  function routerConfig(router: Member): string {
    // Each router dials those before it, which links every pair once.
    const earlier = endpoints.slice(0, routers.indexOf(router));
    const template = join(templates, earlier.length > 0 ? 'second-router.json5' : 'router.json5');
    const config = objectIn(JSON5.parse(readFileSync(template, 'utf8')));
    const listen = isLocal ? endpointOf(router) : `tls/${anyAddress}:${router.port ?? 7447}`;
    return JSON.stringify(
      {
        ...config,
        listen: { ...objectIn(config.listen), endpoints: [listen] },
        connect: { ...objectIn(config.connect), endpoints: earlier },
        access_control: byName,
      },
      null,
      2,
    );
  }

  // The plan's schema admits nothing that a shell would expand.
  function environment({ name, role, via }: Member): string {
    // A Zenoh peer with two routers can be cut off for good when one of them dies. A console joins as a router.
    const router = routers.find((candidate) => candidate.name === via);
    const variables = {
      STRANDS_MESH_AUTH_MODE: 'mtls',
      STRANDS_MESH_NAMESPACE: plan.namespace,
      STRANDS_MESH_TLS_CA: '$member_folder/ca.pem',
      STRANDS_MESH_TLS_CERT: '$member_folder/member.pem',
      STRANDS_MESH_TLS_KEY: '$member_folder/member.key',
      STRANDS_MESH_ACL_FILE: '$member_folder/acl.json5',
      STRANDS_MESH_RESUME_PUBLIC_KEY: plan.resumeKeys.join(),
      ZENOH_CONNECT:
        role === 'console' ? endpoints.join() : `${router ? endpointOf(router) : endpoints[0]}${QUICK_REDIAL}`,
      ...(role === 'console'
        ? { ALLSTOP_ROUTERS: '1' }
        : { ZENOH_LISTEN: `tls/${isLocal ? '127.0.0.1' : anyAddress}:0` }),
    };
    return [
      `# For the ${role} ${name}. Load it with ". PATH/mesh.env" in bash; in another shell, from this folder.`,
      'member_folder=$(CDPATH= cd -- "$(dirname -- "${BASH_SOURCE:-$0}")" >/dev/null && pwd)',
      ...Object.entries(variables).map(([variable, value]) => `export ${variable}="${value}"`),
      '',
    ].join('\n');
  }

  return (member): Record<string, string> =>
    member.role === 'router'
      ? { 'zenohd.json5': routerConfig(member) }
      : { 'mesh.env': environment(member), 'acl.json5': peerRules };
}
