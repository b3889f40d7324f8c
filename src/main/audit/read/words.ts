/** Turns typed words into a full-text query in which nothing that was typed is syntax. */
import { Refusal } from '../../../shared/refusal.ts';
import { headOf } from '../store/chain.ts';
import type { Connection } from '../store/database.ts';

/** Up to this size, a search that the index cannot narrow is still quick. */
const SMALL_HISTORY = 200_000;
const MAX_COMPLETIONS = 50;
const LAST_PART = /(?<![\p{L}\p{N}])[a-z\d]+(?=[^\p{L}\p{N}]*$)/iu;

export const hasWord = (text: string): boolean => /[\p{L}\p{N}]/u.test(text);
export const phrase = (text: string): string => `"${text.replace(/["\0]/g, ' ')}"`;

export function isLarge(connection: Connection): boolean {
  return (headOf(connection)?.seq ?? 0) > SMALL_HISTORY;
}

/** A word that is nowhere whole is taken as the start of one. Null if it is not that either. */
export function termFor(connection: Connection, word: string): string | null {
  if (connection.number('SELECT 1 FROM search WHERE search MATCH ? LIMIT 1', phrase(word)) !== null)
    return phrase(word);
  const start = LAST_PART.exec(word);
  // SQLite's own prefix search reads every match before it gives the first, where whole words stream.
  const endings = start && completions(connection, start[0].toLowerCase());
  if (endings?.length === 0) return null;
  if (endings && endings.length <= MAX_COMPLETIONS) {
    const words = endings.map((ending) => word.slice(0, start.index) + ending);
    return `(${[word, ...words].map(phrase).join(' OR ')})`;
  }
  if (endings && isLarge(connection)) throw new Refusal(`Too many words start with "${word}". Type more of it.`);
  return `${phrase(word)}*`;
}

function completions(connection: Connection, start: string): string[] {
  connection.statement('CREATE VIRTUAL TABLE IF NOT EXISTS temp.words USING fts5vocab (main, search, instance)').run();
  const found: string[] = [];
  while (found.length <= MAX_COMPLETIONS) {
    const after = `${found.at(-1) ?? start}\u0001`;
    const next = connection.first<{ term: string }>('SELECT term FROM temp.words WHERE term >= ?', after)?.term;
    if (!next?.startsWith(start)) break;
    found.push(next);
  }
  return found;
}
