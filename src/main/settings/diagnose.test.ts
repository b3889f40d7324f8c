import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { NativeLink } from '../../mesh/native/native-link.ts';
import { TestAuthority } from '../../mesh/test-certificates.ts';
import { Heard, settingsFrom, tempDir, vacantPort } from '../../mesh/test-support.ts';
import { zenohConfig } from '../../mesh/zenoh-config.ts';
import { whyNoLink } from './diagnose.ts';

const PLAIN = { STRANDS_MESH_LOCAL_DEV: '1' };
const foreign = (fleet, name) => ({ ...new TestAuthority(tempDir()).issue(name), STRANDS_MESH_TLS_CA: fleet.ca });
const ours = (fleet) => fleet.issue('console');
const hub = (terms?) => (fleet) => fleet.issue('hub', terms);

test.each([
  ['nothing listens', null, () => PLAIN, 'nothing is listening'],
  ['nothing listens for TLS', null, ours, 'nothing is listening'],
  ['we are plain and the fleet is not', hub(), () => PLAIN, 'may use mutual TLS'],
  ['the fleet is plain and we are not', () => PLAIN, ours, 'does not speak TLS'],
  ['its certificate is from another CA', (fleet) => foreign(fleet, 'hub'), ours, 'not issued by the CA'],
  ['its certificate is for another name', hub({ hosts: 'DNS:hub.invalid' }), ours, 'not issued for that name'],
  ['its certificate has expired', hub({ expired: true }), ours, 'has expired'],
  [
    'ours is from another CA',
    hub(),
    (fleet) => foreign(fleet, 'console'),
    'refused our certificate, which was not issued',
  ],
  ['ours has expired', hub(), (fleet) => fleet.issue('console', { expired: true }), 'Our own certificate expired on'],
  ['its certificate is not yet valid', hub({ days: [1, 2] }), ours, 'its certificate is not yet valid'],
  ['ours is not yet valid', hub(), (fleet) => fleet.issue('console', { days: [1, 2] }), 'is not valid until'],
  ['the certificates are right', hub(), ours, 'TLS works'],
])('says why when %s', async (_name, theirs, mine, cause) => {
  const fleet = new TestAuthority(tempDir());
  const address = `127.0.0.1:${await vacantPort()}`;
  if (theirs) {
    const config = zenohConfig(settingsFrom({ ...theirs(fleet), ZENOH_LISTEN: address }));
    const link = new NativeLink({ config, subscriptions: [], polled: true }, new Heard());
    onTestFinished(() => link.close());
  }
  expect(await whyNoLink(settingsFrom({ ...mine(fleet), ZENOH_CONNECT: address }))).toContain(cause);
});

test('a port that hangs up on a plain connection is open, and is not said to lack TLS', async () => {
  const server = createServer((socket) => setTimeout(() => socket.resetAndDestroy(), 50)).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const settings = settingsFrom({ ...PLAIN, ZENOH_CONNECT: `127.0.0.1:${server.address().port}` });
  expect(await whyNoLink(settings)).toContain('the port is open');
});
