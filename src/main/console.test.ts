import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { TestConsole } from '../../test-support/console.ts';
import { listen } from '../../test-support/listener.ts';
import { confirmedStop, simulatedFleet } from '../../test-support/simulated-fleet.ts';
import { BROADCAST_KEY, ESTOP_KEY, RESUME_KEY } from '../mesh/keys.ts';
import { historyPaths } from './audit/paths.ts';

describe('stop', () => {
  test('is recorded from press to release, under one incident', async () => {
    const world = await simulatedFleet();
    const operator = await world.open();
    await confirmedStop(operator);
    const incident = operator.summary.stop!.held[0]!.id;
    expect(world.truth()).toEqual(world.all('locked'));
    expect(await operator.do('resume', { reason: 'aisle cleared' })).toMatchObject({
      outcome: 'confirmed',
      released: 4,
    });
    expect(world.truth()).toEqual(world.all('idle'));

    const kinds = (await operator.do('searchHistory', { incident, limit: 1000 })).map(({ kind }) => kind);
    const expected = 'stop.pressed stop.reply stop.sent stop.locked safety.event stop.peer stop.outcome';
    for (const kind of `${expected} resume.requested resume.sent resume.peer stop.released resume.outcome`.split(' ')) {
      expect(kinds).toContain(kind);
    }
  });

  test('pressed again withdraws, in the record too, what the first press had shown', async () => {
    const world = await simulatedFleet();
    const operator = await world.open();
    await confirmedStop(operator);
    await expect.poll(() => operator.summary.stop!.stopped).toBe(4);
    const { held } = await operator.do('stop');
    await operator.close();

    const later = await world.open();
    const records = await later.do('searchHistory', { incident: held[0]!.id, limit: 1000 });
    const pressed = records.findIndex(({ kind }) => kind === 'stop.pressed');
    const closed = records.findLastIndex(({ kind }) => kind === 'console.closed');
    const around = records.slice(closed + 1, pressed).map(({ kind }) => kind);
    expect(around.filter((kind) => kind === 'stop.peer')).toHaveLength(4);
    expect(around).toContain('stop.outcome');
  });

  test('falls silent once confirmed, and its repeats keep its id', async () => {
    const world = await simulatedFleet();
    const wire = listen(world.env);
    const operator = await world.open();
    await confirmedStop(operator);
    await world.fleet.restart(world.fleet.peer('arm-2'));
    await expect.poll(world.truth).toEqual(world.all('locked'));
    await expect.poll(() => operator.outcome).toBe('confirmed');
    await sleep(700);
    const sent = wire.texts().length;
    await sleep(1500);
    expect(wire.texts()).toHaveLength(sent);

    const ours = wire.texts(ESTOP_KEY).map((text) => JSON.parse(text).allstop);
    expect(ours.length).toBeGreaterThan(1);
    expect(ours).toMatchObject(
      ours.map((_, index) => ({ stop_id: operator.summary.stop!.held[0]!.id, repeat: index > 0 })),
    );
  });

  test('goes out with the database locked, is recorded once it is free, and resume waits for its record', async () => {
    const world = await simulatedFleet();
    const operator = await world.open();
    await expect.poll(() => operator.summary.history.state).toBe('writing');
    const blocker = new Sqlite(historyPaths(world.dirs.day).database);
    blocker.exec('BEGIN EXCLUSIVE');
    await confirmedStop(operator);
    await expect(operator.do('resume', { reason: 'unrecorded' })).rejects.toThrow(/history/i);
    expect(world.truth()).toEqual(world.all('locked'));
    await expect.poll(() => operator.alarmKinds).toContain('history-failing');
    blocker.close();
    await expect.poll(() => operator.kinds()).toContain('stop.pressed');
  });

  test('goes out with a data folder that cannot be written, and so no keys', async () => {
    const world = await simulatedFleet();
    const file = join(world.dirs.day, 'not-a-folder');
    writeFileSync(file, '');
    const { code, stdout, stderr } = await world.run(['stop', '--wait', '20', '--data-dir', join(file, 'data')]);
    expect(world.truth()).toEqual(world.all('locked'));
    expect(stdout).toContain('All 4 peers stopped and locked out');
    expect(stderr).toContain('would not outlast a restart');
    expect(code).toBe(0);
  });

  test('pressed with the link down reads "nothing sent", outlasts a restart, and is sent when the link returns', async () => {
    const world = await simulatedFleet();
    let operator = await world.open();
    await world.end();
    await expect.poll(() => operator.summary.link.state).toBe('down');
    expect([...operator.rows.values()].map(({ liveness }) => liveness)).toEqual(world.all('unknown'));
    expect(await operator.do('stop')).toMatchObject({ outcome: 'nothing-sent', useHardwareStop: true, total: 4 });
    await expect(operator.do('resume', { reason: 'later' })).rejects.toThrow('never queued');
    await expect.poll(() => operator.alarmKinds).toEqual(['link-down', 'stop-unconfirmed']);
    await operator.close();

    operator = await world.open();
    await expect.poll(() => operator.outcome).toBe('nothing-sent');
    world.start();
    await expect.poll(() => operator.outcome).toBe('confirmed');
    expect(world.truth()).toEqual(world.all('locked'));
  });

  test('counts a lost peer, across restarts, until it is retired', async () => {
    const world = await simulatedFleet();
    await (await world.open()).close();
    world.fleet.peer('arm-2').robot.fault = 'frozen';
    const operator = new TestConsole(world.dirs.day, world.env);
    onTestFinished(() => operator.close());
    await operator.do('stop');
    await expect.poll(() => operator.summary.stop?.headline).toBe('3 of 4 stopped; no answer from arm-2');
    await expect(operator.do('retirePeer', { peer: 'arm-1' })).rejects.toThrow('is live');
    expect((await world.run(['retire', 'arm-2'])).code).toBe(0);
    await expect.poll(() => operator.summary.stop).toMatchObject({ outcome: 'confirmed', total: 3 });
  });

  test('is withdrawn from "stopped" when a peer moves again or goes silent', async () => {
    const world = await simulatedFleet();
    const operator = await world.open();
    await confirmedStop(operator);
    Object.assign(world.fleet.peer('rover-1').robot, { fault: 'false-ok', running: true });
    world.fleet.peer('arm-1').robot.fault = 'frozen';
    await expect
      .poll(() => operator.summary.stop?.headline)
      .toBe('2 of 4 stopped; still moving: rover-1; no answer from arm-1');
    await expect.poll(() => operator.alarmKinds).toEqual(['moving-after-stop', 'stop-unconfirmed']);
    for (const { robot } of world.fleet.peers) robot.fault = 'none';
    await expect.poll(() => operator.outcome).toBe('confirmed');
    expect(world.truth()).toEqual(world.all('locked'));
  });

  test('cannot be confirmed for a peer by a reply from another session', async () => {
    const world = await simulatedFleet();
    const operator = await world.open();
    const wire = listen(world.env);
    await sleep(800);
    world.fleet.peer('agent-1').robot.fault = 'frozen';
    await operator.do('stop');
    const stops = () =>
      wire
        .texts(BROADCAST_KEY)
        .map((text) => JSON.parse(text))
        .filter(({ command }) => command.action === 'stop');
    await expect.poll(() => stops().length).toBeGreaterThan(0);
    const { sender_id, turn_id } = stops()[0];
    const reply = { type: 'response', responder_id: 'agent-1', turn_id, result: { ok: true } };
    wire.link.put(`strands/${sender_id}/response/agent-1/${turn_id}`, JSON.stringify(reply));
    await expect.poll(() => operator.summary.dropped['reply from another session']).toBe(1);
    expect(operator.rows.get('agent-1')!.stop!.acknowledgedMs).toBeNull();
  });

  test('catches work started between the stop and the lockout, even if the next messages are lost', async () => {
    const world = await simulatedFleet();
    const { robot, mesh } = world.fleet.peer('agent-1');
    const [presence, receive] = [robot.presence.bind(robot), mesh.receive.bind(mesh)];
    let [locks, deafUntil] = [0, 0];
    robot.presence = () => ({ ...presence(), task_status: undefined });
    mesh.receive = (sample) => {
      if (sample.key === ESTOP_KEY ? ++locks === 1 : performance.now() < deafUntil) return;
      if (sample.key === ESTOP_KEY && !mesh.lockout) [robot.running, deafUntil] = [true, performance.now() + 400];
      receive(sample);
    };
    await confirmedStop(await world.open());
    expect(world.truth()).toEqual(world.all('locked'));
  });

  test('goes on saying "use the hardware stop" when pressed again', async () => {
    const world = await simulatedFleet();
    const operator = await world.open();
    world.fleet.peer('arm-1').robot.fault = 'false-ok';
    await operator.do('stop');
    await expect.poll(() => operator.summary.stop?.headline).toContain('still moving: arm-1');
    expect(await operator.do('stop')).toMatchObject({
      outcome: 'unconfirmed',
      useHardwareStop: true,
      headline: expect.stringContaining('still moving: arm-1'),
    });
  });

  test("a row's stop reaches that peer alone and locks nothing", async () => {
    const world = await simulatedFleet();
    const operator = await world.open();
    await operator.do('stopPeer', { peer: 'arm-2' });
    await expect.poll(() => operator.rows.get('arm-2')!.stop).toMatchObject({ scope: 'peer', state: 'stopped' });
    expect(world.truth()).toEqual(['working', 'idle', 'working', 'working']);
    expect(operator.summary.stop).toBeNull();
  });
});

