import { execFile } from 'node:child_process';
import { join } from 'node:path';

const BUILT = join(import.meta.dirname, '..', 'out', 'main', 'cli.js');

/** All that a command prints, whatever its exit code. Screen tests have a build, which starts faster than the source. */
export function printedBy(dataDir: string, env: object, words: string[], input = ''): Promise<string> {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...env }, maxBuffer: 64 << 20 };
    execFile(process.execPath, [BUILT, '--data-dir', dataDir, ...words], options, (_error, stdout, stderr) =>
      resolve(stdout + stderr),
    )
      .stdin!.on('error', () => undefined)
      .end(input);
  });
}
