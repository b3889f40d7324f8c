import { existsSync } from 'node:fs';
import { cachePath } from '../scripts/setup/locations.mjs';
import { pythonPath, releaseFolder } from '../scripts/setup/upstream.mjs';

export type UpstreamVersion = '0.5.3' | '0.5.2' | '0.5.1';

/** A Python that imports this release of strands-robots, and the variables to add to its environment. */
export function upstreamPython(version: UpstreamVersion): { python: string; env: Record<string, string> } {
  const python = pythonPath();
  const release = cachePath(releaseFolder(version));
  if (!existsSync(python) || !existsSync(release)) {
    throw new Error(`strands-robots ${version} is not installed. Run "npm run setup -- upstream".`);
  }
  return { python, env: { PYTHONPATH: release, PYTHONNOUSERSITE: '1', PYTHONUNBUFFERED: '1' } };
}
