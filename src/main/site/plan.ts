/** Who belongs to a site. Every generated file but the keys and certificates follows from this. */
import { isIP } from 'node:net';
import { z } from 'zod';
import { addressOf, parseEndpoint } from '../../mesh/endpoints.ts';
import { isPeerId } from '../../mesh/keys.ts';
import { parsePublicKey } from '../../mesh/signing.ts';
import { Refusal } from '../../shared/refusal.ts';
import { describeIssues } from '../json-file.ts';

export const ROLES = ['router', 'robot', 'agent', 'dispatcher', 'console'] as const;
export type Role = (typeof ROLES)[number];

/** A certificate for `a` also speaks for `a__b`, so no name may look like the start of another's child. */
const isName = (name: string): boolean =>
  isPeerId(name) && /^[a-z\d](.{0,62}[a-z\d])?$/i.test(name) && !name.includes('__');
const isHost = (host: string): boolean =>
  isIP(host) > 0
    ? !/^(0\.0\.0\.0|::)$|%/.test(host)
    : /^(?![\d.]+$)[a-z\d][a-z\d-]{0,62}(\.[a-z\d][a-z\d-]{0,62}){0,8}$/i.test(host);

const memberSchema = z.strictObject({
  name: z.string().refine(isName, {
    error: ({ input }) =>
      `"${String(input)}" cannot be a name. Use up to 64 letters, digits, dots, hyphens and single underscores, with a letter or digit at each end, other than "safety" and "broadcast"`,
  }),
  role: z.enum(ROLES),
  /** What its certificate is good for when another member dials it. A router is reached by the first. */
  hosts: z.array(
    z.string().refine(isHost, { error: ({ input }) => `"${String(input)}" is not a host's name or address` }),
  ),
  port: z.int().min(1).max(65_535).optional(),
  /** The router that a robot or an agent dials, if not the first. */
  via: z.string().optional(),
});
export type Member = z.infer<typeof memberSchema>;

export const planSchema = z.strictObject({
  namespace: z.string().regex(/^[\w.-]{1,64}(\/[\w.-]{1,64}){0,2}$/, 'Use letters, digits, dots, hyphens and slashes'),
  resumeKeys: z.array(z.string().refine((key) => parsePublicKey(key) !== null, 'It is not what "allstop key" prints')),
  members: z.array(memberSchema),
  /** Zenoh has no revocation list, so a removed member's certificate would be good again if its name came back. */
  retired: z.array(z.string()),
});
export type Plan = z.infer<typeof planSchema>;

export const withRole = ({ members }: Plan, role: Role): Member[] => members.filter((member) => member.role === role);

export function endpointOf({ hosts: [host = ''], port = 7447 }: Member): string {
  return `tls/${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}

/** Members as typed: `NAME[=HOST,HOST][@ROUTER]`, and for a router `[NAME=]HOST[:PORT][,HOST]`. */
export function parseMembers(typed: Partial<Record<Role, string[]>>, taken: string[]): Member[] {
  let routers = 0;
  const nextRouterName = (): string => (taken.includes(`router-${++routers}`) ? nextRouterName() : `router-${routers}`);
  return ROLES.flatMap((role) =>
    (typed[role] ?? []).map((text): Member => {
      const [, name, list = '', via] = /^(?:([^=]*)=)?(.*?)(?:@(.*))?$/s.exec(text) as (string | undefined)[];
      const hosts = list.split(',');
      if (role !== 'router')
        return name === undefined ? { name: list, role, hosts: [], via } : { name, role, hosts, via };
      const { host = '', port } = addressOf(parseEndpoint(hosts[0] ?? '', 'The router', true)) ?? {};
      return { name: name ?? nextRouterName(), role, hosts: [host, ...hosts.slice(1)], port, via };
    }),
  );
}

export function checkPlan(plan: Plan): void {
  const parsed = planSchema.safeParse(plan);
  if (!parsed.success) throw new Refusal(`${describeIssues(parsed.error).replace(/members\.[\w.]+: /g, '')}.`);
  // Each member has a folder, and some file systems ignore case.
  const retired = new Set(plan.retired.map((name) => name.toLowerCase()));
  const seen = new Set<string>();
  const routers = withRole(plan, 'router');
  for (const { name, role, via } of plan.members) {
    if (via !== undefined && (role === 'router' || role === 'console'))
      throw new Refusal(`A ${role} links to every router, so leave out "@${via}".`);
    if (via !== undefined && !routers.some((router) => router.name === via))
      throw new Refusal(`${name} is to dial "${via}", but the site has no such router.`);
    const folded = name.toLowerCase();
    if (retired.has(folded))
      throw new Refusal(`${name} was removed, and its old certificate would work again. Choose another name.`);
    if (seen.has(folded)) throw new Refusal(`There is already a member called ${name}.`);
    seen.add(folded);
  }
  for (const role of ['router', 'console'] as const)
    if (withRole(plan, role).length === 0) throw new Refusal(`A site needs at least one ${role}.`);
  const endpoints = routers.map(endpointOf);
  if (new Set(endpoints).size < endpoints.length) throw new Refusal('Two routers cannot have the same address.');
}
