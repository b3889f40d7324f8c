/**
 * Walks the state paths and says what the index must gain and lose. Git's own walk will not do: it stops at a nested
 * repository, and obeys an ignore file at the top of the home, which the run can write.
 */
import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, type Stats } from 'node:fs';
import type { PathNote, PathNotes } from '../../shared/recovery.ts';
import { CERTAIN_SECRET, isSecretPath } from '../../shared/secrets.ts';
import { errorCode } from '../../shared/error-code.ts';
import { readRegularFile } from '../state-files.ts';
import { isIgnored, withPatterns, type Rules } from './ignore-rules.ts';
import { encodeModes, type ModeEntry } from './modes.ts';
import { parentsOf } from './scope.ts';

export const MAX_FILE_BYTES = 32 * 1024 * 1024;
export const TOO_LARGE = `larger than ${MAX_FILE_BYTES >> 20} MiB`;
const MAX_FILES = 200_000;
const MAX_DEPTH = 100;
const MAX_IGNORE_FILE_BYTES = 256 * 1024;
const NOTES_SHOWN = 12;

/** What a revert renames a file to when no version holds its content. */
export const KEPT_MARK = '.allstop-kept-';
const IGNORED = 'ignored';
const SECRET = 'holds a secret';

export interface SurveyInput {
  home: string;
  scope: string[];
  knownSecrets: string[];
  /** What the index holds, each path ended by NUL. */
  tracked: string;
  /** Treated as ignored, because they were until a revert took their rule away. */
  shielded: string[];
}

export interface Survey {
  add: string[];
  remove: string[];
  /** In the index, but in a place that cannot be read now. */
  unseen: string[];
  /** Git's ids for the new content that was screened. */
  clean: string[];
  /** The files and folders that count as ignored, and those of them that no rule covers. */
  ignored: string[];
  shielded: string[];
  modes: string;
  notCovered: PathNote[];
}

/** Adds git's id for the content that it passes to `clean`. */
function whyNotStored(file: string, stat: Stats | undefined, knownSecrets: string[], clean: string[]): string | null {
  if (!stat || stat.isSymbolicLink()) return null;
  if (stat.size > MAX_FILE_BYTES) return TOO_LARGE;
  const content = readRegularFile(file, MAX_FILE_BYTES);
  if (typeof content === 'string') return 'unreadable';
  if (holdsSecret(content, knownSecrets)) return SECRET;
  clean.push(createHash('sha1').update(`blob ${content.length}\0`).update(content).digest('hex'));
  return null;
}

/** Those of these changed files whose content must not be stored, and the ids of the others' content. */
export function screen(home: string, paths: string[], secrets: string[]): { withheld: PathNote[]; clean: string[] } {
  const clean: string[] = [];
  const withheld = paths.flatMap((path) => {
    const file = `${home}/${path}`;
    const why = whyNotStored(file, lstatSync(file, { throwIfNoEntry: false }), secrets, clean);
    return why ? [{ path, why }] : [];
  });
  return { withheld, clean };
}

export function screenTexts(blobs: { id: string; text: string }[], secrets: string[]): [id: string, why: string][] {
  return blobs.filter(({ text }) => holdsSecret(Buffer.from(text), secrets)).map(({ id }) => [id, SECRET]);
}

export function firstNotes(notes: PathNote[]): PathNotes {
  const first = notes.slice(0, NOTES_SHOWN).map(({ path, why }) => ({ path: path.slice(-300), why }));
  return { first, count: notes.length };
}

const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);

