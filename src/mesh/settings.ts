/** Mesh settings, from the variables the fleet already uses and otherwise from the saved profile. */
import type { KeyObject } from 'node:crypto';
import JSON5 from 'json5';
import { ENDPOINT_VARIABLES } from '../shared/fleet-variables.ts';
import { RESUME_SCHEMES } from '../shared/resume-schemes.ts';
import { profileSchema, type Profile, type ResumeScheme } from '../shared/profile.ts';
import { messageOf, Refusal } from '../shared/refusal.ts';
import { isLoopback, parseEndpoint } from './endpoints.ts';
import { parseGateway } from './gateway/address.ts';
import { objectIn } from './messages.ts';
import { readNamedFile } from './named-file.ts';
import { parsePublicKey } from './signing.ts';
import { loadTls, type Tls } from './tls.ts';
import { Variables, type Environment } from '../shared/variables.ts';

export interface Limits {
  freshnessS: number;
  forwardSkewS: number;
  replayCacheMax: number;
  resumeMaxFails: number;
  resumeBackoffS: number;
  commandHz: number;
  safetyHz: number;
  maxSafetyBytes: number;
}

export interface MeshSettings {
  name: string;
  namespace: string;
  connect: string[];
  listen: string[];
  /** Whether `connect` names Zenoh routers, through which alone the fleet is reached. */
  routers: boolean;
  /** URLs of gateways. Empty on the native link; otherwise `connect` and `listen` are. */
  gateway: string[];
  multicast: boolean;
  /** Null on an unencrypted mesh. */
  tls: Tls | null;
  /** The fleet's access rules, or `permissive` where it has said that it runs without any. */
  acl: object | 'permissive' | null;
  requireSignedReplies: boolean;
  resumeScheme: ResumeScheme;
  resumeKeys: KeyObject[];
  limits: Limits;
  brakingMs: number;
  noiseAllowance: number;
}

export interface ResolvedSettings {
  /** Null when no link can be made from them. */
  settings: MeshSettings | null;
  /** A bad value that a link does not depend on is listed here and replaced by its default, so a stop still goes. */
  problems: string[];
}

export function resolveSettings(env: Environment, profile: Profile | null): ResolvedSettings {
  const variables = new Variables(env);
  try {
    return { settings: resolve(variables, profile ?? profileSchema.parse({})), problems: variables.problems };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { settings: null, problems: [error.message, ...variables.problems] };
  }
}

