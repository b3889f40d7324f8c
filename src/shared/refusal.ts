/** An action that was declined for a reason the operator can act on. Any other error is a fault of ours. */
export class Refusal extends Error {
  override name = 'Refusal';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
