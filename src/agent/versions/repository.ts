/** The versions as git holds them: one line of commits, each a tree and its permissions. */
import { plainText } from '../../shared/plain-text.ts';
import { RecoveryError, revisionSchema, type Diff, type FileChange, type Version } from '../../shared/recovery.ts';
import { redact } from '../../shared/secrets.ts';
import { splitNul, together, type Git } from './git.ts';
import { decodeModes, kindOfGitMode, type EntryKind } from './modes.ts';

export const MAX_PATCH_BYTES = 96 * 1024;
const MAX_LISTED_BYTES = 48 * 1024;
const MAX_LISTED_FILES = 500;
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

export interface State {
  tree: string;
  modes: string;
}
export const NOTHING: State = { tree: EMPTY_TREE, modes: '' };
export const isSameState = (a: State, b: State): boolean => a.tree === b.tree && a.modes === b.modes;

export interface Commit extends State {
  version: Version;
  parent: string | null;
  /** For a revert: its request's id, a space, and its result as JSON. */
  request: string;
}

export interface Change extends FileChange {
  /** What it becomes; null for a symlink or a deletion. */
  kind: EntryKind | null;
}

type Difference = Record<'path' | 'status' | 'oldMode' | 'mode' | 'oldId' | 'id', string>;

const CHANGES: Record<string, FileChange['change']> = { A: 'added', D: 'deleted' };

const PATCH = ['diff-tree', '-p', '--no-renames', '--no-ext-diff', '--no-textconv'];

function digitsOf(revision: string): string {
  const checked = revisionSchema.safeParse(revision);
  if (!checked.success) throw new RecoveryError('invalid', checked.error.issues[0]?.message ?? '');
  return revision.toLowerCase();
}

function parseDifferences(printed: string): Difference[] {
  const fields = splitNul(printed);
  return Array.from({ length: fields.length / 2 }, (_, index) => {
    const [oldMode = '', mode = '', oldId = '', id = '', status = ''] = fields[index * 2]?.slice(1).split(' ') ?? [];
    return { oldMode, mode, oldId, id, status, path: fields[index * 2 + 1] ?? '' };
  });
}

export class Repository {
  readonly #git: Git;
  readonly #knownSecrets: string[];
  #compared: { trees: string; differences: Difference[] } | null = null;

  constructor(git: Git, knownSecrets: string[]) {
    this.#git = git;
    this.#knownSecrets = knownSecrets;
  }

  /** The content of each named object, or null where git has none. */
  async objects(names: string[]): Promise<({ id: string; text: string } | null)[]> {
    const input = names.map((name) => `${name}\n`).join('');
    const printed = await this.#git.bytes(['cat-file', '--batch'], { input });
    let at = 0;
    return names.map(() => {
      const lineEnd = printed.indexOf('\n', at);
      const [, id, size] = /^([0-9a-f]{40}) \w+ (\d+)$/.exec(printed.toString('utf8', at, lineEnd)) ?? [];
      at = lineEnd + 1;
      if (!id) return null;
      at += Number(size) + 1;
      return { id, text: printed.toString('utf8', lineEnd + 1, at - 1) };
    });
  }

