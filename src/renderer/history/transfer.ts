/** Files cross between the screen and the console in pieces. */
import type { Chunk } from '../../shared/history-jobs.ts';
import { CHUNK_BYTES } from '../../shared/history.ts';
import type { Reply } from '../../shared/contract.ts';
import { bridge } from '../bridge.ts';

/** Long enough for someone to choose a folder, where the browser asks for one. */
const SAVE_PATIENCE_MS = 600_000;

export type OnBytes = (done: number, total: number) => void;

export async function valueOf<Value>(pending: Promise<Reply<Value>>): Promise<Value> {
  const reply = await pending;
  if (!reply.ok) throw new Error(reply.error);
  return reply.value;
}

export function fromBase64(base64: string): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  // Not `Uint8Array.from`, whose iterator makes a string of every byte.
  return new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
}

export function toBase64(piece: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = (): void => resolve((reader.result as string).split(',')[1] ?? '');
    reader.onerror = (): void => reject(new Error('A file could not be read. Choose files, not folders.'));
    reader.readAsDataURL(piece);
  });
}

/** Returns the uploads' ids. `onBytes` may throw, to give up. */
export async function upload(files: File[], onBytes: OnBytes): Promise<string[]> {
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const ids: string[] = [];
  let done = 0;
  for (const file of files) {
    const { upload: id } = await valueOf(bridge.beginUpload({ name: file.name }));
    for (let offset = 0; offset < file.size; offset += CHUNK_BYTES) {
      const piece = file.slice(offset, offset + CHUNK_BYTES);
      await valueOf(bridge.uploadChunk({ upload: id, offset, base64: await toBase64(piece) }));
      onBytes((done += piece.size), total);
    }
    ids.push(id);
  }
  return ids;
}

export async function download(chunkAt: (offset: number) => Promise<Reply<Chunk>>, onBytes?: OnBytes): Promise<Blob> {
  // A blob is held outside the page's own memory.
  const pieces: Blob[] = [];
  for (let offset: number | null = 0; offset !== null;) {
    const { base64, next, bytes }: Chunk = await valueOf(chunkAt(offset));
    pieces.push(new Blob([fromBase64(base64)]));
    offset = next;
    onBytes?.(next ?? bytes, bytes);
  }
  return new Blob(pieces);
}

/** Returns the file's path, or just its name in a browser, which does not say where it puts a download. */
export async function save(content: Blob, fileName: string, type: string): Promise<string> {
  const saved = window.allstopNextSave?.();
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVE_PATIENCE_MS);
  return saved ? valueOf(saved) : fileName;
}
