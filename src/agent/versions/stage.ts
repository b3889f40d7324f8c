import type { PathNotes } from '../../shared/recovery.ts';
import { CALL_LIMIT_MS, FIRST_COMMIT_LIMIT_MS, nulList, splitNul, together } from './git.ts';
import type { State } from './repository.ts';
import type { Tools } from './restore.ts';
import { firstNotes } from './survey.ts';

export interface Staged extends State {
  /** In the tree as they last were, because what is on disk now cannot be stored. */
  held: string[];
  notCovered: PathNotes;
}

/** Brings the index up to date with the home, by literal paths. */
export async function stage({ git, surveyor, home, scope }: Tools, knownSecrets: string[]): Promise<Staged> {
  const [found, touched] = await together(
    git.text(['ls-files', '-z']).then((tracked) => surveyor.call('survey', { home, scope, knownSecrets, tracked })),
    git.text(['diff-files', '-z', '--name-only', '--ignore-submodules']),
  );
  const settled = new Set([...found.remove, ...found.unseen]);
  const changed = splitNul(touched).filter((path) => !settled.has(path));
  const withheld = await surveyor.call('screen', home, changed, knownSecrets);
  const held = new Set([...found.unseen, ...withheld.map(({ path }) => path)]);
  const update = [...found.add, ...changed.filter((path) => !held.has(path))];

  // New files can be as many as in a first version.
  const limitMs = found.add.length > 0 ? FIRST_COMMIT_LIMIT_MS : CALL_LIMIT_MS;
  const feed = async (paths: string[], ...flags: string[]): Promise<void> => {
    if (paths.length > 0)
      await git.text(['update-index', ...flags, '-z', '--stdin'], { input: nulList(paths), limitMs });
  };
  await feed(found.remove, '--force-remove');
  await feed(update, '--add', '--remove', '--replace');
  const tree = (await git.text(['write-tree'], { limitMs })).trim();
  return { tree, modes: found.modes, held: [...held], notCovered: firstNotes([...withheld, ...found.notCovered]) };
}
