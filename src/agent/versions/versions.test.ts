import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { newHexId } from '../../mesh/ids.ts';
import { agentIdSchema } from '../../shared/recovery.ts';
import { lockFile } from '../file-lock.ts';
import { scratch, snapshot, writeFiles } from '../test-support.ts';
import { Committer } from './committer.ts';
import { MAX_PATCH_BYTES } from './repository.ts';
import { resolveScope } from './scope.ts';
import { Versions } from './versions.ts';

const REAL_GIT = execFileSync('sh', ['-c', 'command -v git']).toString().trim();
const TOKEN = `ghp_${'a1B2'.repeat(9)}`;

function agentHome(files = {}, options = {}) {
  const [home, stateDir] = [scratch(), scratch()];
  const write = (more) => writeFiles(home, more);
  write(files);
  const scope = resolveScope(home, []);
  const versions = new Versions({ home, stateDir, scope, knownSecrets: [], searchPath: process.env.PATH, ...options });
  onTestFinished(() => versions.close());
  const identity = ['-c', 'user.name=t', '-c', 'user.email=t@example.invalid'];
  const git = (...args) =>
    execFileSync('git', ['--git-dir', versions.gitDir, ...identity, ...args])
      .toString()
      .trim();
  return {
    home,
    stateDir,
    versions,
    write,
    git,
    at: (path) => join(home, path),
    read: (path) => fs.readFileSync(join(home, path), 'utf8'),
    save: (more = {}) => (write(more), versions.save()),
    stored: () => git('ls-tree', '-rz', '--name-only', 'HEAD').split('\0').filter(Boolean),
    list: async () => (await versions.list({ limit: 200 })).versions,
    revert: (revision, more = {}) =>
      versions.revert({
        revision,
        reason: 'test',
        operator: 'day-shift',
        requestId: newHexId(),
        requireQuiet() {},
        ...more,
      }),
  };
}

/** A git that fails one subcommand for as long as the returned file exists. */
function faultyGit(subcommand, message = 'fatal: disk on fire', status = 128) {
  const searchPath = scratch();
  const fault = join(searchPath, 'fault');
  const script = `#!/bin/sh\n[ "$1" = ${subcommand} -a -e ${fault} ] && { echo "${message}" >&2; exit ${status}; }\nexec ${REAL_GIT} "$@"`;
  fs.writeFileSync(join(searchPath, 'git'), script, { mode: 0o755 });
  return { searchPath, begin: () => fs.writeFileSync(fault, ''), end: () => fs.rmSync(fault) };
}

/** A search path whose git runs `script` before the real one. */
function gitThat(script) {
  const bin = scratch();
  fs.writeFileSync(join(bin, 'git'), `#!/bin/sh\n${script}\nexec ${REAL_GIT} "$@"`, { mode: 0o755 });
  return `${bin}:${process.env.PATH}`;
}

function committerOf(versions, intervalMs = 20) {
  const onFailure = vi.fn();
  const committer = new Committer(versions, intervalMs, { onFailure, onFault: expect.unreachable });
  onTestFinished(() => committer.close());
  return { committer, onFailure };
}

const failsWith = (promise, code, text = '') =>
  expect(promise).rejects.toMatchObject({ code, message: expect.stringContaining(text) });
const each = (paths, content) => Object.fromEntries(paths.map((path) => [path, content]));

