import { execFile, execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive } from '../../agent/runs/processes.ts';
import { recordFileIn } from '../../agent/runs/record.ts';
import { scratch, writeFiles } from '../../agent/test-support.ts';
import { CLI, freeEndpoint, spawnAgent } from './test-desk.ts';

async function machines(...agentArgs) {
  const [home, peerDir, consoleDir] = [scratch(), scratch(), scratch()];
  const endpoint = await freeEndpoint();
  const env = { ...process.env, STRANDS_MESH_LOCAL_DEV: '1' };
  const allstop =
    (dataDir) =>
    (...args) =>
      new Promise((resolve) => {
        const options = { env: { ...env, ZENOH_CONNECT: endpoint } };
        execFile(process.execPath, [CLI, '--data-dir', dataDir, ...args], options, (error, out, err) => {
          resolve({ code: error?.code ?? 0, out, err });
        });
      });
  writeFiles(home, { 'workspace/a.txt': '\tgood\n' });
  let agent;
  const start = async (until = 'Running as pid') => {
    // Nothing else is on this mesh until a command runs, so the launch must be asked for.
    agent = spawnAgent(['--id', 'bot', '--start', '--home', home, '--data-dir', peerDir, ...agentArgs], {
      ...env,
      ZENOH_LISTEN: endpoint,
    });
    await expect.poll(() => agent.printed()).toContain(until);
    return agent;
  };
  onTestFinished(() => agent?.end());
  const record = () => recordFileIn(join(peerDir, 'agents/bot')).read();
  return { env, home, peerDir, start, record, onPeer: allstop(peerDir), onConsole: allstop(consoleDir) };
}

test('enrol, list, diff, stop, revert, start and revoke, all from the command line', { timeout: 180_000 }, async () => {
  const { home, start, record, onPeer, onConsole } = await machines('--', 'sleep', '120');
  await start();
  expect(await onConsole('versions', 'bot')).toMatchObject({ code: 1, err: expect.stringContaining('Forbidden') });
  const key = /[\w-]{43}=/.exec((await onConsole('key')).out)[0];
  expect((await onPeer('agent', 'enrol', '--id', 'bot', `--admin=${key}`)).out).toContain(`${key}  admin`);
  const [{ id }] = JSON.parse((await onConsole('versions', 'bot', '--json')).out).versions;

  writeFiles(home, { 'workspace/a.txt': 'bad \x1b[2J\n' });
  expect((await onConsole('diff', 'bot', id, '--revert')).out).toContain('-bad \\u001b[2J\n+\tgood\n');
  const revert = ['revert', 'bot', id, '--reason', 'it went wrong', '--yes'];
  expect(JSON.parse((await onConsole(...revert, '--json')).out).code).toBe('still-running');
  expect((await onConsole('stop', '--peer', 'bot')).code).toBe(0);
  expect(await onConsole(...revert)).toMatchObject({
    code: 0,
    out: expect.stringContaining('To undo: allstop revert'),
  });
  expect(fs.readFileSync(join(home, 'workspace/a.txt'), 'utf8')).toBe('\tgood\n');
  expect((await onConsole('start', 'bot', '--reason', 'mended', '--yes')).out).toContain(`pid ${record().leader.pid}`);
  expect((await onConsole('audit', 'search', '--kind', 'recovery.requested')).out).toMatch(/mended[^]*it went wrong/);

  await onPeer('agent', 'revoke', '--id', 'bot', `--key=${key}`);
  expect((await onConsole('output', 'bot')).err).toContain('Forbidden');
});

test('the agent starts again with a small heap, under the same pid, and its run inherits none of that', async () => {
  const { start, record, home } = await machines('--', 'sh', '-c', 'env > env.tmp; mv env.tmp env.txt; sleep 120');
  const { child, printed } = await start();
  const proc = (name) => fs.readFileSync(`/proc/${child.pid}/${name}`, 'utf8').split('\0');
  expect(proc('cmdline').filter((word) => word.startsWith('--max-semi'))).toEqual(['--max-semi-space-size=1']);
  expect(proc('environ')).toContainEqual(expect.stringMatching(/^MALLOC_ARENA_MAX=/));
  expect(printed()).not.toContain('Warning');
  expect(isAlive(record().leader)).toBe(true);
  await expect.poll(() => fs.existsSync(join(home, 'env.txt'))).toBe(true);
  const inherited = fs.readFileSync(join(home, 'env.txt'), 'utf8');
  expect(/^MALLOC_ARENA_MAX=(.*)/m.exec(inherited)?.[1]).toBe(process.env.MALLOC_ARENA_MAX);
});

test('mistakes in a command exit with 2 and say what is wrong', { timeout: 180_000 }, async () => {
  const { home, onPeer } = await machines();
  const mistakes = {
    '--home': ['agent', '--id', 'bot'],
    'A peer id': ['agent', '--id', 'bad:name', '--home', home],
    'not an operator key': ['agent', '--id', 'bot', '--home', home, '--admin', 'x'],
    'Move it inside': ['agent', '--id', 'bot', '--home', home, '--state-path', '../x'],
    'No agent has run': ['agent', 'revoke', '--id', 'typo', `--key=${'A'.repeat(43)}=`],
    hexadecimal: ['diff', 'bot', 'HEAD~1'],
    '--yes': ['revert', 'bot', 'abcdef0', '--reason', 'r'],
  };
  for (const [said, args] of Object.entries(mistakes)) {
    expect(await onPeer(...args)).toMatchObject({ code: 2, err: expect.stringContaining(said) });
  }
});

test('a run in tmux outlives a killed agent, can be attached to, and ends with the next agent', async () => {
  const { peerDir, start, record } = await machines('--tmux', '--', 'sh', '-c', 'echo in the window; exec sleep 120');
  const first = await start();
  const { leader } = record();
  await first.end('SIGKILL');
  const second = await start();
  expect([record().leader, isAlive(leader)]).toEqual([leader, true]);

  // A second private server gives the attaching client a terminal, and shows what is on it.
  const socket = join(scratch(), 'terminal');
  const terminal = (...args) => execFileSync('tmux', ['-f', '/dev/null', '-S', socket, ...args]).toString();
  terminal('new-session', '-d', 'sleep', '120');
  onTestFinished(() => terminal('kill-server'));
  terminal('new-window', process.execPath, CLI, '--data-dir', peerDir, 'attach', 'bot');
  await expect.poll(() => terminal('capture-pane', '-p')).toContain('in the window');

  expect([await second.end(), isAlive(leader)]).toEqual([0, false]);
});

test(
  'a run that ignores SIGTERM is confirmed stopped only once killed, and a resume lifts a lockout kept over a restart',
  { timeout: 180_000 },
  async () => {
    const { env, start, record, onConsole } = await machines('--', 'sh', '-c', `trap '' TERM; exec sleep 120`);
    env.STRANDS_MESH_RESUME_PUBLIC_KEY = /[\w-]{43}=/.exec((await onConsole('key')).out)[0];
    const first = await start();
    const { leader } = record();
    const stop = await onConsole('stop', '--wait', '30');
    expect([stop.code, isAlive(leader)], stop.out).toEqual([0, false]);
    await first.end('SIGKILL');
    const second = await start('Locked out.');
    const resume = await onConsole('resume', '--reason', 'checked', '--yes');
    expect(resume.code, resume.out + resume.err).toBe(0);
    await expect.poll(second.printed).toContain('Not locked.');
    expect(record()).toBe('missing');
  },
);
