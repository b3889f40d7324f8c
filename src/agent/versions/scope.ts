/** Which paths of a home are the agent's state. Nothing else is ever read. */
import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, relative, resolve } from 'node:path';
import { Refusal } from '../../shared/refusal.ts';
import { isSecretPath } from '../../shared/secrets.ts';

/** A new framework adds its path here. */
export const STATE_PATHS = ['workspace', 'memory', 'AGENTS.md', '.hermes/AGENTS.md', '.openclaw/AGENTS.md'];

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith('../') && !isAbsolute(way);
}

/** `a/b/c` gives `a` and `a/b`. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let at = path.indexOf('/'); at !== -1; at = path.indexOf('/', at + 1)) parents.push(path.slice(0, at));
  return parents;
}

/** The state paths, relative to the home, with none inside another. `home` must be a real path. */
export function resolveScope(home: string, extra: string[]): string[] {
  const paths = [...STATE_PATHS, ...extra].map((given) => {
    const path = resolve(home, given);
    const real = existsSync(path) ? realpathSync(path) : path;
    if (!isWithin(home, path) || !isWithin(home, real)) {
      throw new Refusal(
        `The state path ${given} is at ${real}, outside the home ${home}. Move it inside, or give a --home that holds it.`,
      );
    }
    const inside = relative(home, path);
    if (inside === '') throw new Refusal('The whole home cannot be a state path. Name the folders that hold state.');
    if (inside.split('/').includes('.git') || [...parentsOf(inside), inside].some(isSecretPath)) {
      throw new Refusal(`The state path ${given} is a place for secrets or for git's own files. Leave it out.`);
    }
    return inside;
  });
  return [...new Set(paths)].filter((path) => !parentsOf(path).some((parent) => paths.includes(parent)));
}
