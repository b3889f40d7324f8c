import { expect, test } from 'vitest';
import { resolveSettings } from '../../mesh/settings.ts';
import { exposureOf } from './exposure.ts';

// Settings are only read here; no link is opened.
const resolve = (env: object) => resolveSettings({ STRANDS_MESH_LOCAL_DEV: '1', ...env }, null).settings;
const OPEN = { ZENOH_CONNECT: 'robot-hub:7447' };

test.each(['1', 'true', ' YES '])('consent spelt "%s" is taken, and the mesh shows as unencrypted', (word) => {
  expect(exposureOf(resolve({ ...OPEN, STRANDS_MESH_I_KNOW_THIS_IS_INSECURE: word })!)?.kind).toBe('unencrypted');
});

test.each(['on', 'y', '0', ''])('"%s" is no consent', (word) => {
  expect(resolve({ ...OPEN, STRANDS_MESH_I_KNOW_THIS_IS_INSECURE: word })).toBeNull();
});

test('a mesh on this machine, or a gateway on it, needs no warning', () => {
  expect(
    [resolve({}), resolve({ ALLSTOP_GATEWAY: 'ws://127.0.0.1:1' })].map((settings) => exposureOf(settings!)),
  ).toEqual([null, null]);
});

const granting = (rule: object, subject: object = {}) => ({
  default_permission: 'deny',
  rules: [{ id: 'rule', permission: 'allow', messages: ['put'], key_exprs: ['**'], ...rule }],
  subjects: [{ id: 'subject', ...subject }],
  policies: [{ rules: ['rule'], subjects: ['subject'] }],
});

test.each([
  [null, 'no-acl'],
  ['permissive', 'permissive-acl'],
  [{ default_permission: 'allow', rules: [] }, 'permissive-acl'],
  [granting({}), 'permissive-acl'],
  [granting({ key_exprs: ['**/cmd'] }, { interfaces: ['eth0'] }), 'permissive-acl'],
  [granting({ key_exprs: ['strands/safety/**'] }, { cert_common_names: ['*'] }), 'permissive-acl'],
  [granting({}, { cert_common_names: ['console'] }), undefined],
  [granting({ key_exprs: ['**/presence', '**/state/**'] }), undefined],
  [granting({ messages: ['declare_subscriber'] }), undefined],
  [granting({ flows: ['egress'] }), undefined],
  [{ default_permission: 'deny', rules: 7, subjects: [null], policies: ['x'] }, undefined],
])('under mutual TLS, the ACL %j shows as %s', (acl, kind) => {
  expect(exposureOf({ ...resolve({})!, tls: {} as never, acl: acl as never })?.kind).toBe(kind);
});
