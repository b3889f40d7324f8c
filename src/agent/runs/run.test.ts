import { execFileSync, spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { lockFile } from '../file-lock.ts';
import { scratch, writeFiles } from '../test-support.ts';
import { Family } from './family.ts';
import { findUser, runEnvironment } from './launcher.ts';
import { inspect, isAlive, signal } from './processes.ts';
import { recordFileIn } from './record.ts';
import { Run } from './run.ts';
import { Tmux } from './tmux.ts';

const env = { PATH: process.env.PATH };
const identity = (pid) => ({ pid, startTime: inspect(pid).startTime });
const endAfterTest = (id) => (onTestFinished(() => signal(id, 'SIGKILL')), id);

function project(options = {}) {
  const root = scratch();
  const given = { runId: '7', stateDir: join(root, 'state'), cwd: root, command: ['sleep', '120'], env, graceMs: 200 };
  const reopen = (more = {}) => new Run({ ...given, ...options, ...more });
  const run = reopen();
  const start = async (which = run) => {
    const record = await which.start();
    onTestFinished(async () => {
      await new Family(record).end(0);
      if (record.cgroup && fs.existsSync(record.cgroup)) fs.rmdirSync(record.cgroup);
    });
    return record;
  };
  const pidIn = async (name) => {
    await expect.poll(() => fs.readFileSync(join(root, name), 'utf8')).toMatch(/^\d+\n$/);
    return endAfterTest(identity(Number(fs.readFileSync(join(root, name), 'utf8'))));
  };
  return { root, run, reopen, start, pidIn, recordFile: recordFileIn(given.stateDir) };
}

function privateServer(serverEnv = env) {
  const tmuxSocket = join(scratch(), 's');
  const tmux = (...args) =>
    execFileSync('tmux', ['-f', '/dev/null', '-S', tmuxSocket, ...args], { env: serverEnv, stdio: 'pipe' })
      .toString()
      .trim();
  let server;
  const boot = (name = 'shell') => {
    server = endAfterTest(
      identity(Number(tmux('new-session', '-dP', '-F', '#{pid}', '-s', 'allstop', '-n', name, 'sleep', '120'))),
    );
  };
  const window = (name) => {
    const [id, pid] = tmux('new-window', '-dP', '-F', '#{window_id} #{pane_pid}', '-n', name, 'sleep', '120').split(
      ' ',
    );
    return { id, ...identity(Number(pid)) };
  };
  const restart = async () => {
    tmux('kill-server');
    await expect.poll(() => isAlive(server)).toBe(false);
    boot();
  };
  boot();
  const windows = () => tmux('list-windows', '-a', '-F', '#{window_id}').split('\n');
  return { tmuxSocket, tmux, window, windows, restart };
}

/** A PATH whose tmux runs `script` before the real one. */
function tmuxThat(script) {
  const bin = scratch();
  const real = execFileSync('sh', ['-c', 'command -v tmux']).toString().trim();
  fs.writeFileSync(join(bin, 'tmux'), `#!/bin/sh\n${script}\nexec ${real} "$@"\n`, { mode: 0o755 });
  return { PATH: `${bin}:${env.PATH}` };
}

function bystander() {
  return endAfterTest(identity(spawn('sleep', ['120'], { detached: true, stdio: 'ignore' }).pid));
}

describe('a run in a tmux window', () => {
  test('C1 attach, output and clean-up all go by the window id from the one lookup', async () => {
    const { tmuxSocket, tmux, windows } = privateServer();
    tmux('set-option', '-g', 'remain-on-exit', 'on');
    const { run, start } = project({ tmuxSocket, command: ['sh', '-c', 'echo hello; sleep 120'] });
    const record = await start();
    const { owned } = await run.tmux.lookup();
    expect(owned.id).toBe(record.window.id);
    expect(run.tmux.attachArguments(owned).at(-1)).toBe(`attach-session -t ${owned.id}`);
    await expect.poll(() => run.output()).toBe('hello\n');
    expect((await run.stop()).outcome).toBe('stopped');
    expect(windows()).not.toContain(owned.id);
  });

  test('C2 with two projects on one run id, a stop ends its own and neither a tagged nor an untagged neighbour', async () => {
    const { tmuxSocket, window, windows } = privateServer();
    const [ours, theirs] = [project({ tmuxSocket }), project({ tmuxSocket })];
    const [their, our] = [await theirs.start(), await ours.start()];
    const bare = window('run-7');
    expect((await ours.run.stop()).outcome).toBe('stopped');
    expect((await ours.run.stop()).outcome).toBe('already-gone');
    expect([isAlive(our.leader), isAlive(their.leader), isAlive(bare)]).toEqual([false, true, true]);
    expect(windows()).toEqual(expect.arrayContaining([their.window.id, bare.id]));
  });

  test("C3 a window with another project's tag is no candidate, and is reported as not ours", async () => {
    const { tmuxSocket } = privateServer();
    const their = await project({ tmuxSocket }).start();
    const { run } = project({ tmuxSocket });
    expect(await run.tmux.lookup()).toEqual({ owned: null, untagged: 0, unrecorded: 0, foreign: 1 });
    expect((await run.stop()).detail).toContain('Not ours, and left alone: 1 window');
    expect(isAlive(their.leader)).toBe(true);
  });

  test('C4 the whole run id is compared, and an empty one is refused', async () => {
    const { tmuxSocket, window } = privateServer();
    for (const name of ['run-other-7', 'run-77', 'run-']) window(name);
    expect(await project({ tmuxSocket }).run.tmux.lookup()).toEqual({
      owned: null,
      untagged: 0,
      unrecorded: 0,
      foreign: 0,
    });
    expect(() => project({ tmuxSocket, runId: '' })).toThrow('needs an id');
  });

  test('C5 the record is written before the tag, and never admits an untagged window', async () => {
    const { tmuxSocket, tmux } = privateServer();
    const { run, start, recordFile } = project({ tmuxSocket });
    const tag = run.tmux.tag.bind(run.tmux);
    let recordedFirst;
    run.tmux.tag = (...args) => ((recordedFirst = recordFile.read()), tag(...args));
    const record = await start();
    expect(recordedFirst).toEqual(record);
    tmux('set-option', '-wu', '-t', record.window.id, '@allstop_run');
    expect(await run.tmux.lookup()).toMatchObject({ owned: null, untagged: 1 });
  });

  test("C6 with no proof there is no window, nor when the recorded one has another run's name", async () => {
    const { tmuxSocket, tmux } = privateServer();
    const { run, start, recordFile } = project({ tmuxSocket });
    const record = await start();
    recordFile.remove();
    expect(await run.tmux.lookup()).toMatchObject({ owned: null, unrecorded: 1 });
    recordFile.write(record);
    tmux('rename-window', '-t', record.window.id, 'run-8');
    expect((await run.tmux.lookup()).owned).toBeNull();
  });

  test('C7 a lookup tags nothing', async () => {
    const { tmuxSocket, tmux, window } = privateServer();
    const bare = window('run-7');
    await project({ tmuxSocket }).run.tmux.lookup();
    expect(tmux('show-options', '-w', '-t', bare.id)).not.toContain('@');
  });

  test('C8 the windows are listed before the record is read', async () => {
    const { tmuxSocket: socket } = privateServer();
    const mark = join(scratch(), 'listed');
    const readRecord = vi.fn(() => (expect(fs.existsSync(mark)).toBe(true), null));
    await new Tmux({ socket, runId: '7', project: 'p', env: tmuxThat(`touch ${mark}`), readRecord }).lookup();
    expect(readRecord).toHaveBeenCalledOnce();
  });

  test('C10 a failed listing and a missing tmux are errors, and untagged windows are counted', async () => {
    const { tmuxSocket, window } = privateServer();
    const failing = project({ tmuxSocket, env: tmuxThat('echo protocol version mismatch >&2; exit 1') });
    expect(await failing.run.stop()).toMatchObject({
      outcome: 'listing-failed',
      detail: expect.stringContaining('mismatch'),
    });
    expect((await project({ tmuxSocket, env: { PATH: scratch() } }).run.stop()).outcome).toBe('tmux-unavailable');
    const bare = [window('run-7'), window('run-7')];
    const result = await project({ tmuxSocket }).run.stop();
    expect([result.outcome, ...bare.map(isAlive)]).toEqual(['unproven', true, true]);
    expect(result.detail).toContain('2 windows');
  });

  test('C11 the tag that a real launch writes is the one that the lookup demands', async () => {
    const { tmuxSocket, tmux } = privateServer();
    const { run, start } = project({ tmuxSocket });
    const { window, tag } = await start();
    expect(tmux('show-options', '-wv', '-t', window.id, '@allstop_run')).toBe(tag);
    tmux('set-option', '-w', '-t', window.id, '@allstop_run', `${tag.slice(0, 17)}${'0'.repeat(32)}`);
    expect((await run.tmux.lookup()).owned).toBeNull();
  });

  test('C12 a failed tag ends the new window and fails the launch before the command has run', async () => {
    const { tmuxSocket, windows } = privateServer();
    const noTags = tmuxThat('case "$*" in *set-option*) exit 0;; esac');
    const { root, run, recordFile } = project({ tmuxSocket, env: noTags, command: ['touch', 'ran'] });
    await expect(run.start()).rejects.toMatchObject({
      code: 'launch-failed',
      message: expect.stringContaining('tagged'),
    });
    await expect.poll(windows).toHaveLength(1);
    expect([fs.existsSync(join(root, 'ran')), recordFile.read()]).toEqual([false, 'missing']);
  });

  test("C13 a forged record in the workspace does nothing, and the real one's folder is private", async () => {
    const { tmuxSocket } = privateServer();
    const their = await project({ tmuxSocket }).start();
    const { root, reopen } = project({ tmuxSocket });
    writeFiles(root, { 'run/record.json': JSON.stringify(their), 'workspace/run/record.json': JSON.stringify(their) });
    expect((await reopen().stop()).outcome).toBe('already-gone');
    expect(isAlive(their.leader)).toBe(true);
    expect(fs.statSync(join(root, 'state/run')).mode & 0o777).toBe(0o700);
  });

  test('C14 a window id reused by a restarted server is not ours, even with our name and tag', async () => {
    const { tmuxSocket, tmux, window, windows, restart } = privateServer();
    const { reopen, start } = project({ tmuxSocket });
    const record = await start();
    await restart();
    const heir = window('run-7');
    expect(heir.id).toBe(record.window.id);
    tmux('set-option', '-w', '-t', heir.id, '@allstop_run', record.tag);
    const run = reopen();
    expect((await run.tmux.lookup()).owned).toBeNull();
    await run.stop();
    expect([isAlive(heir), windows().includes(heir.id)]).toEqual([true, true]);
  });

  test('C15 the record goes when the run ends, and clean-up spares a window that has changed hands', async () => {
    const { tmuxSocket, tmux, windows } = privateServer();
    tmux('set-option', '-g', 'remain-on-exit', 'on');
    const { run, start, recordFile } = project({ tmuxSocket });
    const record = await start();
    tmux('set-option', '-w', '-t', record.window.id, '@allstop_run', 'another');
    await new Family(record).end(0);
    await expect.poll(() => run.refresh().then(() => run.status.state)).toBe('exited');
    expect([recordFile.read(), windows().includes(record.window.id)]).toEqual(['missing', true]);
  });

  test('C17 the check and the act are one command, and the tag is on the window alone', async () => {
    const { tmuxSocket, tmux, windows } = privateServer();
    const { run, start } = project({ tmuxSocket });
    const record = await start();
    expect(tmux('show-options', '-t', 'allstop')).not.toContain('@allstop_run');
    const { owned } = await run.tmux.lookup();
    tmux('set-option', '-w', '-t', owned.id, '@allstop_run', 'taken-over');
    await run.tmux.close(owned);
    expect([windows().includes(owned.id), isAlive(record.leader)]).toEqual([true, true]);
  });

  test("it starts a server where there is none, and does not inherit a shared server's secrets", async () => {
    const { tmuxSocket } = privateServer({ ...env, STRANDS_MESH_OVERRIDE_CODE: 'from-the-server' });
    for (const socket of [tmuxSocket, join(scratch(), 'new')]) {
      const { run, start } = project({ tmuxSocket: socket, command: ['sh', '-c', 'env; echo end; sleep 120'] });
      await start();
      await expect.poll(() => run.output()).toContain('end\n');
      expect(run.output()).not.toMatch(/from-the-server|TMUX/);
      expect((await run.stop()).outcome).toBe('stopped');
    }
  });
});

describe('a run as a process group', () => {
  test('C9 a record that is a FIFO, a link, too large or not JSON is no proof, and nothing is called stopped', async () => {
    const { root, reopen, start, recordFile } = project();
    const record = await start();
    const copy = join(root, 'copy');
    fs.writeFileSync(copy, JSON.stringify(record));
    const damages = [
      (path) => execFileSync('mkfifo', [path]),
      (path) => fs.symlinkSync(copy, path),
      (path) => fs.writeFileSync(path, JSON.stringify(record) + ' '.repeat(5000)),
      (path) => fs.writeFileSync(path, Buffer.from([0xff, 0xfe])),
    ];
    for (const damage of damages) {
      recordFile.remove();
      damage(recordFile.path);
      expect([recordFile.read(), (await reopen().stop()).outcome]).toEqual(['unusable', 'unproven']);
    }
    expect(isAlive(record.leader)).toBe(true);
    fs.renameSync(join(root, 'state/run'), join(root, 'elsewhere'));
    fs.symlinkSync(join(root, 'elsewhere'), join(root, 'state/run'));
    expect(() => recordFile.write(record)).toThrow('not a link');
  });

  test.each([true, false])(
    'C16 stop ends children that ignore SIGTERM or leave the group (cgroup: %s)',
    async (cgroup) => {
      const script = `trap 'echo asked > term' TERM
      (trap '' TERM; exec sleep 120) & echo $! > deaf
      (setsid sh -c 'echo $$ > daemon; exec sleep 120' &)
      env -i sleep 120 & echo $! > bare
      while :; do sleep 1 & wait; done`;
      const { root, run, start, pidIn } = project({ cgroup, command: ['sh', '-c', script] });
      const { leader } = await start();
      const neighbour = bystander();
      const family = [leader, await pidIn('deaf'), await pidIn('daemon'), await pidIn('bare')];
      expect((await run.stop()).outcome).toBe('stopped');
      expect([...family, neighbour].map(isAlive)).toEqual([false, false, false, false, true]);
      expect(fs.readFileSync(join(root, 'term'), 'utf8')).toBe('asked\n');
    },
  );

  const HIDING = `(env -i setsid sh -c 'echo $$ > hidden; exec sleep 120' &); echo $$ > top; sleep 120`;

  test.each([true, false])(
    'C16 a child that detaches and clears its environment is ended (cgroup: %s)',
    async (cgroup) => {
      const { run, start, pidIn } = project({ cgroup, command: ['sh', '-c', HIDING] });
      await start();
      const [hidden] = [await pidIn('hidden'), await pidIn('top')];
      expect([(await run.stop()).outcome, isAlive(hidden)]).toEqual(['stopped', false]);
    },
  );

  test('a run whose keeper was killed is unproven until the peer has been checked, or has started again', async () => {
    const { run, reopen, start, pidIn, recordFile } = project({ cgroup: false, command: ['sh', '-c', HIDING] });
    const record = await start();
    const [hidden, top] = [await pidIn('hidden'), await pidIn('top')];
    signal(record.leader, 'SIGKILL');
    await expect.poll(() => isAlive(record.leader)).toBe(false);
    const { outcome, detail } = await run.stop();
    expect([outcome, isAlive(top), isAlive(hidden)]).toEqual(['unproven', false, true]);
    await expect(reopen().start()).rejects.toMatchObject({ code: 'still-running' });
    const gate = /delete (.*)\.$/.exec(detail)[1];
    fs.rmSync(gate);
    await run.refresh();
    expect(run.status.state).toBe('exited');
    fs.writeFileSync(gate, 'kept');
    recordFile.write({ ...record, initStart: record.initStart + 1 });
    expect((await reopen().stop()).outcome).toBe('already-gone');
  });

  test('a keeper passes on the exit code, adds nothing to the environment, and serves in tmux too', async () => {
    const plain = project({ cgroup: false, command: ['sh', '-c', 'env; exit 3'] });
    await plain.start();
    await expect.poll(() => plain.run.refresh().then(() => plain.run.status.state)).toBe('exited');
    expect(plain.run.output()).toMatch(/ALLSTOP_RUN/);
    expect(plain.run.output()).not.toMatch(/ELECTRON/);
    const { tmuxSocket } = privateServer();
    const { run, start, pidIn } = project({ tmuxSocket, cgroup: false, command: ['sh', '-c', HIDING] });
    await start();
    const hidden = await pidIn('hidden');
    expect([(await run.stop()).outcome, isAlive(hidden)]).toEqual(['stopped', false]);
  });

  test('a stop that cannot look at the processes still signals them, says unproven, and can be repeated', async () => {
    const { run, start, pidIn } = project({ command: ['sh', '-c', 'echo $$ > top; exec sleep 120'] });
    const { leader, cgroup } = await start();
    await pidIn('top');
    const failure = Object.assign(new Error('too many open files'), { code: 'EMFILE' });
    const census = vi.spyOn(Family.prototype, 'census').mockImplementation(() => {
      throw failure;
    });
    const result = await run.stop().finally(() => census.mockRestore());
    expect([result.outcome, run.status.state, isAlive(leader)]).toEqual(['unproven', 'running', false]);
    expect([(await run.stop()).outcome, cgroup !== null && fs.existsSync(cgroup)]).toEqual(['already-gone', false]);
  });

  test.each([true, false])(
    'C16 a run that keeps replacing itself in new sessions, with no environment, is ended (cgroup: %s)',
    async (cgroup) => {
      const script = `trap '' TERM; exec 9> lock; flock 9; env -i setsid sh relay 20000 &`;
      const { root, reopen, start } = project({ cgroup, command: ['sh', '-c', script] });
      writeFiles(root, { relay: 'echo > relaying; [ $1 -gt 0 ] && { setsid sh relay $(($1 - 1)) & }' });
      await start();
      await expect.poll(() => fs.existsSync(join(root, 'relaying'))).toBe(true);
      const run = reopen();
      await run.refresh();
      const before = run.status.state;
      const { outcome } = await run.stop();
      const lock = await lockFile(join(root, 'lock'), 0);
      if (lock !== null) fs.closeSync(lock);
      fs.rmSync(join(root, 'relay'));
      expect([before, outcome, lock !== null]).toEqual(['running', 'stopped', true]);
    },
  );

  test('C16 a reused pid, or a record from another boot, is not ours and is not signalled', async () => {
    const { run, reopen, start, recordFile } = project();
    const record = await start();
    await run.stop();
    const heir = bystander();
    const stale = [{ leader: { pid: heir.pid, startTime: heir.startTime - 1 } }, { leader: heir, bootId: 'earlier' }];
    for (const difference of stale) {
      recordFile.write({ ...record, ...difference });
      expect((await reopen().stop()).outcome).toBe('not-ours');
      expect(isAlive(heir)).toBe(true);
    }
  });

  test('C16 a name with brackets is read correctly, a zombie is gone, and pid 1 is no valid record', async () => {
    const { root, start, pidIn, recordFile } = project({
      command: ['sh', '-c', 'echo $$ > top; sleep 0.3 & echo $! > kid; exec "./a) Z (b" 120'],
    });
    fs.symlinkSync('/bin/sleep', join(root, 'a) Z (b'));
    const record = await start();
    const [top, kid] = [await pidIn('top'), await pidIn('kid')];
    await expect.poll(() => isAlive(kid)).toBe(false);
    expect([inspect(kid.pid).parent, isAlive(top)]).toEqual([top.pid, true]);
    recordFile.write({ ...record, leader: { pid: 1, startTime: 0 } });
    expect(recordFile.read()).toBe('unusable');
  });

  test('C18 the proofs guard against accidents: whoever can write the private folder can forge one', async () => {
    const { run, reopen, start, recordFile } = project();
    const record = await start();
    await run.stop();
    const victim = bystander();
    recordFile.write({ ...record, leader: victim, cgroup: record.cgroup ?? join(scratch(), 'none') });
    await reopen().stop();
    expect(isAlive(victim)).toBe(false);
  });

  test('a process that survives SIGKILL is reported as still running', async () => {
    const { run, start, pidIn } = project({ cgroup: false, command: ['sh', '-c', 'echo $$ > top; exec sleep 120'] });
    await start();
    const top = await pidIn('top');
    const kill = vi.spyOn(process, 'kill').mockReturnValue(true);
    const result = await run.stop().finally(() => kill.mockRestore());
    expect(result).toEqual({
      outcome: 'still-running',
      detail: expect.stringMatching(`after SIGKILL: pid .*${top.pid}`),
    });
    expect(run.mayBeRunning).toBe(true);
  });

  test('a new agent takes up a living run, launches no second one, and stops it', async () => {
    const { reopen, start } = project();
    const { leader } = await start();
    const run = reopen();
    await expect(run.start()).rejects.toMatchObject({ code: 'still-running' });
    expect([(await run.stop()).outcome, isAlive(leader)]).toEqual(['stopped', false]);
  });

  test('a run whose record was deleted is unproven, and one whose leader has left children is still running', async () => {
    const { root, run, reopen, start, pidIn, recordFile } = project({
      command: ['sh', '-c', 'echo $$ > top; sleep 120 & echo $! > kid'],
    });
    await start();
    const kid = await pidIn('kid');
    await expect.poll(() => inspect(kid.pid).parent).not.toBe(Number(fs.readFileSync(join(root, 'top'), 'utf8')));
    await run.refresh();
    expect(run.status.state).toBe('running');
    recordFile.remove();
    expect([(await reopen().stop()).outcome, isAlive(kid)]).toEqual(['unproven', true]);
  });

  test('a stop during a launch keeps the command from running at all', async () => {
    const { root, run } = project({ command: ['touch', 'ran'] });
    const [launch, stop] = await Promise.allSettled([run.start(), run.stop()]);
    expect([launch.reason.code, stop.value.outcome]).toEqual(['not-applied', 'already-gone']);
    expect(fs.existsSync(join(root, 'ran'))).toBe(false);
  });

  test('it inherits no mesh setting or secret, and its arguments arrive as they were given', async () => {
    const all = {
      ...env,
      STRANDS_MESH_OVERRIDE_CODE: 'open-sesame',
      COPY: 'x open-sesame',
      ZENOH_CONNECT: 'a',
      KEPT: "it's",
    };
    const command = ['sh', '-c', 'env; echo "$1"; exit 3', 'sh', `$(id) '"; *`];
    const { run, start } = project({ env: runEnvironment(all, ['open-sesame']), command });
    await start();
    await expect.poll(() => run.refresh().then(() => run.status.state)).toBe('exited');
    expect(run.output()).toMatch(/KEPT=it's\n/);
    expect(run.output()).toContain(`$(id) '"; *\n`);
    expect(run.output()).not.toMatch(/sesame|ZENOH/);
  });

  test("as another user it can reach neither the agent's folder nor its environment; only root can arrange that", async () => {
    if (process.getuid() !== 0) return expect(() => findUser('nobody')).toThrow('runs as root');
    const script = `id -un; ls state; cat /proc/${process.pid}/environ; echo end; sleep 120`;
    const { root, run, start } = project({ user: findUser('nobody'), command: ['sh', '-c', script] });
    fs.chmodSync(root, 0o755);
    await start();
    await expect.poll(() => run.output()).toMatch(/^nobody\n.*Permission denied\n.*Permission denied\nend\n$/);
    expect((await run.stop()).outcome).toBe('stopped');
  });
});