describe('resume', () => {
  test.for([0, 30, 90, 200])('is cancelled or overruled by a stop %i ms later', async (delayMs) => {
    const world = await simulatedFleet();
    const operator = await world.open();
    await confirmedStop(operator);
    const resumed = operator.do('resume', { reason: 'too soon' });
    if (delayMs > 0) await sleep(delayMs);
    await confirmedStop(operator);
    const { outcome } = await resumed;
    expect(delayMs === 0 ? ['cancelled'] : ['cancelled', 'confirmed']).toContain(outcome);
    await sleep(1000);
    expect(world.truth()).toEqual(world.all('locked'));
    expect(operator.outcome).toBe('confirmed');
  });

  test('frees more peers than one assertion can name', async () => {
    const world = await simulatedFleet(300);
    const wire = listen(world.env, [RESUME_KEY]);
    const operator = await world.open();
    await operator.do('stop');
    await expect.poll(() => operator.summary.peers.locked).toBe(300);
    await operator.do('resume', { reason: 'all clear' });
    expect(world.truth().filter((state) => state.includes('locked'))).toEqual([]);
    expect(wire.texts().length).toBeGreaterThan(1);
    for (const text of wire.texts()) expect(Buffer.byteLength(text)).toBeLessThanOrEqual(4096);
  });
});

