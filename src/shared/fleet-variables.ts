/** Which variables describe a fleet. Every command asks, so this loads nothing of the mesh. */
import { Variables, type Environment } from './variables.ts';

export const ENDPOINT_VARIABLES = ['ZENOH_CONNECT', 'ZENOH_LISTEN', 'STRANDS_MESH_PORT'];
const LINK_VARIABLES = [
  ...ENDPOINT_VARIABLES,
  'ALLSTOP_GATEWAY',
  'ALLSTOP_ROUTERS',
  'STRANDS_MESH_NAMESPACE',
  'STRANDS_MESH_AUTH_MODE',
  'STRANDS_MESH_LOCAL_DEV',
  'STRANDS_MESH_MULTICAST',
  'STRANDS_MESH_TLS_CA',
  'STRANDS_MESH_TLS_CERT',
  'STRANDS_MESH_TLS_KEY',
];

const FLEET_VARIABLES = new Set([
  ...LINK_VARIABLES,
  'STRANDS_MESH_I_KNOW_THIS_IS_INSECURE',
  'STRANDS_MESH_ACL_FILE',
  'STRANDS_MESH_ACCEPT_PERMISSIVE_ACL',
  'STRANDS_MESH_OVERRIDE_CODE',
  'STRANDS_MESH_RESUME_SIGNING_KEY_FILE',
  'STRANDS_MESH_RESUME_PUBLIC_KEY',
  'ALLSTOP_RESUME_SCHEME',
]);

/** One fleet's address, consent and secrets must not be applied to another. Rates and time limits are kept. */
export function withoutFleetVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !FLEET_VARIABLES.has(name)));
}

/** The variables that are set and say which fleet to join. */
export function linkVariablesIn(env: Environment): string[] {
  return LINK_VARIABLES.filter((name) => env[name]?.trim());
}

/** Whether the variables point to a fleet. One that only tunes a link, or restates a default, points to none. */
export function namesAFleet(env: Environment): boolean {
  const variables = new Variables(env);
  const modes = ['STRANDS_MESH_MULTICAST', 'ALLSTOP_ROUTERS', 'STRANDS_MESH_LOCAL_DEV', 'STRANDS_MESH_AUTH_MODE'];
  return (
    linkVariablesIn(env).some((name) => !modes.includes(name)) ||
    variables.orDefault(() => variables.flag('STRANDS_MESH_LOCAL_DEV'), false) ||
    variables.text('STRANDS_MESH_AUTH_MODE')?.toLowerCase() === 'none'
  );
}
