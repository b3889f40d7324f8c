/** Lays out what an installed app holds besides Electron. */
import { cpSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ROOT, WINDOWS } from '../setup/shell.mjs';
import { addNode, addZenoh } from './runtime.ts';

export const FILES = join(import.meta.dirname, 'files');
const MODULES = join(ROOT, 'node_modules');

/** Of the packages that the build leaves out, the files that are used on this system. */
const NATIVE_FILES = [
  'better-sqlite3/{package.json,lib}',
  `better-sqlite3/prebuilds/${process.platform}-${process.arch}.node`,
  'koffi/{package.json,index.js,index.cjs}',
  'koffi/src/koffi/{.,src}/*.{js,cjs}',
  '@koromix/koffi-*',
  '@napi-rs/keyring*',
];
const NATIVE_LICENCES = '{better-sqlite3,koffi,@napi-rs/keyring*}/LICENSE*';
const SQLITE_FOR_TEST_ELECTRON = 'better-sqlite3/build/Release/better_sqlite3.node';

function copyAll(from: string, patterns: string[], to: string): void {
  for (const file of globSync(patterns, { cwd: from })) cpSync(join(from, file), join(to, file), { recursive: true });
}

/** The build, as a package that Electron or Node can run. */
function stageCode(folder: string, nativeFiles: string[]): void {
  copyAll(ROOT, ['out/*', 'packaging'], folder);
  copyAll(MODULES, nativeFiles, join(folder, 'node_modules'));
  const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const kept = ['name', 'productName', 'desktopName', 'version', 'description', 'license', 'type', 'main', 'v8Flags'];
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest, kept, 2));
}

function addNotices(licenses: string): void {
  cpSync(join(ROOT, 'LICENSE'), join(licenses, 'allstop', 'LICENSE'));
  for (const file of globSync('*/licenses*.md', { cwd: join(ROOT, 'out') })) {
    cpSync(join(ROOT, 'out', file), join(licenses, 'bundled', `${dirname(file)}-${basename(file)}`));
  }
  copyAll(MODULES, [NATIVE_LICENCES], licenses);
}

/** Makes `app`, which becomes app.asar, and `resources`, whose contents go beside that. */
export async function stage(folder: string, forTestElectron: boolean): Promise<void> {
  const resources = join(folder, 'resources');
  stageCode(join(folder, 'app'), forTestElectron ? [...NATIVE_FILES, SQLITE_FOR_TEST_ELECTRON] : NATIVE_FILES);
  stageCode(join(resources, 'cli'), NATIVE_FILES);
  const command = WINDOWS ? 'allstop.cmd' : 'allstop';
  cpSync(join(FILES, command), join(resources, 'bin', command));
  copyAll(ROOT, ['README.md', 'docs'], resources);
  addNotices(join(resources, 'licenses'));
  await addZenoh(resources);
  await addNode(resources);
}
