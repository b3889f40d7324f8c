/** In a file of its own so that `allstop checkpoint` can use it without loading the mesh. */
export function errorCode(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}
