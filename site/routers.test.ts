/** The shipped configurations under the real zenohd, between consoles and unmodified strands-robots peers. */
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import JSON5 from 'json5';
import { expect, onTestFinished, test } from 'vitest';
import { RealPeer } from '../interop/fleet.ts';
import { freePort } from '../src/demo/network.ts';
import { TestAuthority } from '../src/mesh/test-certificates.ts';
import { allstop, TestConsole } from '../test-support/console.ts';
import { Router, SHIPPED_CONFIGS } from './router.ts';

/** In place of a firewall: robots' listeners trust another CA, and only routers and "near" can be dialled by address. */
async function site(routerCount: number) {
  const folder = mkdtempSync(join(tmpdir(), 'allstop-routers-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  const authority = new TestAuthority(folder);
  const strangers = new TestAuthority(folder);
  const routers: Router[] = [];
  const endpoints: string[] = [];
  for (const name of ['router-a', 'router-b'].slice(0, routerCount)) {
    const listen = `tls/127.0.0.1:${await freePort()}`;
    const tls = authority.issue(name);
    const router = await Router.start({ folder: join(folder, name), tls, listen, partner: endpoints[0] });
    onTestFinished(() => router.kill());
    routers.push(router);
    endpoints.push(listen);
  }
  const joining = (name: string, through: string[]) => ({
    ...authority.issue(name, name === 'near' ? {} : { hosts: 'DNS:nowhere.invalid' }),
    STRANDS_MESH_ACCEPT_PERMISSIVE_ACL: '1',
    ZENOH_CONNECT: through.join(),
  });
  return {
    routers,
    endpoints,
    folder,
    joining,
    console(name: string, through = endpoints, ALLSTOP_ROUTERS = '1') {
      const console = new TestConsole(join(folder, name), { ...joining(name, through), ALLSTOP_ROUTERS });
      onTestFinished(() => console.close());
      return console;
    },
    async robot(name: string, through = endpoints, variables = {}) {
      const robot = new RealPeer(name, 'arm', '0.5.3', {
        ...joining(name, through),
        ZENOH_LISTEN: `tls/127.0.0.1:0#root_ca_certificate_file=${strangers.ca}`,
        STRANDS_MESH_AUDIT_DIR: join(folder, 'audit', name),
        ...variables,
      });
      onTestFinished(() => robot.kill());
      await robot.state();
      return robot;
    },
  };
}

async function seesMoving(console: TestConsole, robots: RealPeer[]) {
  await expect.poll(() => robots.map(({ id }) => console.rows.get(id)?.motion)).toEqual(robots.map(() => 'moving'));
}

async function stops(console: TestConsole, robots: RealPeer[]) {
  await console.do('stop');
  for (const robot of robots) await expect.poll(() => robot.state()).toMatchObject({ moving: false, locked: true });
  await expect.poll(() => console.summary.stop).toMatchObject({ outcome: 'confirmed', stopped: robots.length });
}

test('through one router alone, a console stops and resumes a robot, and a second console follows', async () => {
  const world = await site(1);
  const [day, night] = [world.console('day'), world.console('night')];
  const { resumePublicKey } = await day.do('settings');
  const robot = await world.robot('arm-1', world.endpoints, { STRANDS_MESH_RESUME_PUBLIC_KEY: resumePublicKey });
  for (const console of [day, night]) await seesMoving(console, [robot]);
  await stops(day, [robot]);
  await expect.poll(() => night.summary.stop?.held[0]?.id).toBe(day.summary.stop!.held[0]!.id);
  await night.close();
  await day.do('resume', { reason: 'aisle cleared' });
  await expect.poll(() => robot.state()).toMatchObject({ moving: false, locked: false });
});

test('a console that was not told of the router finds it out, and stops a robot that it cannot dial', async () => {
  const world = await site(1);
  const robot = await world.robot('arm-1');
  const console = world.console('day', world.endpoints, '0');
  await seesMoving(console, [robot]);
  await stops(console, [robot]);
  expect(await console.kinds()).not.toContain('link.down');
});

test('so does "allstop stop"', async () => {
  const world = await site(1);
  const robot = await world.robot('arm-1');
  const env = { ...world.joining('shell', world.endpoints), ALLSTOP_KEY_STORE: 'file' };
  const { code, stdout } = await allstop(join(world.folder, 'shell'), env, ['stop', '--wait', '30']);
  expect(await robot.state()).toMatchObject({ moving: false, locked: true });
  expect(code, stdout).toBe(0);
});

test('a console with a router and a direct link does not confirm a stop, since it may not hear every robot', async () => {
  const world = await site(1);
  const direct = `tls/127.0.0.1:${await freePort()}`;
  const [near, far] = await Promise.all([
    world.robot('near', world.endpoints, { ZENOH_LISTEN: direct }),
    world.robot('far'),
  ]);
  // Listening keeps it a peer, whichever of its links comes first.
  const env = { ...world.joining('day', [...world.endpoints, direct]), ZENOH_LISTEN: 'tls/127.0.0.1:0' };
  const console = new TestConsole(join(world.folder, 'day'), env);
  onTestFinished(() => console.close());
  await seesMoving(console, [near]);
  await console.do('stop');
  await expect.poll(() => console.summary.stop).toMatchObject({ outcome: 'unconfirmed', stopped: 1, locked: 1 });
  await expect.poll(() => JSON.stringify(console.summary.stop)).toContain('ALLSTOP_ROUTERS=1');
  expect(await far.state()).toMatchObject({ moving: true });
});

test("two routers carry a stop to each other's robots", async () => {
  const world = await site(2);
  const robots = await Promise.all(world.endpoints.map((at, index) => world.robot(`arm-${index}`, [at])));
  const console = world.console('day', world.endpoints.slice(0, 1));
  await seesMoving(console, robots);
  await stops(console, robots);
});

test.each([0, 1])(
  "a console with both endpoints stops the other router's robot when router %i has died",
  async (index) => {
    const world = await site(2);
    const robot = await world.robot('arm-1', [world.endpoints[1 - index]!]);
    const console = world.console('day');
    await seesMoving(console, [robot]);
    await world.routers[index]!.kill();
    await stops(console, [robot]);
  },
);

test('a console that starts with no router says so, and delivers its stop through whichever comes up', async () => {
  const world = await site(2);
  const robot = await world.robot('arm-1', world.endpoints.slice(1));
  for (const router of world.routers) await router.kill();
  const console = world.console('day');
  await expect.poll(() => console.summary?.link.state).toBe('down');
  await console.do('stop');
  expect(await robot.state()).toMatchObject({ moving: true, locked: false });
  await world.routers[1]!.restart();
  await expect.poll(() => robot.state()).toMatchObject({ moving: false, locked: true });
});

test("the second router's file is the first's, with a link to it", () => {
  const [first, second] = ['router.json5', 'second-router.json5'].map((name) =>
    JSON5.parse(readFileSync(join(SHIPPED_CONFIGS, name), 'utf8')),
  );
  expect(second).toMatchObject({ ...first, connect: { endpoints: ['tls/router-a:7447'] } });
});
