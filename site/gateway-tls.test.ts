/** wss:// through a proxy that asks for a certificate, and a gateway that is the client of a router. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { ESTOP_KEY } from '../src/mesh/keys.ts';
import { openLink } from '../src/mesh/open-link.ts';
import { TestAuthority } from '../src/mesh/test-certificates.ts';
import { Heard, settingsFrom, tempDir, vacantPort } from '../src/mesh/test-support.ts';
import { Gateway } from './gateway.ts';
import { Router } from './router.ts';

function open(env: Record<string, string>) {
  const heard = new Heard();
  const link = openLink(settingsFrom(env), [{ key: ESTOP_KEY, delivery: 'lossless' }], heard);
  onTestFinished(() => link.close());
  return { link, heard };
}

async function startProxy(files: ReturnType<TestAuthority['issue']>, toPort: number): Promise<string> {
  const { STRANDS_MESH_TLS_CA: ca, STRANDS_MESH_TLS_CERT: cert, STRANDS_MESH_TLS_KEY: key } = files;
  const identity = { ca: readFileSync(ca), cert: readFileSync(cert), key: readFileSync(key) };
  const server = createServer({ ...identity, requestCert: true }, (near) => {
    const far = connect(toPort, '127.0.0.1');
    for (const socket of [near, far]) socket.on('error', () => [near, far].forEach((end) => end.destroy()));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `wss://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test('a stop crosses a TLS proxy, the gateway and a router, and a wrong certificate on either side is named', async () => {
  const [fleet, foreign] = [new TestAuthority(tempDir()), new TestAuthority(tempDir())];
  const port = await vacantPort();
  const listen = `tls/127.0.0.1:${port}`;
  const router = await Router.start({ folder: join(tempDir(), 'router'), tls: fleet.issue('router'), listen });
  onTestFinished(() => router.kill());
  const files = fleet.issue('gateway');
  const gateway = await Gateway.start(port, files);
  onTestFinished(() => gateway.kill());
  const url = await startProxy(files, gateway.port);
  const ours = fleet.issue('console');

  const robot = open({ ...fleet.issue('arm-1'), ZENOH_CONNECT: listen });
  const operator = open({ ...ours, ALLSTOP_GATEWAY: url });
  await expect.poll(() => (operator.link.put(ESTOP_KEY, 'ours'), robot.heard.find('ours'))).toBeDefined();
  await expect.poll(() => (robot.link.put(ESTOP_KEY, 'theirs'), operator.heard.find('theirs'))).toBeDefined();

  const peer = await Gateway.start(port, files, 'peer');
  onTestFinished(() => peer.kill());
  const misled = open({ ...ours, ALLSTOP_GATEWAY: peer.url });
  await expect.poll(() => misled.link.problem).toContain('connected to no Zenoh router');
  await expect.poll(() => (operator.link.put(ESTOP_KEY, 'later'), robot.heard.find('later'))).toBeDefined();
  expect(misled.heard.connectivity, 'a gateway started without --mode client').toEqual([]);

  await router.kill();
  await expect.poll(() => operator.link.problem).toContain('connected to no Zenoh router');
  await router.restart();
  await expect.poll(() => (operator.link.put(ESTOP_KEY, 'again'), robot.heard.find('again'))).toBeDefined();

  const through = async (proxyFiles: typeof files) => ({
    ...ours,
    ALLSTOP_GATEWAY: await startProxy(proxyFiles, gateway.port),
  });
  const mistakes: [Record<string, string>, RegExp][] = [
    [{ ...foreign.issue('stranger'), STRANDS_MESH_TLS_CA: fleet.ca, ALLSTOP_GATEWAY: url }, /our certificate/],
    [await through(foreign.issue('proxy')), /its certificate/],
    [await through(fleet.issue('elsewhere', { hosts: 'DNS:elsewhere.example' })), /its certificate/],
    [await through(fleet.issue('old', { expired: true })), /its certificate.*expired/],
  ];
  for (const [env, cause] of mistakes) {
    const { link, heard } = open(env);
    await expect.poll(() => link.problem).toMatch(cause);
    expect([heard.connectivity, heard.faults]).toEqual([[], []]);
    await link.close();
  }
  expect(operator.heard.faults).toEqual([]);
});
