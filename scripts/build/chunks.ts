/**
 * How the command's build is cut into files. Node takes about a millisecond to load any file, and by default every command
 * splits what it shares with another, so that a stop would load some fifty.
 */
import type { Rolldown } from 'vite';

/**
 * Puts together the modules that the same `roots` import, so that each root loads few files and nothing it does not
 * need. Anything else that imports one of those modules loads its whole file.
 */
export function chunksFor(roots: string[]): Rolldown.CodeSplittingGroup {
  let needs: Set<string>[] | undefined;
  return {
    debugName: 'shared',
    includeDependenciesRecursively: false,
    name(id, graph): string | null {
      needs ??= roots.map((root) => {
        if (!graph.getModuleInfo(root)) throw new Error(`${root} is not in the build.`);
        const needed = new Set([root]);
        for (const module of needed)
          for (const next of graph.getModuleInfo(module)?.importedIds ?? []) needed.add(next);
        return needed;
      });
      const users = needs.flatMap((needed, index) => (needed.has(id) ? index : []));
      // What one root needs alone stays in its file, or is split from it in the usual way.
      return users.length < 2 ? null : `shared-${users.join('-')}`;
    },
  };
}
