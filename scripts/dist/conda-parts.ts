/** Takes files out of conda-forge's packages, together with their licences. */
import { chmodSync, cpSync, existsSync, globSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, join, relative, sep } from 'node:path';
import { cached } from '../setup/cache.mjs';
import { createCondaEnvironment } from '../setup/conda.mjs';

/** What conda records of a package that it has installed. */
interface CondaPackage {
  name: string;
  version: string;
  license: string;
  files: string[];
  extracted_package_dir: string;
}

function packagesIn(prefix: string): CondaPackage[] {
  return globSync('conda-meta/*.json', { cwd: prefix }).map((file) =>
    JSON.parse(readFileSync(join(prefix, file), 'utf8')),
  );
}

/** Conda leaves most licences in its own download cache, which may be cleared, so they are gathered at once. */
function gatherLicences(prefix: string): void {
  for (const { name, version, license, files, extracted_package_dir: unpacked } of packagesIn(prefix)) {
    const notices = join(prefix, 'notices', name);
    mkdirSync(notices, { recursive: true });
    writeFileSync(join(notices, 'ABOUT'), `${name} ${version}, as built by conda-forge. Licence: ${license}\n`);
    const texts = join(unpacked, 'info', 'licenses');
    if (existsSync(texts)) cpSync(texts, notices, { recursive: true });
    for (const file of files.filter((path) => path.startsWith('share/licenses/'))) {
      cpSync(realpathSync(join(prefix, file)), join(notices, basename(file)));
    }
  }
}

/** Resolves with the prefix of an environment that holds this package. */
export async function condaEnvironment(name: string, version: string): Promise<string> {
  const link = await cached(`dist-${name}-${version}`, `${name} ${version} for the installers`, (folder) => {
    const prefix = createCondaEnvironment(
      folder,
      [`${name}=${version}`],
      `The installers need ${name} and its licences.`,
    );
    gatherLicences(prefix);
    return prefix;
  });
  return realpathSync(link);
}

/**
 * Copies files into `runtime`, laid out as they were, and the notices of the packages they belong to into `licenses`.
 * Returns the copies.
 */
export function copyFromConda(prefix: string, paths: string[], resources: string): string[] {
  const wanted = paths.map((path) => relative(prefix, path).replaceAll(sep, '/'));
  for (const { name, files } of packagesIn(prefix)) {
    if (!wanted.some((file) => files.includes(file))) continue;
    cpSync(join(prefix, 'notices', name), join(resources, 'licenses', name), { recursive: true });
  }
  return wanted.map((file) => {
    const copy = join(resources, 'runtime', file);
    cpSync(realpathSync(join(prefix, file)), copy);
    chmodSync(copy, 0o755);
    return copy;
  });
}
