/** Git keeps only the execute bit, so each version's message carries the rest of the permissions. */
import { z } from 'zod';
import { jsonOrUndefined } from '../../shared/json.ts';

export type EntryKind = 'file' | 'program' | 'folder';

const modesSchema = z.object({
  usual: z.object({ file: z.number(), program: z.number(), folder: z.number() }),
  except: z.array(z.tuple([z.string(), z.number()])),
});
const STANDARD = { file: 0o644, program: 0o755, folder: 0o755 };

export interface ModeEntry {
  path: string;
  kind: EntryKind;
  mode: number;
}

/** The commonest mode of each kind and the exceptions, on one line. Equal states give equal lines. */
export function encodeModes(entries: ModeEntry[]): string {
  const usual = { ...STANDARD };
  for (const kind of ['file', 'program', 'folder'] as const) {
    const counts = new Map<number, number>();
    for (const entry of entries) if (entry.kind === kind) counts.set(entry.mode, (counts.get(entry.mode) ?? 0) + 1);
    usual[kind] = [...counts].sort((a, b) => b[1] - a[1] || a[0] - b[0])[0]?.[0] ?? STANDARD[kind];
  }
  const except = entries.filter(({ kind, mode }) => mode !== usual[kind]).sort((a, b) => (a.path < b.path ? -1 : 1));
  return JSON.stringify({ usual, except: except.map(({ path, mode }) => [path, mode]) });
}

export function decodeModes(line: string): (path: string, kind: EntryKind) => number {
  const { usual, except } = modesSchema.safeParse(jsonOrUndefined(line)).data ?? { usual: STANDARD, except: [] };
  const exceptions = new Map(except);
  return (path, kind) => exceptions.get(path) ?? usual[kind];
}

/** Null for a symlink, which has no permissions of its own. */
export function kindOfGitMode(mode: string): EntryKind | null {
  return ({ '100644': 'file', '100755': 'program', '040000': 'folder' } as const)[mode] ?? null;
}