export function survey({ home, scope, knownSecrets, ...lists }: SurveyInput): Survey {
  const tracked = lists.tracked.split('\0').slice(0, -1);
  /** The walk meets each path once, so a file that is not among these when it is met is new. */
  const unmet = new Set(tracked);
  let trackedFolders: Set<string> | undefined;
  let fileCount = 0;
  const unreadable = new Set<string>();
  const modes: ModeEntry[] = [];
  const notes: PathNote[] = [];
  const add: string[] = [];
  const unseen: string[] = [];
  const clean: string[] = [];
  const shield = new Set(lists.shielded);
  const ignoredPaths: string[] = [];
  const shielded: string[] = [];

  function countsAsIgnored(rules: Rules, path: string, isFolder: boolean): boolean {
    if (!isIgnored(rules, path, isFolder)) {
      if (!shield.has(path)) return false;
      shielded.push(path);
    }
    ignoredPaths.push(path);
    return true;
  }

  function holdsTracked(folder: string): boolean {
    trackedFolders ??= new Set([...new Set(tracked.map(folderOf))].flatMap(parentsOf));
    return trackedFolders.has(folder);
  }

  const statOf = (path: string): Stats | undefined => lstatSync(`${home}/${path}`, { throwIfNoEntry: false });
  const textOf = (path: string): string | undefined => {
    const content = readRegularFile(`${home}/${path}`, MAX_IGNORE_FILE_BYTES);
    return typeof content === 'string' ? undefined : content.toString();
  };
  const leaveOut = (path: string, why: string): void => void notes.push({ path, why });

  // Each of these three returns why its path is left out, if it is.
  function takeFile(path: string, stat: Stats): string | null {
    if (!stat.isFile() && !stat.isSymbolicLink()) return 'not a regular file';
    if (!unmet.delete(path)) {
      const why = whyNotStored(`${home}/${path}`, stat, knownSecrets, clean);
      if (why) return why;
      add.push(path);
    }
    if (++fileCount > MAX_FILES) {
      throw new RangeError(`There are more than ${MAX_FILES} files. List generated folders in a .gitignore.`);
    }
    if (stat.isFile()) modes.push({ path, kind: stat.mode & 0o100 ? 'program' : 'file', mode: stat.mode & 0o7777 });
    return null;
  }

  function takeFolder(path: string, stat: Stats, inherited: Rules, ignored: boolean): string | null {
    if (parentsOf(path).length > MAX_DEPTH) return 'nested too deep';
    const names = readdirSync(`${home}/${path}`);
    // A repository answers to its own ignore files alone.
    let rules = names.includes('.git') ? withPatterns([], path, textOf(`${path}/.git/info/exclude`)) : inherited;
    if (names.includes('.gitignore')) rules = withPatterns(rules, path, textOf(`${path}/.gitignore`));
    const before = fileCount;
    for (const name of names) if (name.toLowerCase() !== '.git') visit(`${path}/${name}`, rules, ignored);
    if (fileCount > before) modes.push({ path, kind: 'folder', mode: stat.mode & 0o7777 });
    return null;
  }

  function take(path: string, rules: Rules, insideIgnored: boolean): string | null {
    if (isSecretPath(path)) return 'named like a secret or a cache';
    if (path.includes(KEPT_MARK)) return 'set aside by a revert';
    const stat = statOf(path);
    if (!stat) return path.includes('\ufffd') ? 'its name is not UTF-8' : null;
    // As in git, what is versioned stays versioned, so a new ignore rule cannot hide a change.
    if (!stat.isDirectory()) {
      return !unmet.has(path) && (insideIgnored || countsAsIgnored(rules, path, false))
        ? IGNORED
        : takeFile(path, stat);
    }
    const ignored = insideIgnored || countsAsIgnored(rules, path, true);
    return ignored && !holdsTracked(path) ? IGNORED : takeFolder(path, stat, rules, ignored);
  }

  function visit(path: string, rules: Rules, insideIgnored: boolean): void {
    try {
      const why = take(path, rules, insideIgnored);
      if (why) leaveOut(path, why);
    } catch (error) {
      if (errorCode(error) === '') throw error;
      unreadable.add(path);
      leaveOut(path, 'unreadable');
    }
  }

  for (const root of scope) {
    const detour = parentsOf(root).find((parent) => !statOf(parent)?.isDirectory());
    if (detour !== undefined) {
      if (statOf(detour)?.isSymbolicLink()) leaveOut(root, 'behind a symlink');
      continue;
    }
    if (statOf(root)?.isSymbolicLink()) leaveOut(root, 'a symlink: only the link is versioned');
    visit(root, [], false);
  }
  const remove: string[] = [];
  for (const path of unmet) {
    // What could not be looked at is not known to be gone.
    ([...parentsOf(path), path].some((part) => unreadable.has(part)) ? unseen : remove).push(path);
  }
  notes.sort((a, b) => Number(a.why === IGNORED) - Number(b.why === IGNORED));
  return { add, remove, unseen, clean, ignored: ignoredPaths, shielded, modes: encodeModes(modes), notCovered: notes };
}

/** Those of `paths` that these ignore files, given by folder, would have kept out of a version. */
export function ignoredAmong(paths: string[], ignoreFiles: Map<string, string>): string[] {
  const rulesByFolder = new Map<string, Rules>();
  return paths.filter((path) => {
    let rules: Rules = [];
    for (const folder of parentsOf(path)) {
      if (isIgnored(rules, folder, true)) return true;
      rules = rulesByFolder.get(folder) ?? withPatterns(rules, folder, ignoreFiles.get(folder));
      rulesByFolder.set(folder, rules);
    }
    return isIgnored(rules, path, false);
  });
}

function holdsSecret(content: Buffer, known: string[]): boolean {
  return known.some((secret) => content.includes(secret)) || CERTAIN_SECRET.test(content.toString('latin1'));
}
