import { randomBytes } from 'node:crypto';
import fs, { constants, type Dirent, type Stats } from 'node:fs';
import { isSystemError, orNull } from '../refusal.ts';
import { AT_FDCWD, AT_REMOVEDIR, closing, libc, O_CLOEXEC, O_PATH } from './libc.ts';

const { O_RDONLY, O_WRONLY, O_CREAT, O_EXCL, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY } = constants;

export type Owner = Pick<Stats, 'uid' | 'gid'>;

export type Reading =
  | { kind: 'file'; content: Buffer; stats: Stats }
  | { kind: 'large'; stats: Stats }
  | { kind: 'missing' | 'folder' | 'link' | 'special' };

export function readAt(fd: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  let filled = 0;
  for (let read = -1; filled < length && read !== 0; filled += read) {
    read = fs.readSync(fd, buffer, filled, length - filled, position + filled);
  }
  return buffer.subarray(0, filled);
}

export function uniqueSuffix(): string {
  return randomBytes(8).toString('hex');
}

/**
 * An open folder. Every `name` is one path component and is never followed if it is a link, so nothing that another
 * process renames or links meanwhile can send an operation somewhere else.
 */
export class Folder {
  readonly fd: number;
  #stats: Stats | undefined;

  private constructor(fd: number) {
    this.fd = fd;
  }

  /** For a path that the operator configured: links in it are followed. */
  static open(path: string): Folder {
    return new Folder(libc().openat(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0));
  }

  get stats(): Stats {
    return (this.#stats ??= fs.fstatSync(this.fd));
  }

  /** Where this folder is now. */
  get location(): string {
    return fs.readlinkSync(this.#handle);
  }

  get #handle(): string {
    return `/proc/self/fd/${this.fd}`;
  }

  close(): void {
    libc().close(this.fd);
  }

  /** Closes the folder after `work`. */
  use<Result>(work: (folder: Folder) => Result): Result {
    return closing(this.fd, () => work(this));
  }

  open(name: string, flags: number, mode = 0): number {
    return libc().openat(this.fd, name, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, mode);
  }

  child(name: string): Folder {
    return new Folder(this.open(name, O_RDONLY | O_DIRECTORY));
  }

  /** Opens a folder in this one, making it with exactly `mode` if it is not there. */
  ensureChild(name: string, mode: number): Folder {
    const existing = orNull(() => this.child(name), 'ENOENT');
    if (existing) return existing;
    const made = orNull(() => libc().mkdirat(this.fd, name, 0o700), 'EEXIST') !== null;
    const child = this.child(name);
    if (!made) return child;
    try {
      setAccess(child.fd, mode, this.stats);
      this.sync();
      return child;
    } catch (error) {
      child.close();
      throw error;
    }
  }

  /** Opens the folder at a relative path, making what is missing if given a mode for it. */
  descend(path: string, mode?: number): Folder {
    const [first = '.', ...rest] = path.split('/');
    const step = (from: Folder, name: string, last: boolean): Folder => {
      if (mode !== undefined) return from.ensureChild(name, mode);
      // A folder on the way, such as /home, may let us pass without letting us read it.
      return last ? from.child(name) : new Folder(from.open(name, O_PATH | O_DIRECTORY));
    };
    return rest.reduce(
      (parent, name, index) => parent.use(() => step(parent, name, index === rest.length - 1)),
      step(this, first, rest.length === 0),
    );
  }

  list(): Dirent[] {
    return fs.readdirSync(this.#handle, { withFileTypes: true });
  }

  stat(name: string): Stats | undefined {
    return fs.lstatSync(`${this.#handle}/${name}`, { throwIfNoEntry: false });
  }

  read(name: string, maxBytes: number): Reading {
    // Looked at before it is opened, because merely opening a device can move hardware.
    const seen = this.stat(name);
    if (!seen) return { kind: 'missing' };
    if (!seen.isFile()) return { kind: seen.isDirectory() ? 'folder' : seen.isSymbolicLink() ? 'link' : 'special' };
    return closing(this.open(name, O_RDONLY), (fd) => {
      const stats = fs.fstatSync(fd);
      if (!stats.isFile()) return { kind: 'special' };
      if (stats.size > maxBytes) return { kind: 'large', stats };
      return { kind: 'file', content: readAt(fd, 0, stats.size), stats };
    });
  }

  /** Makes a new file with exactly `mode`. One that cannot be written whole is removed again. */
  create(
    name: string,
    content: Buffer | string,
    flush: (fd: number) => void,
    mode = 0o600,
    owner: Owner = this.stats,
  ): void {
    closing(this.open(name, O_WRONLY | O_CREAT | O_EXCL, 0o600), (fd) => {
      try {
        fs.writeFileSync(fd, content);
        setAccess(fd, mode, owner);
        flush(fd);
      } catch (error) {
        this.remove(name);
        throw error;
      }
    });
  }

  /** Replaces a private file, whole or not at all, so that it survives a power cut. */
  replace(name: string, content: Buffer | string): void {
    const temporary = `${name}.tmp-${uniqueSuffix()}`;
    this.create(temporary, content, fs.fsyncSync);
    this.rename(temporary, name);
    this.sync();
  }

  rename(from: string, to: string): void {
    libc().renameat(this.fd, from, this.fd, to);
  }

  link(name: string, into: Folder): void {
    libc().linkat(this.fd, name, into.fd, name, 0);
  }

  remove(name: string): void {
    orNull(() => libc().unlinkat(this.fd, name, 0), 'ENOENT');
  }

  /** Removes a folder and the folders in it. Unless `withFiles`, a file anywhere in it makes this fail. */
  removeFolder(name: string, withFiles: boolean): void {
    this.child(name).use((folder) => {
      for (const entry of folder.list()) {
        if (entry.isDirectory()) folder.removeFolder(entry.name, withFiles);
        else if (withFiles) folder.remove(entry.name);
      }
    });
    libc().unlinkat(this.fd, name, AT_REMOVEDIR);
  }

  sync(): void {
    fs.fsyncSync(this.fd);
  }
}

/** An agent that runs as root must not leave behind files that the user of its run cannot change. */
function setAccess(fd: number, mode: number, { uid, gid }: Owner): void {
  if ((uid !== 0 || gid !== 0) && process.geteuid?.() === 0) fs.fchownSync(fd, uid, gid);
  try {
    fs.fchmodSync(fd, mode);
  } catch (error) {
    // Some file systems, such as FAT on a memory card, have no modes to set.
    if (!isSystemError(error, 'ENOTSUP', 'EPERM')) throw error;
  }
}
