/**
 * The log's files. The console and commands append to them side by side, so a full file is never renamed: the next has
 * the next number, and two processes that both move on at once arrive at the same one.
 */
import { appendFileSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { appendFile, mkdir, readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';

export const FILE_BYTES = 256 * 1024;
export const FILES_KEPT = 4;

const FOLDER = { recursive: true, mode: 0o700 };
const PRIVATE = { mode: 0o600 };

export const logFolder = (dataDir: string): string => join(dataDir, 'logs');
const pathOf = (folder: string, number: number): string => join(folder, `allstop-${number}.log`);

/** Oldest first. */
function numbersIn(names: string[]): number[] {
  return names.flatMap((name) => Number(/^allstop-([1-9]\d{0,8})\.log$/.exec(name)?.[1]) || []).sort((a, b) => a - b);
}

function place(
  folder: string,
  numbers: number[],
  newestBytes: number,
  text: string,
): { path: string; expired: string[] } {
  const next =
    numbers.length === 0 ? 1 : (numbers.at(-1) ?? 0) + Number(newestBytes + Buffer.byteLength(text) > FILE_BYTES);
  const expired = numbers.filter((number) => number <= next - FILES_KEPT);
  return { path: pathOf(folder, next), expired: expired.map((number) => pathOf(folder, number)) };
}

/** Takes the text at the last moment, so that until then an exit can still write it. */
export async function appendLog(folder: string, takeText: () => string): Promise<void> {
  await mkdir(folder, FOLDER);
  const numbers = numbersIn(await readdir(folder));
  const newest = numbers.at(-1);
  const size = newest === undefined ? 0 : (await stat(pathOf(folder, newest))).size;
  const text = takeText();
  const { path, expired } = place(folder, numbers, size, text);
  await appendFile(path, text, PRIVATE);
  for (const old of expired) await rm(old, { force: true });
}

/** For a process that is ending, and so can wait for nothing. */
export function appendLogNow(folder: string, text: string): void {
  mkdirSync(folder, FOLDER);
  const numbers = numbersIn(readdirSync(folder));
  const newest = numbers.at(-1);
  const size = newest === undefined ? 0 : statSync(pathOf(folder, newest)).size;
  const { path, expired } = place(folder, numbers, size, text);
  appendFileSync(path, text, PRIVATE);
  for (const old of expired) rmSync(old, { force: true });
}

/** Every line that is kept, oldest first. */
export async function readLog(folder: string): Promise<string[]> {
  const numbers = numbersIn(await readdir(folder)).slice(-FILES_KEPT);
  const texts = await Promise.all(numbers.map((number) => readFile(pathOf(folder, number), 'utf8')));
  return texts.flatMap((text) => text.split('\n').filter(Boolean));
}
