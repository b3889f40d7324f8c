/** The app's `runtime` folder: libzenohc, and a Node for the command. */
import { cpSync, existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { appCommand, ZENOH_VERSION, zenohLibraryIn } from '../setup/locations.mjs';
import { runStep, SetupError, WINDOWS } from '../setup/shell.mjs';
import { condaEnvironment, copyFromConda } from './conda-parts.ts';

export async function addZenoh(resources: string): Promise<void> {
  const prefix = await condaEnvironment('libzenohc', ZENOH_VERSION);
  const library = zenohLibraryIn(prefix);
  if (!library) throw new SetupError(`${prefix} holds no Zenoh library. Delete it, and run this again.`);
  // Windows may lack Microsoft's C runtime. Elsewhere the library needs only what every system has.
  const cRuntime = globSync('vcruntime140*.dll', { cwd: dirname(library) }).map((dll) => join(dirname(library), dll));
  copyFromConda(prefix, [library, ...cRuntime], resources);
}

export async function addNode(resources: string): Promise<void> {
  // A Node from nodejs.org is one file, with its licence at the top of its folder.
  const licence = join(dirname(process.execPath), WINDOWS ? '.' : '..', 'LICENSE');
  const sharesLibraries = Object.entries(process.config.variables).some(
    ([name, value]) => name.startsWith('node_shared') && value === true,
  );
  if (!sharesLibraries && existsSync(licence)) {
    cpSync(process.execPath, appCommand(resources)[0]);
    cpSync(licence, join(resources, 'licenses', 'nodejs', 'LICENSE'));
    return;
  }
  if (process.platform !== 'linux') {
    throw new SetupError('The installer takes in the Node that builds it. Run this with Node 24 from nodejs.org.');
  }
  const prefix = await condaEnvironment('nodejs', '24');
  const node = join(prefix, 'bin', 'node');
  const libraries = [...runStep('ldd', [node], { remedy: `ldd could not read ${node}.` }).matchAll(/=> (.+) \(0x/g)]
    .map(([, path = '']) => resolve(path))
    .filter((path) => path.startsWith(prefix + sep));
  for (const copy of copyFromConda(prefix, [node, ...libraries], resources)) forgetPrefix(copy, prefix);
}

/** Conda writes its folder into OpenSSL, which would look there for settings on every operator's machine. */
function forgetPrefix(file: string, prefix: string): void {
  const bytes = readFileSync(file);
  const nowhere = '/nonexistent'.padEnd(Buffer.byteLength(prefix), '/');
  for (let at = bytes.indexOf(prefix); at !== -1; at = bytes.indexOf(prefix, at)) bytes.write(nowhere, at);
  writeFileSync(file, bytes);
}
