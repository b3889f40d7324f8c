/** What tests need a second process for. Run as `node other-process.ts ROOT JOB ARGUMENT...`. */
import fs from 'node:fs';
import { libc } from '../disk/libc.ts';
import { orNull } from '../refusal.ts';
import { CheckpointStore } from '../store.ts';
import { Bed, SESSION } from './bed.ts';

const [root, job, ...rest] = process.argv.slice(2);
const bed = new Bed(root);

/** Dies at the given call that can change the disk, or prints how many there were. */
function killedAt(fatal: number, work: () => void): void {
  let calls = 0;
  const count = (owner: object, names: string[]): void => {
    for (const name of names) {
      const real = Reflect.get(owner, name) as (...values: unknown[]) => unknown;
      Reflect.set(owner, name, (...values: unknown[]) => {
        if (++calls !== fatal) return real(...values);
        // A write is cut in half.
        if (name === 'writeFileSync')
          real(values[0], Buffer.from(values[1] as string).subarray(0, (values[1] as string).length >> 1));
        return process.kill(process.pid, 'SIGKILL');
      });
    }
  };
  count(libc(), ['mkdirat', 'unlinkat', 'renameat', 'linkat', 'syncfs']);
  count(fs, ['writeFileSync', 'fsyncSync', 'fchmodSync', 'ftruncateSync']);
  work();
  console.log(calls);
}

function untilKilled(work: () => void): void {
  console.log('started');
  for (const deadline = Date.now() + 120_000; Date.now() < deadline;) work();
}

const now = new Date(0);
const store = new CheckpointStore({ ...bed.options, now: () => now });
const [argument = '', second = '0'] = rest;

if (job === 'rewind' || job === 'undo') {
  const destination = job === 'undo' ? { undo: Number(argument) } : { sequence: Number(argument) };
  const { token } = bed.preview(destination);
  killedAt(Number(second), () => store.rewind(SESSION, destination, { token, writerStopped: true, request: 'asked' }));
} else if (job === 'recover') {
  killedAt(Number(second), () => store.recover());
} else if (job === 'capture') {
  killedAt(Number(second), () => bed.capture([argument], { now }));
} else if (job === 'fork') {
  killedAt(Number(second), () => store.fork(SESSION, argument));
} else if (job === 'capture-often') {
  for (let round = 0; round < Number(argument); round++) {
    bed.write({ 'busy.txt': `round ${round}` });
    bed.capture(['busy.txt']);
  }
} else if (job === 'swap') {
  const [path, aside] = [bed.path(argument), bed.path(`${argument}.aside`)];
  const pause = (): unknown => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random() ** 4 * 3);
  const putBack = (): void => {
    fs.rmSync(path, { recursive: true, force: true });
    fs.renameSync(aside, path);
  };
  untilKilled(() => {
    fs.renameSync(path, aside);
    orNull(() => fs.symlinkSync(second, path));
    pause();
    // A rewind may have made the path anew in the meantime.
    while (orNull(putBack) === null);
    pause();
  });
}
