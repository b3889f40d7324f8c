/**
 * A site's Zenoh ACL. A subject is the certificate at the far end of a link: `ingress` is what it may send, and `egress`
 * what it may be sent. Members also link directly, past the routers, so each of them enforces the rules too.
 */
import { HOLDS_KEY } from '../../mesh/holds/wire.ts';
import { BROADCAST_KEY, consoleKey, ESTOP_KEY, peerKey, replyKey, RESUME_KEY } from '../../mesh/keys.ts';
import { answerKey, requestKey, statusKey } from '../../mesh/recovery/wire.ts';
import { ROLES, withRole, type Plan, type Role } from './plan.ts';

interface Grant {
  sends: string[];
  hears: string[];
}

const EVERY_PEER_HEARS = [peerKey('*', 'presence'), BROADCAST_KEY, ESTOP_KEY, RESUME_KEY];
// An agent repeats the holds on it, and is answered with any release that it missed. A release needs a signature.
const AGENT: Grant = {
  sends: [ESTOP_KEY, answerKey('*'), consoleKey('witness'), HOLDS_KEY],
  hears: [...EVERY_PEER_HEARS, consoleKey('witness'), HOLDS_KEY],
};

/** What a role may do beyond the keys that bear a member's own name. */
const SHARED: Record<Role, Grant> = {
  router: { sends: ['**'], hears: ['**'] },
  // The envelope of emergency_stop() only locks; its broadcast is what halts. `input` is teleoperation.
  robot: { sends: [ESTOP_KEY, BROADCAST_KEY], hears: [...EVERY_PEER_HEARS, 'strands/*/input/*'] },
  agent: AGENT,
  dispatcher: { sends: [...AGENT.sends, BROADCAST_KEY, peerKey('*', 'cmd')], hears: [...AGENT.hears, 'strands/**'] },
  console: {
    sends: [ESTOP_KEY, RESUME_KEY, BROADCAST_KEY, peerKey('*', 'cmd'), consoleKey('*'), requestKey('*')],
    hears: ['**'],
  },
};

const REPORTS = 'presence state health pose odom imu stream safety/event lidar/** map/** hand/** camera/**';

/** The keys that bear the name `id`, which may be a pattern. */
function ownKeys(role: Role, id: string): Grant {
  // Teleoperation input moves a robot, so only a robot sends it. Under any name at all, `**` would take in commands.
  const reports = REPORTS.split(' ');
  const topics = role !== 'robot' ? reports : id === '*' ? [...reports, 'input/*'] : ['**'];
  const isAgent = role === 'agent' || role === 'dispatcher';
  return {
    sends: [
      ...topics.map((topic) => `strands/${id}/${topic}`),
      replyKey('*', id, '*'),
      ...(isAgent ? [statusKey(id)] : []),
    ],
    hears: [peerKey(id, 'cmd'), `strands/${id}/response/**`, ...(isAgent ? [requestKey(id)] : [])],
  };
}

const merge = (...grants: Grant[]): Grant => ({
  sends: grants.flatMap(({ sends }) => sends),
  hears: grants.flatMap(({ hears }) => hears),
});

/**
 * `by-name` holds each member to its own name, so that none can report another as standing still. `by-role` does not,
 * and so stays within the 256 KiB that strands-robots reads.
 */
export function accessRules(plan: Plan, detail: 'by-name' | 'by-role'): object {
  const groups = ROLES.flatMap((role) => {
    const names = withRole(plan, role).map(({ name }) => name);
    if (names.length === 0) return [];
    if (role === 'router') return [{ id: role, names, ...SHARED[role] }];
    if (detail === 'by-role') return [{ id: role, names, ...merge(SHARED[role], ownKeys(role, '*')) }];
    const each = names.map((name) => ({
      id: `${role}:${name}`,
      names: [name],
      ...merge(ownKeys(role, name), ownKeys(role, `${name}__$*`)),
    }));
    return [{ id: role, names, ...SHARED[role] }, ...each];
  });
  const allow = (id: string, message: string, flows: string[], keys: string[]): object => ({
    id,
    permission: 'allow',
    messages: [message],
    flows,
    key_exprs: keys.map((key) => `${plan.namespace}/${key}`),
  });
  return {
    enabled: true,
    default_permission: 'deny',
    rules: [
      // A subscription is often wider than what its holder may hear, and brings it nothing but that.
      allow('subscribes', 'declare_subscriber', ['ingress', 'egress'], ['**']),
      ...groups.flatMap(({ id, sends, hears }) => [
        allow(`${id} sends`, 'put', ['ingress'], sends),
        allow(`${id} hears`, 'put', ['egress'], hears),
      ]),
    ],
    subjects: groups.map(({ id, names }) => ({ id, cert_common_names: names })),
    policies: groups.map(({ id }) => ({ subjects: [id], rules: ['subscribes', `${id} sends`, `${id} hears`] })),
  };
}
