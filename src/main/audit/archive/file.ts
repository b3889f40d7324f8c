/** An archive is gzipped JSON Lines: each record as the very text that its MAC covers, then the attachments. */
import { createReadStream, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { Archive, Problem } from '../../../shared/history-jobs.ts';
import { sha256Of } from '../durable.ts';
import { linesOf } from '../lines.ts';
import type { HistoryPaths } from '../paths.ts';
import { MAC_LENGTH } from '../store/chain.ts';

/** Above the largest record and the largest attachment. */
const MAX_LINE_BYTES = 32 * 1024 * 1024;
const [BEFORE_MAC, BEFORE_TEXT] = ['{"mac":"', '","record":'];

export interface Page {
  /** Each is a MAC followed by the text that it covers. */
  rows: string[];
  attachments: Buffer[];
}

export const recordLine = (row: string): string =>
  `${BEFORE_MAC}${row.slice(0, MAC_LENGTH)}${BEFORE_TEXT}${row.slice(MAC_LENGTH)}}\n`;

export const attachmentLine = (sha256: string, content: Buffer): string =>
  `${JSON.stringify({ sha256, base64: content.toString('base64') })}\n`;

export const describeArchive = ({ name, first, last }: Archive): string =>
  `The archive ${name} (records ${first} to ${last})`;

/** Where it was written, or among the data folder's own, which is where one that has moved is put. */
export function placesOf(paths: HistoryPaths, { name, folder }: Archive): string[] {
  return [paths.archives, ...(folder === null ? [] : [folder])].map((place) => join(place, name));
}

function sizeOf(path: string): number | null {
  try {
    const found = statSync(path);
    return found.isFile() ? found.size : null;
  } catch {
    // A drive that is away, or closed to this account, holds no archive as far as we can tell.
    return null;
  }
}

export const findArchive = (paths: HistoryPaths, archive: Archive): string | null =>
  placesOf(paths, archive).find((path) => sizeOf(path) !== null) ?? null;

/** The path of the archive if it is the file that was sealed, or else what is wrong. */
export async function openArchive(paths: HistoryPaths, archive: Archive): Promise<string | Problem> {
  const path = findArchive(paths, archive);
  const { first: seq, name, folder } = archive;
  if (path === null) {
    const message = `${describeArchive(archive)} is missing from ${folder ?? paths.archives}.`;
    return { verdict: 'unverifiable', seq, message, missingArchive: { name, folder } };
  }
  if (sizeOf(path) === archive.bytes && (await sha256Of(path)) === archive.sha256) return path;
  return { verdict: 'broken', seq, message: `${describeArchive(archive)} has been altered or damaged.` };
}

export async function* pagesOf(path: string): AsyncGenerator<Page> {
  // A failure of either stream reaches the loop below.
  const text = pipeline(createReadStream(path), createGunzip({ chunkSize: 1 << 18 }), () => undefined);
  const macEnd = BEFORE_MAC.length + MAC_LENGTH;
  for await (const lines of linesOf(text, MAX_LINE_BYTES)) {
    const page: Page = { rows: [], attachments: [] };
    for (const line of lines.map(String)) {
      if (line.startsWith(BEFORE_MAC)) {
        page.rows.push(line.slice(BEFORE_MAC.length, macEnd) + line.slice(macEnd + BEFORE_TEXT.length, -1));
      } else page.attachments.push(Buffer.from((JSON.parse(line) as { base64: string }).base64, 'base64'));
    }
    yield page;
  }
}