describe('what is versioned', () => {
  test('A1 the scope is the allowlist and nothing else', async () => {
    const state = ['.hermes/AGENTS.md', 'AGENTS.md', 'memory/m.md', 'workspace/a/b.txt'];
    const { save, stored } = agentHome(each([...state, 'notes.txt', 'workspace2/c'], 'x'));
    await save();
    expect(stored()).toEqual(state);
  });

  test('A2 no credential or cache reaches a commit, in the home or in the workspace', async () => {
    const secrets = [
      '.hermes/config.yaml',
      '.openclaw/env',
      '.env',
      '.env.local',
      '.git-credentials',
      '.netrc',
      '.npmrc',
    ]
      .concat('.config/gh/hosts.yml', '.kube/config', '.aws/credentials', '.ssh/id_rsa', '.bash_history')
      .concat('.cache/a', '.local/b', '.venv/c');
    const { save, stored } = agentHome(
      each([...secrets, ...secrets.map((path) => `workspace/${path}`), 'AGENTS.md'], 'x'),
    );
    await save();
    expect(stored()).toEqual(['AGENTS.md']);
  });

  test("A3 a state file's siblings stay out, and excluded trees are not walked", async () => {
    const files = each(['.hermes/AGENTS.md', '.hermes/other', 'big/.env', 'workspace/out/.env'], 'x');
    const { save, stored, versions } = agentHome({ ...files, 'workspace/.gitignore': 'out/' });
    await save();
    expect(stored()).toEqual(['.hermes/AGENTS.md', 'workspace/.gitignore']);
    // A walk of either tree would have found a .env to report.
    expect(versions.notCovered.first).toEqual([{ path: 'workspace/out', why: 'ignored' }]);
  });

  test('A4 a state path outside the home is an error that says how to fix it', () => {
    const home = scratch();
    for (const path of ['../notes', '/etc']) expect(() => resolveScope(home, [path])).toThrow('Move it inside');
    fs.symlinkSync(scratch(), join(home, 'memory'));
    expect(() => resolveScope(home, [])).toThrow('memory is at');
  });

  test("A18 the run's ignore file, attributes, git config and hooks change nothing", async () => {
    const { save, stored, revert, read, at, home } = agentHome({
      '.gitignore': '*\n!.env',
      '.env': 'x',
      '.git/config': '[core]\nfsmonitor = touch ran',
      'workspace/.gitattributes': '* text eol=lf ident -diff',
      'workspace/dos.txt': '$Id: kept $\r\n',
    });
    const first = await save();
    await save({ 'workspace/dos.txt': 'later' });
    await revert(first);
    expect(stored()).toEqual(['workspace/.gitattributes', 'workspace/dos.txt']);
    expect([read('workspace/dos.txt'), fs.existsSync(at('ran'))]).toEqual(['$Id: kept $\r\n', false]);
    expect(fs.readdirSync(join(home, '.git'))).toEqual(['config']);
  });

  test('A19 a secret in the workspace is not stored and is reported, and a likely one is blanked in diffs', async () => {
    const { save, git, versions } = agentHome({ 'memory/notes.md': 'clean' }, { knownSecrets: ['override-me-01'] });
    await save();
    const id = await save({
      'memory/notes.md': `token ${TOKEN}`,
      'workspace/deploy': '-----BEGIN OPENSSH PRIVATE KEY-----\nabc',
      'workspace/leak.txt': 'code override-me-01',
      'workspace/tls.pem': 'x',
      'workspace/app.ini': 'password = hunter2222\nurl = https://me:swordfish@example.invalid\n',
    });
    expect(git('cat-file', '--batch', '--batch-all-objects')).not.toMatch(/ghp_|PRIVATE KEY|override-me/);
    expect(versions.notCovered.count).toBe(4);
    const { patch } = (await versions.diff(id)).diff;
    expect(patch).toContain('+password = [redacted]\n+url = https://me:[redacted]@example.invalid');
  });

  test("a nested repository's files are versioned by its ignore files, and its .git is never altered", async () => {
    const { save, stored, revert, at, read } = agentHome({
      'workspace/app/main.py': '1',
      'workspace/app/.gitignore': 'dist',
    });
    execFileSync('git', ['init', '-q', at('workspace/app')]);
    execFileSync('git', ['-C', at('workspace/app'), 'add', '.']);
    const first = await save({
      'workspace/app/.git/info/exclude': 'mine',
      ...each(['workspace/app/dist/o', 'workspace/app/mine'], 'o'),
    });
    expect(stored()).toEqual(['workspace/app/.gitignore', 'workspace/app/main.py']);
    execFileSync('git', ['init', '-q', at('workspace/clone')]);
    await save({ 'workspace/app/main.py': '2', 'workspace/clone/new.py': '3' });
    const gitFolders = () => [snapshot(at('workspace/app/.git')), snapshot(at('workspace/clone/.git'))];
    const before = gitFolders();
    await revert(first);
    expect([read('workspace/app/main.py'), read('workspace/app/dist/o')]).toEqual(['1', 'o']);
    expect([gitFolders(), fs.readdirSync(at('workspace/clone'))]).toEqual([before, ['.git']]);
  });

  test('a FIFO, a huge file and a name that is not UTF-8 are reported, and the rest is saved', async () => {
    const { save, stored, at, versions } = agentHome({ 'workspace/ok': 'x', 'workspace/huge': '' });
    execFileSync('mkfifo', [at('workspace/.gitignore')]);
    fs.truncateSync(at('workspace/huge'), 33 << 20);
    fs.writeFileSync(Buffer.concat([Buffer.from(at('workspace/')), Buffer.from([0xff])]), 'x');
    await save();
    expect(stored()).toEqual(['workspace/ok']);
    expect(versions.notCovered.first.map(({ why }) => why).sort()).toEqual([
      'its name is not UTF-8',
      'larger than 32 MiB',
      'not a regular file',
    ]);
  });
});

