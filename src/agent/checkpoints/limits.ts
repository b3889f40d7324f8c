const MIB = 1024 * 1024;

/** zero's limit: a larger file is recorded as skipped. */
export const DEFAULT_MAX_CAPTURE_BYTES = 5 * MIB;
/** No larger file is captured whatever the setting, nor overwritten, since it could not be saved first. */
export const MAX_FILE_BYTES = 64 * MIB;
export const MAX_LOG_BYTES = 256 * MIB;
export const MAX_METADATA_BYTES = MIB;
export const MAX_CHECKPOINT_FILES = 100_000;
export const MAX_PATH_LENGTH = 4096;
export const LOCK_WAIT_MS = 10_000;

export function sizeText(bytes: number): string {
  return bytes < MIB / 10 ? `${bytes} bytes` : `${Number((bytes / MIB).toFixed(2))} MiB`;
}

/** A list in one reply stays under this as JSON, so that it fits one message however little it compresses. */
const MAX_LIST_BYTES = 160 * 1024;

/** Takes no more from `items` than it needs, and always the first. */
export function firstThatFit<Item>(items: Iterable<Item>): Item[] {
  const taken: Item[] = [];
  let bytes = 0;
  for (const item of items) {
    bytes += Buffer.byteLength(JSON.stringify(item));
    if (bytes > MAX_LIST_BYTES && taken.length > 0) break;
    taken.push(item);
  }
  return taken;
}
