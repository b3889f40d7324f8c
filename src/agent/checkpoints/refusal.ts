import type { ProblemCode } from '../../shared/recovery.ts';
import { Refusal } from '../../shared/refusal.ts';

/** Like a `RecoveryError`, whose module takes too long to load for a hook. */
export class CheckpointRefusal extends Refusal {
  readonly fault: ProblemCode;

  constructor(fault: ProblemCode, message: string) {
    super(message);
    this.fault = fault;
  }
}

/** An error from the operating system, as opposed to a fault of ours. */
export function isSystemError(error: unknown, ...codes: string[]): error is NodeJS.ErrnoException & { code: string } {
  if (!(error instanceof Error && 'syscall' in error && 'code' in error)) return false;
  return codes.length === 0 || codes.includes(String(error.code));
}

/** The result of `work`, or null if it fails with one of these system errors, or with any if none is named. */
export function orNull<Result>(work: () => Result, ...codes: string[]): Result | null {
  try {
    return work();
  } catch (error) {
    if (isSystemError(error, ...codes)) return null;
    throw error;
  }
}

/** Trouble with the disk is the operator's to fix. */
export function refusingIoErrors<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new CheckpointRefusal('io-failed', `A file cannot be read or written (${error.message}).`);
  }
}