describe('the committer', () => {
  test('A5 the first version may be empty, a clean tree is left alone, and a failed round is not the last', async () => {
    const fault = faultyGit('write-tree');
    const { versions, list, write } = agentHome({}, { searchPath: fault.searchPath });
    const { committer, onFailure } = committerOf(versions);
    await committer.round();
    await versions.save();
    expect([committer.off, (await list()).length]).toEqual([null, 1]);
    fault.begin();
    write({ 'AGENTS.md': 'x' });
    await expect.poll(() => committer.off).toContain('disk on fire');
    expect(onFailure).toHaveBeenCalled();
    fault.end();
    await expect.poll(async () => [committer.off, (await list()).length]).toEqual([null, 2]);
  });

  test('A6 the subject has the time and the one path or the number of files, new ones included', async () => {
    const { save, list } = agentHome();
    await save();
    await save({ 'memory/new.md': 'x' });
    await save({ 'memory/new.md': 'y', 'workspace/a': 'x', 'workspace/b': 'x' });
    const [many, one] = await list();
    expect(one.subject).toMatch(/^\d{4}-\d\d-\d\dT[\d:]{8}Z memory\/new\.md$/);
    expect(many.subject).toMatch(/Z 3 files changed$/);
  });

  test('A7 versioning is off until it has worked, and with no git it says why', async () => {
    const { committer } = committerOf(agentHome({}, { searchPath: scratch() }).versions, 60_000);
    expect(committer.off).not.toBeNull();
    await committer.round();
    expect(committer.off).toMatch(/git init: it could not be started.*ENOENT/);
  });
});

