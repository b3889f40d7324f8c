import koffi from 'koffi';

/** Koffi can be configured only before its first library, so whichever is loaded first must come through here. */
export function loadLibrary(path: string | null): ReturnType<typeof koffi.load> {
  // Opening a session runs deep Rust futures on the calling stack.
  if (koffi.config().async_stack_size !== 4 << 20) koffi.config({ async_stack_size: 4 << 20, resident_async_pools: 2 });
  return koffi.load(path);
}