describe('input off the wire', () => {
  test('junk is counted and dropped, and adds no peer', async () => {
    const world = await simulatedFleet();
    const operator = await world.open();
    const stranger = world.fleet.dial();
    const junk = {
      malformed: ['strands/x/presence', '{"robot_id":'],
      'not an object': [ESTOP_KEY, '[1]'],
      'bad peer id': ['strands/a b/presence', '{"robot_id":"a b"}'],
      oversized: ['strands/x/state', `{"pad":"${'x'.repeat(300_000)}"}`],
      misaddressed: ['strands/arm-1/presence', '{"robot_id":"arm-1","robot_type":"console"}'],
    } as const;
    await expect
      .poll(() => {
        for (const [cause, [key, text]] of Object.entries(junk))
          if (!operator.summary.dropped[cause]) stranger.put(key, text);
        return Object.keys(operator.summary.dropped).sort();
      })
      .toEqual(Object.keys(junk).sort());
    expect(operator.summary.peers).toMatchObject({ total: 4, live: 4 });
  });

  test('a command that is a bare string is refused with an error reply, and recorded', async () => {
    const world = await simulatedFleet();
    const wire = listen(world.env, ['strands/asker/response/**']);
    const operator = await world.open();
    const command = JSON.stringify({ sender_id: 'asker', turn_id: 'one', command: 'stop' });
    await expect
      .poll(() => (wire.link.put(`strands/${operator.summary.consoleId}/cmd`, command), wire.texts().length))
      .toBeGreaterThan(0);
    expect(JSON.parse(wire.texts()[0]!)).toMatchObject({
      type: 'error',
      error: 'validation: command must be an object',
    });
    expect(await operator.kinds()).toContain('command.refused');
  });
});

describe('settings', () => {
  test('a broken or missing profile never becomes the demo, and a stop reads "nothing sent"', async () => {
    const world = await simulatedFleet();
    const profile = join(world.dirs.day, 'profile.json');
    mkdirSync(join(world.dirs.day, 'fleets'));
    writeFileSync(profile, '{"connect": ["tcp/127.0.0.1:1",');
    for (const cause of ['profile.json cannot be read', 'there is no profile']) {
      const operator = new TestConsole(world.dirs.day, {});
      expect(operator.summary).toMatchObject({
        mode: 'unconfigured',
        settingsProblems: [expect.stringContaining(cause)],
      });
      expect((await operator.do('stop')).headline).toMatch(/^Nothing sent/);
      await operator.close();
      rmSync(profile, { force: true });
    }
    expect(readdirSync(world.dirs.day)).not.toContain('demo');
  });

  test('connecting leaves the demo, saves the profile, and says why a fleet is not reached', async () => {
    const world = await simulatedFleet();
    const operator = new TestConsole(world.dirs.day, {});
    onTestFinished(() => operator.close());
    await expect.poll(() => operator.summary.link.state).toBe('up');
    expect(operator.summary.mode).toBe('demo');
    const profile = { security: 'none' as const, connect: [`127.0.0.1:${world.env.STRANDS_MESH_PORT}`] };
    await expect(operator.do('connectFleet', { ...profile, connect: ['tls/127.0.0.1:1'] })).rejects.toThrow(
      'must use tcp',
    );
    expect(await operator.do('connectFleet', profile)).toEqual({
      connected: false,
      detail: expect.stringContaining('namespace "strands"'),
    });
    expect(
      (await operator.do('connectFleet', { ...profile, namespace: world.env.STRANDS_MESH_NAMESPACE })).connected,
    ).toBe(true);
    await expect.poll(() => [operator.summary.mode, operator.rows.size]).toEqual(['fleet', 4]);
    await confirmedStop(operator);
    expect(world.truth()).toEqual(world.all('locked'));
  });
});