describe('listing and comparing', () => {
  test('A8 odd text shifts no field, and a diff is of that one version, the first included', async () => {
    const { save, list, versions } = agentHome({ 'AGENTS.md': 'one\n' });
    const first = await save();
    const second = await save({ 'workspace/a|b\n\nAllstop-Modes: %x00': 'two\n' });
    expect(await list()).toMatchObject([
      {
        id: second,
        author: 'Allstop agent',
        email: 'agent@allstop.invalid',
        subject: expect.stringContaining('a|b\\u000a'),
      },
      { id: first, at: expect.closeTo(Date.now(), -6) },
    ]);
    expect((await versions.diff(first)).diff.patch).toContain('+one');
    expect((await versions.diff(second)).diff.patch).not.toContain('+one');
  });

  test('A9 a revision is 7 to 40 hex digits in either case, and never a branch that looks like one', async () => {
    const { save, revert, versions, git } = agentHome();
    const head = await save();
    for (const bad of ['HEAD', '--output=x', 'abc123', `${head}0`, `${head}\n`])
      await failsWith(versions.diff(bad), 'invalid');
    expect((await revert(head.slice(0, 7).toUpperCase())).status).toBe('noop');
    git('branch', 'deadbeef');
    await failsWith(versions.diff('deadbeef'), 'unknown-revision');
  });

  test('A10 a peer id is one plain token', () => {
    const ids = ['arm-1.b_c', 'bad:name', 'a/b', '*', '-x', '.', '', 'a\n'];
    expect(ids.filter((id) => agentIdSchema.safeParse(id).success)).toEqual(['arm-1.b_c']);
  });

  test("A14 a missing revision is unknown, and a failure that quotes git's phrases for one is not", async () => {
    const fault = faultyGit('cat-file', 'fatal: transport said bad object, unknown revision');
    const { save, revert, versions } = agentHome({}, { searchPath: fault.searchPath });
    const head = await save();
    for (const missing of ['0123456', 'F'.repeat(40)]) await failsWith(revert(missing), 'unknown-revision');
    fault.begin();
    await failsWith(versions.diff(head), 'git-failed');
  });

  test('A21 the list is paged and a large diff is cut with a flag', async () => {
    const { save, versions } = agentHome();
    const ids = [];
    for (const count of [1, 2, 3, 4, 100_000])
      ids.unshift(await save({ 'workspace/ ünï 日本.txt': 'line\n'.repeat(count) }));
    const page = async (before) =>
      versions.list({ before, limit: 3 }).then((got) => [got.versions.map(({ id }) => id), got.more]);
    expect([await page(), await page(ids[2])]).toEqual([
      [ids.slice(0, 3), true],
      [ids.slice(3), false],
    ]);
    const { diff } = await versions.diff(ids[0]);
    expect(diff).toMatchObject({ patchCut: true, files: [{ path: 'workspace/ ünï 日本.txt', change: 'modified' }] });
    expect(diff.patch.length).toBeLessThanOrEqual(MAX_PATCH_BYTES);
  });
});

