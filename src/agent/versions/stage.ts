import type { PathNote, PathNotes } from '../../shared/recovery.ts';
import { CALL_LIMIT_MS, FIRST_COMMIT_LIMIT_MS, nulList, splitNul, together } from './git.ts';
import { NOTHING, type State } from './repository.ts';
import type { Tools } from './restore.ts';
import { firstNotes, MAX_FILE_BYTES, TOO_LARGE, type Survey } from './survey.ts';

export interface Staged extends State, Pick<Survey, 'ignored' | 'shielded'> {
  /** In the tree as they last were, because what is on disk now cannot be stored. */
  held: string[];
  notCovered: PathNotes;
}

export interface StageInput {
  knownSecrets: string[];
  shielded: string[];
  /** From `trackedFiles`. */
  tracked: string;
  /** The newest version, whose content has been screened already. */
  head: Promise<State | null>;
}

/** Why each of these stored blobs may not go into a version, for those that may not. */
async function screenBlobs(tools: Tools, ids: string[], knownSecrets: string[]): Promise<Map<string, string>> {
  const refused = new Map<string, string>();
  const sizes = await tools.git.text(['cat-file', '--batch-check=%(objectsize)'], { input: `${ids.join('\n')}\n` });
  const batches: string[][] = [];
  let room = -1;
  for (const [index, line] of sizes.trim().split('\n').entries()) {
    const [id = '', size] = [ids[index], Number(line)];
    if (size > MAX_FILE_BYTES) refused.set(id, TOO_LARGE);
    else if ((room -= size) >= 0) batches.at(-1)?.push(id);
    else {
      batches.push([id]);
      room = MAX_FILE_BYTES - size;
    }
  }
  for (const batch of batches) {
    const blobs = (await tools.repository.objects(batch)).filter((blob) => blob !== null);
    for (const [id, why] of await tools.surveyor.call('screenTexts', blobs, knownSecrets)) refused.set(id, why);
  }
  return refused;
}

/** A file can change between its screening and git's read. What git stored unscreened is judged now, and taken out. */
async function withdrawUnclean(
  tools: Tools,
  trees: [string, string],
  clean: Set<string>,
  knownSecrets: string[],
): Promise<PathNote[]> {
  const unscreened = (await tools.repository.differences(...trees)).filter(
    ({ status, id }) => status !== 'D' && !clean.has(id),
  );
  if (unscreened.length === 0) return [];
  const refused = await screenBlobs(tools, [...new Set(unscreened.map(({ id }) => id))], knownSecrets);
  const unclean = unscreened.filter(({ id }) => refused.has(id));
  if (unclean.length === 0) return [];
  const input = nulList(unclean.map(({ oldMode, oldId, path }) => `${oldMode} ${oldId}\t${path}`));
  await tools.git.text(['update-index', '-z', '--index-info'], { input });
  await tools.git.text(['prune', '--expire=now'], { limitMs: FIRST_COMMIT_LIMIT_MS });
  return unclean.map(({ path, id }) => ({ path, why: refused.get(id) ?? '' }));
}

export const trackedFiles = ({ git }: Tools): Promise<string> => git.text(['ls-files', '-z']);

/** Brings the index up to date with the home, by literal paths. */
export async function stage(tools: Tools, { knownSecrets, shielded, tracked, head }: StageInput): Promise<Staged> {
  const { git, surveyor, home, scope } = tools;
  const [found, touched] = await together(
    surveyor.call('survey', { home, scope, knownSecrets, shielded, tracked }),
    git.text(['diff-files', '-z', '--name-only', '--ignore-submodules']),
  );
  const settled = new Set([...found.remove, ...found.unseen]);
  const changed = splitNul(touched).filter((path) => !settled.has(path));
  const { withheld, clean } = await surveyor.call('screen', home, changed, knownSecrets);
  const held = new Set([...found.unseen, ...withheld.map(({ path }) => path)]);
  const update = [...found.add, ...changed.filter((path) => !held.has(path))];

  // New files can be as many as in a first version.
  const limitMs = found.add.length > 0 ? FIRST_COMMIT_LIMIT_MS : CALL_LIMIT_MS;
  const feed = async (paths: string[], ...flags: string[]): Promise<void> => {
    if (paths.length > 0)
      await git.text(['update-index', ...flags, '-z', '--stdin'], { input: nulList(paths), limitMs });
  };
  const writeTree = async (): Promise<string> => (await git.text(['write-tree'], { limitMs })).trim();
  await feed(found.remove, '--force-remove');
  await feed(update, '--add', '--remove', '--replace');
  const [base, tree] = [((await head) ?? NOTHING).tree, await writeTree()];
  const screened = new Set([...found.clean, ...clean]);
  const late = tree === base ? [] : await withdrawUnclean(tools, [base, tree], screened, knownSecrets);
  for (const { path } of late) held.add(path);
  return {
    tree: late.length > 0 ? await writeTree() : tree,
    modes: found.modes,
    ignored: found.ignored,
    shielded: found.shielded,
    held: [...held],
    notCovered: firstNotes([...late, ...withheld, ...found.notCovered]),
  };
}