function resolve(variables: Variables, profile: Profile): MeshSettings {
  if (/^(false|0|no)$/i.test(variables.text('STRANDS_MESH') ?? '')) {
    throw new Refusal('STRANDS_MESH turns the mesh off in this environment. Unset it.');
  }
  if (variables.choice('STRANDS_MESH_BACKEND', ['zenoh', 'bridge', 'iot']) === 'iot') {
    throw new Refusal('STRANDS_MESH_BACKEND is "iot", but Allstop speaks Zenoh only.');
  }
  const namespace = variables.text('STRANDS_MESH_NAMESPACE') ?? profile.namespace;
  if (!namespace.split('/').every((part) => /^[^*$?#\p{Cc}]+$/u.test(part))) {
    const name = variables.nameOr('STRANDS_MESH_NAMESPACE', 'The namespace');
    throw new Refusal(`${name} "${namespace}" cannot start a Zenoh key: it must have no * $ ? # and no empty part.`);
  }
  const localDev = variables.flag('STRANDS_MESH_LOCAL_DEV');
  const security =
    variables.choice('STRANDS_MESH_AUTH_MODE', ['mtls', 'none']) ?? (localDev ? 'none' : profile.security);
  const gateway = resolveGateway(variables, profile, security === 'mtls');
  const native = gateway.length === 0;
  const multicast = native && variables.flag('STRANDS_MESH_MULTICAST');
  const routers = native && (variables.text('ALLSTOP_ROUTERS') ? variables.flag('ALLSTOP_ROUTERS') : profile.routers);
  const { connect, listen } = native
    ? resolveEndpoints(variables, profile, security === 'mtls')
    : { connect: [], listen: [] };
  const consent = variables.consent('STRANDS_MESH_I_KNOW_THIS_IS_INSECURE') || profile.acceptInsecure;
  if (security === 'none' && !consent && (multicast || ![...connect, ...listen].every(isLoopback))) {
    throw new Refusal(
      'This mesh is unencrypted and reaches beyond this machine, so anyone on the network could command it. Use ' +
        'mutual TLS, or accept that in the profile or with STRANDS_MESH_I_KNOW_THIS_IS_INSECURE=1.',
    );
  }
  const tls = security === 'mtls' ? loadTls(variables, profile) : null;

  return {
    name: profile.name,
    namespace,
    connect,
    listen,
    routers,
    gateway,
    multicast,
    tls,
    acl: tls ? resolveAcl(variables, profile) : 'permissive',
    requireSignedReplies:
      variables.orDefault(() => variables.choice('STRANDS_MESH_REQUIRE_SIGNED_IDENTITY', ['0', '1', 'auto']), null) ===
        '1' && tls !== null,
    resumeScheme:
      variables.orDefault(() => variables.choice('ALLSTOP_RESUME_SCHEME', RESUME_SCHEMES), null) ??
      profile.resumeScheme,
    resumeKeys: variables
      .list('STRANDS_MESH_RESUME_PUBLIC_KEY')
      .flatMap((text) => variables.orDefault(() => [requirePublicKey(text)], [])),
    limits: resolveLimits(variables),
    brakingMs: profile.brakingSeconds * 1000,
    noiseAllowance: profile.noiseAllowance,
  };
}

function resolveGateway(variables: Variables, profile: Profile, encrypted: boolean): string[] {
  const fromProfile = !['ALLSTOP_GATEWAY', ...ENDPOINT_VARIABLES].some((name) => variables.text(name));
  return (fromProfile ? profile.gateway : variables.list('ALLSTOP_GATEWAY')).map((text) =>
    parseGateway(text, variables.nameOr('ALLSTOP_GATEWAY', 'The gateway'), encrypted),
  );
}

function resolveEndpoints(
  variables: Variables,
  profile: Profile,
  encrypted: boolean,
): Pick<MeshSettings, 'connect' | 'listen'> {
  const parseAll = (texts: string[], source: string): string[] =>
    texts.map((text) => parseEndpoint(text, source, encrypted));
  const fromProfile = !ENDPOINT_VARIABLES.some((name) => variables.text(name));
  const connect = fromProfile
    ? parseAll(profile.connect, 'The address')
    : parseAll(variables.list('ZENOH_CONNECT'), 'ZENOH_CONNECT');
  const listen = fromProfile
    ? parseAll(profile.listen, 'The address to listen on')
    : parseAll(variables.list('ZENOH_LISTEN'), 'ZENOH_LISTEN');
  if (connect.length + listen.length > 0) return { connect, listen };
  // With no endpoints the fleet's first process listens here. The console never takes that place itself.
  const port = variables.number('STRANDS_MESH_PORT', { min: 1, max: 65_535, whole: true }) ?? 7447;
  return { connect: parseAll([`127.0.0.1:${port}`], 'STRANDS_MESH_PORT'), listen };
}

function resolveAcl(variables: Variables, profile: Profile): MeshSettings['acl'] {
  return variables.orDefault(() => {
    const path = variables.text('STRANDS_MESH_ACL_FILE') ?? profile.aclFile;
    const name = variables.nameOr('STRANDS_MESH_ACL_FILE', 'The ACL file');
    if (!path) return variables.consent('STRANDS_MESH_ACCEPT_PERMISSIVE_ACL') ? 'permissive' : null;
    let acl: unknown;
    try {
      acl = JSON5.parse(readNamedFile(path));
    } catch (error) {
      throw new Refusal(`${name} cannot be read: ${messageOf(error)}`);
    }
    if (objectIn(acl).enabled !== true) throw new Refusal(`${name} must hold "enabled: true".`);
    const missing = ['default_permission', 'rules', 'subjects', 'policies'].find((field) => !(field in objectIn(acl)));
    if (missing) throw new Refusal(`${name} must hold "${missing}".`);
    return objectIn(acl);
  }, null);
}

function requirePublicKey(text: string): KeyObject {
  const key = parsePublicKey(text);
  if (!key) throw new Refusal('STRANDS_MESH_RESUME_PUBLIC_KEY holds something that is not a base64url Ed25519 key.');
  return key;
}

export function resolveLimits(variables: Variables): Limits {
  const tuning = (name: string, standard: number, min: number, max: number, whole = false): number =>
    variables.orDefault(() => variables.number(`STRANDS_MESH_${name}`, { min, max, whole }), null) ?? standard;
  return {
    freshnessS: tuning('RESUME_FRESHNESS_S', 60, 0.001, 86_400),
    forwardSkewS: tuning('RESUME_FORWARD_SKEW_S', 5, 0, 86_400),
    replayCacheMax: tuning('RESUME_REPLAY_CACHE_MAX', 4096, 1, 1_000_000, true),
    resumeMaxFails: tuning('RESUME_MAX_FAILS', 5, 1, 1_000_000, true),
    resumeBackoffS: tuning('RESUME_BACKOFF_S', 30, 0.001, 86_400),
    commandHz: tuning('CMD_RATE_HZ', 20, 0.001, 10_000),
    safetyHz: tuning('SAFETY_RATE_HZ', 2, 0.001, 1000),
    maxSafetyBytes: tuning('MAX_SAFETY_BYTES', 4096, 128, 1 << 20, true),
  };
}

export const DEFAULT_LIMITS = resolveLimits(new Variables({}));
