import { resolve } from 'node:path';
import { exposureOf } from '../../main/settings/exposure.ts';
import { recordProfile } from '../../main/settings/fleet-choice.ts';
import { resolveSettings } from '../../mesh/settings.ts';
import { withoutFleetVariables } from '../../shared/fleet-variables.ts';
import { countOf } from '../../shared/plain-text.ts';
import { profileSchema, type Profile } from '../../shared/profile.ts';
import type { CommonOptions } from '../context.ts';
import { rollCall, withStation, withWorkstation } from '../fleet/join.ts';
import { UsageError, type Outcome } from '../output.ts';
import { parse } from '../parse.ts';
import { requireOperator, savedFleets } from './fleets.ts';

export type ConnectOptions = Partial<Record<'name' | 'namespace' | 'ca' | 'cert' | 'key' | 'acl' | 'scheme', string>> &
  Partial<Record<'unencrypted' | 'acceptInsecure' | 'routers', boolean>>;

function profileFrom(words: string[], given: ConnectOptions): Profile {
  const { name, namespace, ca, cert, key, acl, scheme, unencrypted, acceptInsecure, routers } = given;
  const addresses = words.flatMap((word) => word.split(',')).filter(Boolean);
  const gateway = addresses.filter((address) => /^wss?(:\/)?\//i.test(address));
  if (gateway.length > 0 && gateway.length < addresses.length)
    throw new UsageError('Give gateways or Zenoh endpoints, not both.');
  if (gateway.length > 0 && (routers || acl)) throw new UsageError('--routers and --acl do not apply to a gateway.');
  if (unencrypted && acl) throw new UsageError('--acl needs mutual TLS, since its rules go by certificate.');
  const absolute = (path?: string): string => (path === undefined ? '' : resolve(path));
  return parse(profileSchema, {
    name,
    namespace,
    connect: gateway.length > 0 ? [] : addresses,
    gateway,
    routers,
    security: unencrypted ? 'none' : 'mtls',
    tls: unencrypted ? undefined : { ca: absolute(ca), cert: absolute(cert), key: absolute(key) },
    aclFile: acl && absolute(acl),
    acceptInsecure,
    resumeScheme: scheme,
  });
}

/** Saves a profile, in place of the active fleet's or as a further fleet, and tries it. */
export async function connect(
  options: CommonOptions,
  addresses: string[],
  given: ConnectOptions,
  further = false,
): Promise<Outcome> {
  const fleets = savedFleets(options);
  const profile = profileFrom(addresses, given);
  const resolved = resolveSettings(further ? withoutFleetVariables(process.env) : options.home.env, profile);
  if (!resolved.settings) throw new UsageError(resolved.problems.join(' '));
  const exposure = exposureOf(resolved.settings);
  const operator = await requireOperator(options, further ? 'add a fleet' : 'change the fleet');
  const home = further ? await fleets.add(profile) : options.home;
  if (!further) await fleets.save(home, profile);
  return withWorkstation({ ...options, home }, (workstation) => {
    recordProfile({ ...workstation, operator }, profile);
    return withStation(workstation, resolved, async (station) => {
      await rollCall(station);
      const { link, peers } = station.view.summary();
      const lines = [
        further ? `Saved ${profile.name}. Switch to it with "allstop fleets use ${home.id}".` : 'Saved the profile.',
        peers.live > 0 ? `Connected: ${countOf(peers.live, 'live peer')}.` : link.detail,
        ...(exposure ? [exposure.detail] : []),
      ];
      return {
        value: { id: home.id, connected: peers.live > 0, detail: link.detail, exposure },
        lines,
        failed: peers.live === 0,
        problems: resolved.problems,
      };
    });
  });
}
