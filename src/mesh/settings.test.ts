import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { profileSchema } from '../shared/profile.ts';
import { DEFAULT_LIMITS, resolveSettings } from './settings.ts';
import { TestAuthority } from './test-certificates.ts';
import { settingsFrom, tempDir } from './test-support.ts';
import { zenohConfig } from './zenoh-config.ts';

const PLAIN = { STRANDS_MESH_LOCAL_DEV: '1' };

test.each([
  ['STRANDS_MESH', 'false'],
  ['STRANDS_MESH_BACKEND', 'iot'],
  ['STRANDS_MESH_BACKEND', 'mqtt'],
  ['STRANDS_MESH_NAMESPACE', 'a/*'],
  ['STRANDS_MESH_NAMESPACE', 'a/'],
  ['STRANDS_MESH_LOCAL_DEV', 'maybe'],
  ['STRANDS_MESH_AUTH_MODE', 'tls'],
  ['STRANDS_MESH_MULTICAST', '2'],
  ['STRANDS_MESH_PORT', '70000'],
  ['STRANDS_MESH_PORT', '74.47'],
  ['ZENOH_CONNECT', 'tcp/two words:1'],
  ['ZENOH_CONNECT', 'tls/127.0.0.1:1'],
  ['ZENOH_LISTEN', 'tcp/127.0.0.1:99999'],
])('%s=%s gives no link, and an error that names it', (name, value) => {
  expect(resolveSettings({ ...PLAIN, [name]: value }, null)).toEqual({
    settings: null,
    problems: [expect.stringMatching(`^${name} `)],
  });
});

test.each([
  ['STRANDS_MESH_RESUME_FRESHNESS_S', 'nan'],
  ['STRANDS_MESH_RESUME_FORWARD_SKEW_S', '-1'],
  ['STRANDS_MESH_RESUME_REPLAY_CACHE_MAX', '0'],
  ['STRANDS_MESH_RESUME_MAX_FAILS', '2.5'],
  ['STRANDS_MESH_RESUME_BACKOFF_S', '30s'],
  ['STRANDS_MESH_CMD_RATE_HZ', 'Infinity'],
  ['STRANDS_MESH_SAFETY_RATE_HZ', '0,5'],
  ['STRANDS_MESH_MAX_SAFETY_BYTES', '1'],
  ['STRANDS_MESH_RESUME_PUBLIC_KEY', 'short'],
  ['STRANDS_MESH_REQUIRE_SIGNED_IDENTITY', 'yes'],
  ['STRANDS_MESH_I_KNOW_THIS_IS_INSECURE', 'sure'],
  ['ALLSTOP_RESUME_SCHEME', 'scrypt'],
])('%s=%s is named as a problem, and a stop can still go', (name, value) => {
  expect(resolveSettings({ ...PLAIN, [name]: value }, null)).toMatchObject({
    settings: { limits: DEFAULT_LIMITS, resumeScheme: 'signed-assertion' },
    problems: [expect.stringMatching(`^${name} `)],
  });
});

test.each([
  ['localhost', 'tcp/localhost:7447'],
  [' TCP://127.0.0.1:1/ ,', 'tcp/127.0.0.1:1'],
  ['[::1]', 'tcp/[::1]:7447'],
  ['udp/127.0.0.1:2?rel=1', 'udp/127.0.0.1:2?rel=1'],
  ['', 'tcp/127.0.0.1:7447'],
])('the address "%s" is %s', (typed, endpoint) => {
  expect(settingsFrom({ ...PLAIN, ZENOH_CONNECT: typed }).connect).toEqual([endpoint]);
});

test.each([
  { ZENOH_CONNECT: 'hub.invalid' },
  { ZENOH_CONNECT: '127.0.0.1.invalid' },
  { ZENOH_LISTEN: '0.0.0.0' },
  { STRANDS_MESH_MULTICAST: '1' },
])('an unencrypted mesh with %j needs consent', (env) => {
  expect(resolveSettings({ ...PLAIN, ...env }, null).problems[0]).toContain('unencrypted');
  expect(resolveSettings({ ...PLAIN, ...env, STRANDS_MESH_I_KNOW_THIS_IS_INSECURE: '1' }, null).problems).toEqual([]);
});

test('the environment overrides the profile, and its endpoints are never mixed with those of the profile', () => {
  const profile = profileSchema.parse({ security: 'none', namespace: 'saved', connect: ['localhost:1'] });
  expect(resolveSettings({}, profile).settings).toMatchObject({ namespace: 'saved', connect: ['tcp/localhost:1'] });
  const env = { STRANDS_MESH_NAMESPACE: 'set', ZENOH_LISTEN: 'localhost:2' };
  expect(resolveSettings(env, profile).settings).toMatchObject({ namespace: 'set', connect: [] });
});

test('a missing or wrong TLS file names its variable', () => {
  const dir = tempDir();
  const fleet = new TestAuthority(dir);
  const env = fleet.issue('console');
  const problem = (change) => resolveSettings({ ...env, ...change }, null).problems.join();
  expect(problem({})).toBe('');
  for (const name of Object.keys(env)) {
    const wrongKind = name.endsWith('KEY') ? fleet.ca : env.STRANDS_MESH_TLS_KEY;
    for (const value of ['', join(dir, 'absent'), dir, wrongKind]) expect(problem({ [name]: value })).toContain(name);
  }
  expect(problem({ STRANDS_MESH_TLS_KEY: fleet.issue('other').STRANDS_MESH_TLS_KEY })).toContain('does not belong');
  chmodSync(env.STRANDS_MESH_TLS_KEY, 0o644);
  expect(problem({})).toContain('chmod 600');
  writeFileSync(fleet.ca, `\uFEFF${readFileSync(fleet.ca)}`);
  expect(problem({})).toMatch(/STRANDS_MESH_TLS_CA .* byte order mark/);
});

test('every root in a bundle is read, whatever text lies between them', () => {
  const dir = tempDir();
  const [fleet, other] = [new TestAuthority(dir), new TestAuthority(dir)];
  const bundle = join(dir, 'bundle.pem');
  writeFileSync(bundle, `subject=old\n${readFileSync(other.ca)}\n# new\n${readFileSync(fleet.ca)}`);
  expect(settingsFrom({ ...fleet.issue('console'), STRANDS_MESH_TLS_CA: bundle }).tls.roots).toHaveLength(2);
});

test('access rules are applied if whole; otherwise they are named as a problem and nothing is offered to the network', () => {
  const dir = tempDir();
  const path = join(dir, 'acl.json5');
  const env = { ...new TestAuthority(dir).issue('console'), ZENOH_CONNECT: 'hub.invalid', STRANDS_MESH_ACL_FILE: path };
  const whole = "{ enabled: true, default_permission: 'deny', rules: [], subjects: [], policies: [], }";
  writeFileSync(path, `\uFEFF// the fleet\r\n${whole}`);
  expect(zenohConfig(settingsFrom(env)).access_control).toMatchObject({ default_permission: 'deny' });
  for (const text of ['', '[]', whole.replace('true', 'false'), whole.replace('rules', 'rule')]) {
    writeFileSync(path, text);
    const { settings, problems } = resolveSettings(env, null);
    expect(problems).toEqual([expect.stringMatching(/^STRANDS_MESH_ACL_FILE /)]);
    expect(zenohConfig(settings).listen).toEqual({ endpoints: ['tls/127.0.0.1:0'] });
  }
});
