/** The system calls that Node lacks: a lock that zero honours, and file operations relative to an open folder. */
import { getSystemErrorMap } from 'node:util';
import koffi from 'koffi';
import { loadLibrary } from '../../../mesh/native/load-library.ts';
import { CheckpointRefusal } from '../refusal.ts';

// Linux's values, the same on x64 and arm64.
export const O_CLOEXEC = 0o2000000;
export const O_PATH = 0o10000000;
export const AT_FDCWD = -100;
export const AT_REMOVEDIR = 0x200;
export const LOCK_EX_NOW = 2 | 4;

export interface Libc {
  openat(folder: number, name: string, flags: number, mode: number): number;
  mkdirat(folder: number, name: string, mode: number): number;
  unlinkat(folder: number, name: string, flags: number): number;
  renameat(fromFolder: number, from: string, toFolder: number, to: string): number;
  linkat(fromFolder: number, from: string, toFolder: number, to: string, flags: number): number;
  flock(fd: number, operation: number): number;
  syncfs(fd: number): number;
  /** Node's own warns in a worker thread about a descriptor that it did not open. */
  close(fd: number): number;
}

function bind(): Libc {
  if (process.platform !== 'linux') {
    throw new CheckpointRefusal(
      'invalid',
      'Checkpoints need Linux: here a rewind could not be kept inside its workspace.',
    );
  }
  const library = loadLibrary(null);
  const call = (syscall: string, ...parameters: string[]): ((...values: (number | string)[]) => number) => {
    const native = library.func(syscall, 'int', parameters) as (...values: unknown[]) => number;
    return (...values) => {
      const result = native(...values);
      if (result >= 0) return result;
      const errno = -koffi.errno();
      const [code, meaning] = (systemErrors ??= getSystemErrorMap()).get(errno) ?? [`E${-errno}`, 'system error'];
      const name = values.find((value) => typeof value === 'string');
      const message = `${code}: ${meaning}, ${syscall}${name === undefined ? '' : ` '${name}'`}`;
      throw Object.assign(new Error(message), { code, errno, syscall });
    };
  };
  return {
    openat: call('openat', 'int', 'str', 'int', 'uint'),
    mkdirat: call('mkdirat', 'int', 'str', 'uint'),
    unlinkat: call('unlinkat', 'int', 'str', 'int'),
    renameat: call('renameat', 'int', 'str', 'int', 'str'),
    linkat: call('linkat', 'int', 'str', 'int', 'str', 'int'),
    flock: call('flock', 'int', 'int'),
    syncfs: call('syncfs', 'int'),
    close: call('close', 'int'),
  };
}

let systemErrors: ReturnType<typeof getSystemErrorMap> | undefined;
let bound: Libc | undefined;

/** Each call throws as Node's own would. */
export function libc(): Libc {
  return (bound ??= bind());
}

export function closing<Result>(fd: number, work: (fd: number) => Result): Result {
  try {
    return work(fd);
  } finally {
    libc().close(fd);
  }
}
