import { expect, onTestFinished, test } from 'vitest';
import { scratch, writeFiles } from '../test-support.ts';
import { Git } from './git.ts';
import { listed, MAX_PATCH_BYTES, Repository } from './repository.ts';
import { Versions } from './versions.ts';

const many = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`workspace/${'n'.repeat(200)}${index}`, 'x\n']));

test.each([
  ['awkward names and bytes', { 'workspace/a\n"b"\tü': 'one\n', 'workspace/deep/er/bin': 'a\0\0b' }, false],
  ['empty bytes late in a text', { 'workspace/late': `${'line\n'.repeat(3000)}\0\0\n` }, false],
  ['a patch just too long', { 'workspace/long': '12345678\n'.repeat(MAX_PATCH_BYTES / 10 + 1) }, true],
  ['a long list and a long patch', many(300), true],
  ['a list that leaves no room for the patch', many(400), true],
])("a version's diff is its list and its patch as git gives them apart: %s", async (_, files, patchCut) => {
  const home = scratch();
  const options = { home, stateDir: scratch(), scope: ['workspace'], knownSecrets: [], searchPath: process.env.PATH };
  const versions = new Versions(options);
  onTestFinished(() => versions.close());
  writeFiles(home, { 'workspace/first': '1\n' });
  const first = await versions.save();
  writeFiles(home, files);
  const second = await versions.save();

  const repository = new Repository(new Git(versions.gitDir, home, process.env.PATH), []);
  for (const id of [first, second]) {
    const { commit, parent } = await repository.resolve(id);
    const apart = { ...listed(await repository.changes(parent, commit)), ...(await repository.patch(parent, commit)) };
    expect((await versions.diff(id.slice(0, 10))).diff).toEqual(apart);
  }
  expect((await versions.diff(second)).diff).toMatchObject({ patchCut, fileCount: Object.keys(files).length });
});