describe('reverting', () => {
  test('A12 equal trees are a noop, a stranger is not an ancestor, and nothing outside the scope is touched', async () => {
    const { save, revert, git, home, write, list } = agentHome({ 'workspace/a': '1' });
    const first = await save();
    await save({ 'workspace/a': '2' });
    await save({ 'workspace/a': '1' });
    expect([(await revert(first)).status, (await list()).length]).toEqual(['noop', 3]);
    await failsWith(revert(git('commit-tree', '-m', 'stranger', 'HEAD^{tree}')), 'not-an-ancestor');
    write({ 'notes.txt': 'mine', '.env': 'mine', 'workspace/.env': 'mine' });
    const wanted = snapshot(home);
    await save({ 'workspace/a': '3', 'workspace/new/b': '4' });
    expect((await revert(first)).status).toBe('reverted');
    expect(snapshot(home)).toEqual(wanted);
  });

  test('A13 a commit that lands while a revert waits for the lock does not make it a false noop', async () => {
    const { save, revert, read, write, versions } = agentHome({ 'workspace/a': '1' });
    const first = await save();
    write({ 'workspace/a': '2' });
    const [saved, result] = await Promise.all([versions.save(), revert(first)]);
    expect([result.status, result.previous, read('workspace/a')]).toEqual(['reverted', saved, '1']);
  });

  test("A15 a corrupt index and a lost commit are git failures, with git's message", async () => {
    const { save, revert, versions } = agentHome({ 'workspace/a': '1' });
    const first = await save();
    fs.writeFileSync(join(versions.gitDir, 'index'), 'x'.repeat(100));
    await failsWith(revert(first), 'git-failed', 'index file corrupt');
    fs.rmSync(join(versions.gitDir, 'index'));
    fs.rmSync(join(versions.gitDir, 'objects', first.slice(0, 2), first.slice(2)));
    await failsWith(save(), 'git-failed');
  });

  test('A16 each agent has its own lock, outside the repository, which holds against another opener', async () => {
    const [held, free] = [agentHome(), agentHome()];
    const lock = await lockFile(join(held.stateDir, 'versions.lock'), 0);
    const waiting = held.save();
    await free.save();
    expect(held.versions.lastVersionAt).toBeNull();
    fs.closeSync(lock);
    expect(await waiting).toMatch(/^[0-9a-f]{40}$/);
  });

  test('A17 a revert is a new version, saves unsaved work first, matches its preview and can be undone', async () => {
    const { save, revert, write, home, list, versions } = agentHome({ 'workspace/a': '1\n' });
    const first = await save();
    write({ 'workspace/a': 'unsaved\n', 'memory/b': 'unsaved\n' });
    const before = snapshot(home);
    const preview = await versions.preview(first);
    expect(preview).toMatchObject({
      unsavedWork: true,
      diff: { fileCount: 2, patch: expect.stringContaining('-unsaved\n+1') },
    });
    expect([snapshot(home), (await list()).length]).toEqual([before, 1]);
    const result = await revert(first, { requestId: 'a'.repeat(32) });
    expect((await list()).map(({ id }) => id)).toEqual([result.head, result.previous, first]);
    await revert(result.previous);
    expect(snapshot(home)).toEqual(before);
    expect([await versions.findRevert('a'.repeat(32)), await versions.findRevert(newHexId())]).toEqual([result, null]);
  });

  test.each(['rev-list', 'diff-files'])(
    'A20 a failed %s is an error, not "no ancestor" or "clean"',
    async (subcommand) => {
      const fault = faultyGit(subcommand, 'out of memory', 1);
      const { save, revert } = agentHome({}, { searchPath: fault.searchPath });
      const first = await save();
      fault.begin();
      await failsWith(revert(first), 'git-failed', 'out of memory');
    },
  );

  test('a revert that can be neither finished nor rolled back says so, and names the version that holds the state before it', async () => {
    const fault = faultyGit('checkout-index');
    const { save, revert, home } = agentHome({ 'workspace/a': '1' }, { searchPath: fault.searchPath });
    const first = await save();
    const second = await save({ 'workspace/a': '2', 'workspace/b': '2' });
    const before = snapshot(home);
    fault.begin();
    await failsWith(revert(first), 'git-failed', `Version ${second.slice(0, 7)} holds`);
    fault.end();
    await revert(second);
    expect(snapshot(home)).toEqual(before);
  });

  test('a revert that fails part-way is rolled back, with what it had set aside', async () => {
    const fault = faultyGit('commit-tree');
    const files = { 'workspace/a': '1', 'workspace/old/c': '1', 'AGENTS.md': '1' };
    const { save, revert, home, at, write } = agentHome(files, { searchPath: fault.searchPath });
    const first = await save();
    fs.rmSync(at('workspace/old'), { recursive: true });
    const second = await save({ 'workspace/a': '2', 'workspace/new/b': '2', 'AGENTS.md': '2' });
    write({ 'AGENTS.md': TOKEN });
    const before = snapshot(home);
    fault.begin();
    await failsWith(revert(first), 'git-failed', 'put back');
    fault.end();
    expect([snapshot(home), await save()]).toEqual([before, second]);
  });

  test('a revert finished after a crash keeps what was written since, even if no version can hold it', async () => {
    const copy = join(scratch(), 'journal');
    const searchPath = gitThat(`[ "$1" = read-tree ] && cp "$GIT_DIR/../revert.json" ${copy}`);
    const { save, revert, write, at, home, stateDir, git } = agentHome(
      each(['workspace/a', 'workspace/b', 'workspace/c'], '1'),
      { searchPath },
    );
    const first = await save();
    const second = await save(each(['workspace/a', 'workspace/b', 'workspace/c', 'workspace/d'], '2'));
    await revert(first);
    // As if the agent had died before its commit.
    git('update-ref', 'HEAD', second);
    fs.copyFileSync(copy, join(stateDir, 'revert.json'));
    fs.rmSync(at('workspace/c'));
    write({
      'workspace/a': `a ${TOKEN}`,
      'workspace/b': 'since',
      'workspace/c/.env': 'c',
      'workspace/d': `d ${TOKEN}`,
    });
    const next = agentHome({}, { home, stateDir }).versions;
    await next.save();
    const contents = Object.values(snapshot(home)).map((entry) => entry.slice(4));
    expect(contents.filter(Boolean).sort()).toEqual(['1', '1', '1', `a ${TOKEN}`, 'c', `d ${TOKEN}`]);
    expect(git('show', 'HEAD^:workspace/b')).toBe('since');
  });

  test('what was ignored stays out of the versions after a revert to before its rule, until it is gone', async () => {
    const { save, revert, stored, at, versions } = agentHome({ 'workspace/a': '1' });
    const first = await save();
    await save({ 'workspace/.gitignore': 'build/\nprivate', 'workspace/build/out': 'x', 'workspace/private': 'x' });
    await revert(first);
    await save({ 'workspace/build/more': 'x' });
    expect([stored(), versions.notCovered.count]).toEqual([['workspace/a'], 2]);
    fs.rmSync(at('workspace/private'));
    await save();
    await save({ 'workspace/private': 'new' });
    expect(stored()).toEqual(['workspace/a', 'workspace/private']);
  });

  test('a secret that is written between the screening and the storing reaches no version', async () => {
    const leak = `for name in old new; do echo ${TOKEN} > workspace/$name; done; echo later > workspace/busy`;
    const searchPath = gitThat(`[ "$1" = update-index -a "$2" = --add -a -e workspace/new ] && { ${leak}; }`);
    const { save, git, stored, versions } = agentHome({ 'workspace/old': 'clean' }, { searchPath });
    await save();
    await save(each(['workspace/old', 'workspace/new', 'workspace/busy'], 'still clean'));
    expect(git('cat-file', '--batch', '--batch-all-objects')).not.toContain('ghp_');
    expect([stored(), versions.notCovered.count]).toEqual([['workspace/busy', 'workspace/old'], 2]);
    expect([git('show', 'HEAD:workspace/old'), git('show', 'HEAD:workspace/busy')]).toEqual(['clean', 'later']);
  });

  test('a file survives a revert to a version that ignored it', async () => {
    const { save, revert, read } = agentHome({ 'workspace/a': '1' });
    const previous = await save({ 'workspace/.gitignore': 'build/', 'workspace/build/out': 'costly' });
    await save({ 'workspace/.gitignore': '' });
    expect((await revert(previous)).notRestored.first).toMatchObject([{ path: 'workspace/build/out' }]);
    expect([read('workspace/build/out'), read('workspace/.gitignore')]).toEqual(['costly', 'build/']);
  });

  test('content that no version holds is set aside, never overwritten, and a folder of it blocks the revert', async () => {
    const { save, revert, read, write, at, home } = agentHome({ 'AGENTS.md': 'good', 'workspace/x': 'file' });
    const first = await save();
    await save({ 'AGENTS.md': 'bad' });
    fs.rmSync(at('workspace/x'));
    write({ 'AGENTS.md': TOKEN, 'workspace/x/.env': 'mine' });
    const before = snapshot(home);
    await failsWith(revert(first), 'blocked', 'workspace/x');
    expect(snapshot(home)).toEqual(before);
    fs.rmSync(at('workspace/x/.env'));
    await revert(first);
    const kept = fs.readdirSync(home).find((name) => name.startsWith('AGENTS.md.allstop-kept-'));
    expect([read('AGENTS.md'), read(kept), read('workspace/x')]).toEqual(['good', TOKEN, 'file']);
  });

  test('a folder swapped for a symlink is neither read nor written through', async () => {
    const outside = scratch();
    writeFiles(outside, { a: 'outside' });
    const { save, revert, read, at, git } = agentHome({ 'workspace/dir/a': 'inside' });
    const first = await save();
    fs.rmSync(at('workspace/dir'), { recursive: true });
    fs.symlinkSync(outside, at('workspace/dir'));
    await revert(first);
    expect([read('workspace/dir/a'), fs.readFileSync(join(outside, 'a'), 'utf8')]).toEqual(['inside', 'outside']);
    expect(git('log', '-p')).not.toContain('outside');
  });

  test("what a revert writes belongs to the home's owner", async () => {
    const { save, revert, at, home } = agentHome({ 'workspace/dir/a': '1' });
    if (process.getuid() === 0) fs.chownSync(home, 65534, 65534);
    const first = await save();
    fs.rmSync(at('workspace'), { recursive: true });
    await revert(first);
    const owners = ['workspace', 'workspace/dir', 'workspace/dir/a'].map((path) => fs.statSync(at(path)).uid);
    expect(owners).toEqual(Array(3).fill(fs.statSync(home).uid));
  });

  test("in a home of root's, it belongs to the owner of the folder that it is in", async () => {
    const { save, revert, at } = agentHome({ 'workspace/dir/a': '1' });
    if (process.getuid() === 0) fs.chownSync(at('workspace'), 65534, 65534);
    const first = await save();
    fs.rmSync(at('workspace/dir'), { recursive: true });
    await revert(first);
    const owners = ['workspace/dir', 'workspace/dir/a'].map((path) => fs.statSync(at(path)).uid);
    expect(owners).toEqual(Array(2).fill(fs.statSync(at('workspace')).uid));
  });

  test('any state comes back exactly: names, bytes, modes and symlinks', async () => {
    const name = fc.constantFrom('a', 'b', ' lead', 'ünï 日本', '-rf', '*', ':(top)', 'new\nline', 'q"\\');
    const entry = fc.record({
      parts: fc.array(name, { minLength: 1, maxLength: 3 }),
      bytes: fc.uint8Array({ maxLength: 6 }),
      mode: fc.constantFrom(0o644, 0o600, 0o755, 0o750, 0o444, 'link'),
      folderMode: fc.constantFrom(0o755, 0o700),
    });
    const { save, revert, at, home } = agentHome();
    const lay = (entries) => {
      fs.rmSync(at('workspace'), { recursive: true, force: true });
      const taken = [];
      for (const { parts, bytes, mode, folderMode } of [
        ...entries,
        { parts: ['z'], bytes: '', mode: 0o644, folderMode: 0o755 },
      ]) {
        const path = at(`workspace/${parts.join('/')}`);
        if (taken.some((other) => `${other}/`.startsWith(`${path}/`) || path.startsWith(`${other}/`))) continue;
        taken.push(path);
        fs.mkdirSync(dirname(path), { recursive: true, mode: folderMode });
        if (mode === 'link') fs.symlinkSync(`../to ${bytes.length}`, path);
        else fs.writeFileSync(path, bytes, { mode });
      }
      return snapshot(home);
    };
    await fc.assert(
      fc.asyncProperty(fc.array(entry), fc.array(entry), async (older, newer) => {
        const wanted = lay(older);
        const id = await save();
        const undone = lay(newer);
        const { previous } = await revert(id);
        expect(snapshot(home)).toEqual(wanted);
        expect((await revert(id)).status).toBe('noop');
        await revert(previous);
        expect(snapshot(home)).toEqual(undone);
      }),
      { seed: 5, numRuns: 20 },
    );
  });
});
