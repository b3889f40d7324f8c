/** `npm run dist`: this system's installers, or with `--test` the deb that the tests install. */
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build, type CliOptions } from 'electron-builder';
import { ROOT, say, SetupError } from '../setup/shell.mjs';
import { configuration } from './configuration.ts';
import { stage } from './stage.ts';
import { buildTestDeb } from './test-deb.ts';

const STAGED = join(ROOT, '.setup', 'staged');
const OUTPUT = join(ROOT, 'dist');

function releaseOptions(): CliOptions {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  return { config: { ...configuration(STAGED, OUTPUT), electronVersion: dependencies.electron } };
}

function testOptions(electronDist: string): CliOptions {
  return {
    linux: ['deb'],
    config: {
      ...configuration(STAGED, OUTPUT),
      electronDist,
      electronVersion: readFileSync(join(electronDist, 'version'), 'utf8').trim(),
      // The test Electron's stand-in for a default app.
      afterExtract: ({ appOutDir }) => rmSync(join(appOutDir, 'resources', 'app'), { recursive: true, force: true }),
    },
    effectiveOptionComputed([fpmArguments]: [string[]]) {
      say(`Made ${buildTestDeb(fpmArguments, OUTPUT)}, which is for the tests only.`);
      return Promise.resolve(true);
    },
  };
}

/** @param testElectron the folder of the Electron that the tests use, to make their deb */
export async function dist(testElectron?: string): Promise<void> {
  // What is installed for all users must be readable by them.
  process.umask(0o022);
  for (const folder of [STAGED, OUTPUT]) rmSync(folder, { recursive: true, force: true });
  await stage(STAGED, testElectron !== undefined);
  const options = testElectron === undefined ? releaseOptions() : testOptions(testElectron);
  await build({ ...options, projectDir: join(STAGED, 'app'), publish: 'never' }).catch((error: Error) => {
    throw new SetupError(
      `electron-builder failed: ${error.message}\nIt downloads Electron and its own tools from GitHub.`,
    );
  });
  rmSync(STAGED, { recursive: true });
}
