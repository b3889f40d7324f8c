import { resolve } from 'node:path';
import { describeIssues } from '../../main/json-file.ts';
import { recordProfile, saveProfile } from '../../main/settings/fleet-choice.ts';
import { resolveSettings } from '../../mesh/settings.ts';
import { countOf } from '../../shared/plain-text.ts';
import { profileSchema } from '../../shared/profile.ts';
import type { CommonOptions } from '../context.ts';
import { rollCall, withStation, withWorkstation } from '../fleet/join.ts';
import { UsageError, type Outcome } from '../output.ts';
import { signIn } from '../shift/sign-in.ts';

export type ConnectOptions = Partial<Record<'name' | 'namespace' | 'ca' | 'cert' | 'key' | 'scheme', string>> & {
  unencrypted?: boolean;
  acceptInsecure?: boolean;
};

export async function connect(options: CommonOptions, endpoints: string[], given: ConnectOptions): Promise<Outcome> {
  if (options.demo) throw new UsageError('--demo needs no profile.');
  const { name, namespace, ca, cert, key, scheme, unencrypted, acceptInsecure } = given;
  const absolute = (path?: string): string => (path === undefined ? '' : resolve(path));
  const tls = unencrypted ? undefined : { ca: absolute(ca), cert: absolute(cert), key: absolute(key) };
  const security = unencrypted ? 'none' : 'mtls';
  const parsed = profileSchema.safeParse({
    name,
    namespace,
    connect: endpoints,
    security,
    tls,
    acceptInsecure,
    resumeScheme: scheme,
  });
  if (!parsed.success) throw new UsageError(describeIssues(parsed.error));
  const resolved = resolveSettings(process.env, parsed.data);
  if (!resolved.settings) throw new UsageError(resolved.problems.join(' '));
  return withWorkstation(options, async (workstation) => {
    await signIn(workstation);
    workstation.signIn.require('change the fleet');
    await saveProfile(options.dataDir, parsed.data);
    recordProfile(workstation, parsed.data);
    return withStation(workstation, resolved, async (station) => {
      await rollCall(station);
      const { link, peers } = station.view.summary();
      const lines = [
        'Saved the profile.',
        peers.live > 0 ? `Connected: ${countOf(peers.live, 'live peer')}.` : link.detail,
      ];
      return {
        value: { connected: peers.live > 0, detail: link.detail },
        lines,
        failed: peers.live === 0,
        problems: resolved.problems,
      };
    });
  });
}
