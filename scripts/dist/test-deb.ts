/**
 * The deb for the tests. It holds the test Electron, and dpkg-deb wraps it where electron-builder would download fpm.
 * Its files and scripts are the ones that electron-builder names to fpm, so they are those of a release.
 */
import { chmodSync, cpSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { runStep } from '../setup/shell.mjs';
import { DEB } from './configuration.ts';

/** A name of its own makes dpkg refuse it where the real one is installed. */
export const TEST_PACKAGE = 'allstop-test';

/** Wraps a folder that has a `DEBIAN/control`. Compressing would take a minute. */
export function wrapDeb(tree: string, deb: string): void {
  runStep('dpkg-deb', ['--build', '--root-owner-group', '-Znone', tree, deb], { remedy: 'dpkg-deb failed.' });
}

export function buildTestDeb(fpmArguments: string[], output: string): string {
  const flags = new Set(fpmArguments.filter((word) => word.startsWith('--')));
  const { values, positionals } = parseArgs({
    args: fpmArguments,
    options: Object.fromEntries([...flags].map((flag) => [flag.slice(2), { type: 'string' } as const])),
    allowPositionals: true,
  });
  const tree = join(output, 'tree');
  for (const mapping of positionals) {
    const cut = mapping.lastIndexOf('=');
    const [from, to] = [mapping.slice(0, cut), join(tree, mapping.slice(cut + 1))];
    mkdirSync(dirname(to), { recursive: true });
    if (from.endsWith('/')) renameSync(from, to);
    else cpSync(from, to);
  }
  for (const [script, flag] of Object.entries({ postinst: 'after-install', postrm: 'after-remove' })) {
    cpSync(String(values[flag]), join(tree, 'DEBIAN', script));
    chmodSync(join(tree, 'DEBIAN', script), 0o755);
  }
  const control = {
    Package: TEST_PACKAGE,
    Version: values.version,
    Architecture: values.architecture,
    Maintainer: values.maintainer,
    Depends: DEB.depends.join(', '),
    Description: 'Allstop in an old Electron, for its own tests only',
  };
  const lines = Object.entries(control).map(([field, value]) => `${field}: ${value}\n`);
  writeFileSync(join(tree, 'DEBIAN', 'control'), lines.join(''));
  const deb = join(output, `${TEST_PACKAGE}.deb`);
  wrapDeb(tree, deb);
  rmSync(tree, { recursive: true });
  return deb;
}
