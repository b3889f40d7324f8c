/** A backup's data is a gzipped tar file, encrypted with age: `contents.json`, then the files under `data/`. */
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Readable, Transform } from 'node:stream';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { Decrypter, Encrypter } from 'age-encryption';
import { extract, pack } from 'tar-stream';
import { z } from 'zod';
import { errorCode } from '../../shared/error-code.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import { FLEET_ID } from '../data-dir.ts';
import { ifPresent } from '../keys/files.ts';

export const FORMAT = 1;
const CONTENTS = 'contents.json';
const DATA = 'data/';

const contentsSchema = z.object({
  at: z.number().int(),
  host: z.string(),
  /** Which saved fleet it is of. */
  fleet: z.string().regex(FLEET_ID),
  /** The whole key store. It is never written out except into another key store. */
  secrets: z.record(z.string(), z.string()),
  /** For each of the profile's files, by its part in the profile, its name in the backup. */
  named: z.record(z.string(), z.string()),
  notes: z.array(z.string()),
});
export type Contents = z.infer<typeof contentsSchema>;

/** By name in the data folder, with forward slashes: where to read it, or what it holds. */
export type Files = Map<string, string | Buffer>;

const asWeb = (stream: Readable): ReadableStream<Uint8Array> => Readable.toWeb(stream) as ReadableStream<Uint8Array>;

/** Passes bytes on, and lets `onBytes` report them or cancel the work. */
function metered(onBytes: (bytes: number) => void): Transform {
  let bytes = 0;
  return new Transform({
    transform(chunk: Buffer, _, done): void {
      try {
        onBytes((bytes += chunk.length));
        done(null, chunk);
      } catch (error) {
        done(error as Error);
      }
    },
  });
}

/** Waits for all, so that nothing is still writing when the caller clears up. */
async function together(...work: Promise<unknown>[]): Promise<void> {
  const failures: unknown[] = [];
  await Promise.all(work.map((part) => part.catch((error: unknown) => failures.push(error))));
  // One part's failure reaches the others as an early close, which explains nothing.
  const isEcho = (error: unknown): boolean => /PREMATURE_CLOSE|STREAM_DESTROYED|ABORT/.test(errorCode(error));
  if (failures.length > 0) throw failures.find((error) => !isEcho(error)) ?? failures[0];
}

export async function writeContainer(
  path: string,
  recipients: string[],
  { contents, files }: { contents: Contents; files: Files },
  onBytes: (bytes: number) => void,
): Promise<void> {
  const encrypter = new Encrypter();
  for (const recipient of recipients) encrypter.addRecipient(recipient);
  const tar = pack();
  const gzip = createGzip({ level: 3 });
  const encrypted = await encrypter.encrypt(asWeb(gzip));

  async function addAll(): Promise<void> {
    tar.entry({ name: CONTENTS, mode: 0o600 }, JSON.stringify(contents));
    for (const [name, source] of files) {
      const header = { name: DATA + name, mode: 0o600 };
      if (typeof source !== 'string') {
        tar.entry(header, source);
        continue;
      }
      // The console goes on working, so a file may have gone since the folder was listed.
      const file = await ifPresent(open(source));
      try {
        const size = (await file?.stat())?.size;
        if (size === 0) tar.entry(header, '');
        else if (file && size) {
          const entry = tar.entry({ ...header, size }) as unknown as NodeJS.WritableStream;
          await pipeline(file.createReadStream({ end: size - 1, autoClose: false }), entry);
        }
      } finally {
        await file?.close();
      }
    }
    tar.finalize();
  }

  await together(
    addAll().catch((error: unknown) => {
      tar.destroy(error as Error);
      throw error;
    }),
    pipeline(tar as unknown as Readable, metered(onBytes), gzip),
    pipeline(encrypted, createWriteStream(path, { flags: 'wx', mode: 0o600, flush: true })),
  );
}

/** Writes the files under `dir`, which the caller clears if this fails. */
export async function readContainer(
  path: string,
  identity: string,
  dir: string,
  onBytes: (bytes: number) => void,
): Promise<Contents> {
  const decrypter = new Decrypter();
  decrypter.addIdentity(identity);
  const damaged = (error: unknown): Refusal => new Refusal(`${path} is damaged (${messageOf(error)}).`);
  const tar = extract();
  let contents: unknown;

  async function* decrypted(): AsyncGenerator<Uint8Array> {
    const source = createReadStream(path);
    try {
      yield* await decrypter.decrypt(asWeb(source));
    } catch (error) {
      throw damaged(error);
    } finally {
      source.destroy();
    }
  }

  async function takeAll(): Promise<void> {
    for await (const entry of tar) {
      const { name, type } = entry.header;
      const bytes = entry as unknown as Readable;
      if (name === CONTENTS) {
        contents = await json(bytes);
        continue;
      }
      const parts = name.split(process.platform === 'win32' ? /[/\\:]/ : '/').slice(1);
      if (type !== 'file' || !name.startsWith(DATA) || parts.some((part) => /^\.{0,2}$/.test(part)))
        throw damaged(`it holds ${name}`);
      const target = join(dir, ...parts);
      await mkdir(dirname(target), { recursive: true, mode: 0o700 });
      await pipeline(bytes, createWriteStream(target, { flags: 'wx', mode: 0o600, flush: true }));
    }
  }

  await together(
    pipeline(decrypted, createGunzip(), metered(onBytes), tar as unknown as NodeJS.WritableStream),
    takeAll(),
  );
  const { data } = contentsSchema.safeParse(contents);
  if (!data) throw damaged(`it has no valid ${CONTENTS}`);
  return data;
}