  /** Null in a repository with no version yet. A HEAD whose commit is lost is an error, and never a fresh start. */
  async head(): Promise<Commit | null> {
    const [found] = await this.objects(['HEAD']);
    if (found) return this.#parse(found);
    if ((await this.#git.text(['for-each-ref'])) === '') return null;
    throw new RecoveryError('git-failed', 'The newest version cannot be read.');
  }

  /** The commit with this id or start of an id, and its parent. */
  async resolve(revision: string): Promise<{ commit: Commit; parent: State }> {
    const digits = digitsOf(revision);
    const [found, parent] = await this.objects([`${digits}^{commit}`, `${digits}^{commit}^`]);
    // Git would take a branch whose name looks like these digits in preference to a commit.
    if (!found?.id.startsWith(digits)) throw new RecoveryError('unknown-revision', `There is no version ${revision}.`);
    return { commit: this.#parse(found), parent: parent ? this.#parse(parent) : NOTHING };
  }

  async isAncestor(id: string): Promise<boolean> {
    return (await this.#git.text(['rev-list', '--max-count=1', id, '--not', 'HEAD', '--'])) === '';
  }

  /** Newest first. */
  async list(from: string, skip: number, count: number): Promise<Version[]> {
    const format = '--format=%H%x00%an%x00%ae%x00%ct%x00%s';
    const fields = splitNul(await this.#git.text(['log', '-z', format, `--skip=${skip}`, `-${count}`, from, '--']));
    return Array.from({ length: fields.length / 5 }, (_, index) =>
      this.#version(fields.slice(index * 5, index * 5 + 5)),
    );
  }

  /** Stores a commit, which is no version until it is published. */
  async draft(state: State, parent: string | null, subject: string, request = ''): Promise<Commit> {
    const line = plainText(redact(subject, this.#knownSecrets)).slice(0, 300);
    const input = `${line}\n\n${request && `Allstop-Request: ${request}\n`}Allstop-Modes: ${state.modes}\n`;
    const lineage = parent ? ['-p', parent] : [];
    const id = (await this.#git.text(['commit-tree', '--no-gpg-sign', ...lineage, state.tree], { input })).trim();
    const version = { id, author: '', email: '', at: Date.now(), subject: line };
    return { tree: state.tree, modes: state.modes, parent, request, version };
  }

  async publish({ version, parent }: Commit): Promise<void> {
    await this.#git.text(['update-ref', 'HEAD', version.id, parent ?? '']);
  }

  async findRequest(id: string): Promise<Commit | null> {
    const found = await this.#git.text(['log', '-1', '--format=%H', `--grep=^Allstop-Request: ${id} `, 'HEAD', '--']);
    return found ? (await this.resolve(found.trim())).commit : null;
  }

  /** Trees never change, so the last answer is kept: a save asks once to screen and once to name what changed. */
  async differences(from: string, to: string): Promise<Difference[]> {
    if (this.#compared?.trees === from + to) return this.#compared.differences;
    const differences = parseDifferences(await this.#git.text(['diff-tree', '-r', '-z', '--no-renames', from, to]));
    this.#compared = differences.length <= MAX_LISTED_FILES ? { trees: from + to, differences } : null;
    return differences;
  }

  async changes(from: State, to: State, known?: Difference[]): Promise<Change[]> {
    const changes = new Map<string, Change>();
    for (const { path, mode, status } of known ?? (await this.differences(from.tree, to.tree))) {
      changes.set(path, { path, change: CHANGES[status] ?? 'modified', kind: kindOfGitMode(mode) });
    }
    if (from.modes === to.modes || from.tree === EMPTY_TREE) return [...changes.values()];
    const [before, after] = [decodeModes(from.modes), decodeModes(to.modes)];
    const folders = new Set((await this.entries(from.tree, '-d')).map(({ path }) => path));
    for (const { path, kind } of await this.entries(to.tree, '-t')) {
      if (!kind || changes.has(path) || (kind === 'folder' && !folders.has(path))) continue;
      if (before(path, kind) !== after(path, kind)) changes.set(path, { path, change: 'mode', kind });
    }
    return [...changes.values()];
  }

  /** With `-t` the files and folders of a tree; with `-d` only its folders. */
  async entries(tree: string, which: '-t' | '-d'): Promise<{ path: string; kind: EntryKind | null; id: string }[]> {
    return splitNul(await this.#git.text(['ls-tree', '-r', '-z', which, tree])).map((line) => {
      const tab = line.indexOf('\t');
      return { path: line.slice(tab + 1), kind: kindOfGitMode(line.slice(0, 6)), id: line.slice(tab - 40, tab) };
    });
  }

  async patch(from: State, to: State): Promise<Pick<Diff, 'patch' | 'patchCut'>> {
    return this.#shown(await this.#git.bytes([...PATCH, from.tree, to.tree], { cutAfterBytes: MAX_PATCH_BYTES }));
  }

  /** What one version changed. Starting git is most of the cost, so one git gives a usual version's list and patch. */
  async diff(revision: string): Promise<{ version: Version; diff: Diff }> {
    const both = [...PATCH, '--raw', '-z', '--root', '--no-commit-id', `${digitsOf(revision)}^{commit}`, '--'];
    const printing = this.#git.bytes(both, { cutAfterBytes: 2 * MAX_PATCH_BYTES });
    const [{ commit, parent }, printed] = await together(this.resolve(revision), printing);
    // An empty field ends the list. One that is too long has left no room for the patch.
    const listEnd = printed.subarray(0, MAX_PATCH_BYTES).indexOf('\0\0') + 1;
    const known = listEnd > 0 ? parseDifferences(printed.toString('utf8', 0, listEnd)) : undefined;
    const [changes, patch] = await Promise.all([
      this.changes(parent, commit, known),
      known ? this.#shown(printed.subarray(listEnd + 1)) : this.patch(parent, commit),
    ]);
    return { version: commit.version, diff: { ...listed(changes), ...patch } };
  }

  #shown(printed: Buffer): Pick<Diff, 'patch' | 'patchCut'> {
    const patchCut = printed.length > MAX_PATCH_BYTES;
    // Cut at a line's end, since half a secret would not be recognised.
    const end = patchCut ? printed.lastIndexOf('\n', MAX_PATCH_BYTES - 1) + 1 : printed.length;
    return { patch: redact(printed.toString('utf8', 0, end), this.#knownSecrets), patchCut };
  }

  #parse({ id, text }: { id: string; text: string }): Commit {
    const field = (name: string): string => new RegExp(`(?:^|\n)${name} ([^\n]*)`).exec(header)?.[1] ?? '';
    const [header = '', subject = '', ...rest] = text.split('\n\n');
    const trailer = (name: string): string =>
      new RegExp(`(?:^|\n)Allstop-${name}: ([^\n]*)`).exec(rest.at(-1) ?? '')?.[1] ?? '';
    const [, author = '', email = ''] = /^(.*) <(.*)>/.exec(field('author')) ?? [];
    const version = this.#version([id, author, email, field('committer').split(' ').at(-2) ?? '', subject.trim()]);
    return {
      version,
      tree: field('tree'),
      parent: field('parent') || null,
      modes: trailer('Modes'),
      request: trailer('Request'),
    };
  }

  #version([id = '', author = '', email = '', seconds, subject = '']: string[]): Version {
    return {
      id,
      author,
      email,
      at: Number(seconds) * 1000,
      subject: redact(subject, this.#knownSecrets).slice(0, 300),
    };
  }
}

export function listed(changes: FileChange[]): Pick<Diff, 'files' | 'fileCount'> {
  let room = MAX_LISTED_BYTES;
  const files = changes.slice(0, MAX_LISTED_FILES).filter(({ path }) => (room -= Buffer.byteLength(path)) >= 0);
  return { files: files.map(({ path, change }) => ({ path, change })), fileCount: changes.length };
}
