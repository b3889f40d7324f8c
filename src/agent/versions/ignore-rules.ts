/** The ignore files that bear on a folder, by git's order of precedence. */
import ignore, { type Ignore } from 'ignore';

export type Rules = readonly { folder: string; patterns: Ignore }[];

export function withPatterns(rules: Rules, folder: string, text: string | undefined): Rules {
  if (!text) return rules;
  return [{ folder, patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }, ...rules];
}

/** The nearest file that has an opinion decides. */
export function isIgnored(rules: Rules, path: string, isFolder: boolean): boolean {
  for (const { folder, patterns } of rules) {
    const { ignored, unignored } = patterns.test(path.slice(folder.length + 1) + (isFolder ? '/' : ''));
    if (ignored || unignored) return ignored;
  }
  return false;
}
