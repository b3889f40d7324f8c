import { join } from 'node:path';
import { findProgram, runStep, SetupError } from './shell.mjs';

/** @returns {string | undefined} */
export function condaTool() {
  return ['micromamba', 'conda', 'pixi'].find((tool) => findProgram(tool));
}

/**
 * Installs conda-forge packages in a new environment.
 * @param {string} folder
 * @param {string[]} packages
 * @param {string} remedy what the user can do instead
 * @returns {string} the environment's prefix
 */
export function createCondaEnvironment(folder, packages, remedy) {
  const tool = condaTool();
  if (!tool) throw new SetupError(`${remedy} Or put micromamba, conda or pixi on the PATH, and run this again.`);
  const options = { remedy: `${tool} could not install ${packages.join(' ')} from conda-forge. ${remedy}` };
  if (tool !== 'pixi') {
    runStep(
      tool,
      ['create', '--yes', '--prefix', folder, '--override-channels', '-c', 'conda-forge', ...packages],
      options,
    );
    return folder;
  }
  runStep(tool, ['init', '--channel', 'conda-forge', folder], options);
  runStep(tool, ['add', '--manifest-path', join(folder, 'pixi.toml'), ...packages], options);
  return join(folder, '.pixi', 'envs', 'default');
}
