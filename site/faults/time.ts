import { setTimeout as sleep } from 'node:timers/promises';

/** Milliseconds on the monotonic clock that every process of the machine shares, Python's included. */
export function now(): number {
  return Number(process.hrtime.bigint() / 1000n) / 1000;
}

export async function until(what: string, holds: () => boolean | Promise<boolean>, limitMs = 60_000): Promise<void> {
  const deadline = now() + limitMs;
  while (!(await holds())) {
    if (now() > deadline) throw new Error(`Waited ${limitMs / 1000} s for ${what}.`);
    await sleep(50);
  }
}
