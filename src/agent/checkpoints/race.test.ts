import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesIn } from './testing/bed.ts';
import { end, newBed, refusalOf, startOther } from './testing/setup.ts';

const rounds = Number(process.env.ALLSTOP_TEST_RUNS ?? 60);

test.each(['dir', 'dir/deep', 'dir/deep/a'])(
  'nothing outside is read or written while another process swaps %s for a link',
  { timeout: 120_000 },
  async (swapped) => {
    const bed = newBed({ 'dir/deep/a': 'inside', 'dir/deep/made': 'inside' });
    fs.mkdirSync(join(bed.outside, 'dir/deep'), { recursive: true });
    for (const name of ['a', 'made', 'extra']) fs.writeFileSync(join(bed.outside, 'dir/deep', name), 'SECRET');
    const stamps = () =>
      fs.readdirSync(bed.outside, { recursive: true, encoding: 'utf8' }).map((name) => {
        const { ino, ctimeMs } = fs.statSync(join(bed.outside, name));
        return { name, ino, ctimeMs };
      });
    const untouched = stamps();
    bed.append('message', {});
    const swapper = startOther(bed, 'swap', swapped, join(bed.outside, swapped));
    await once(swapper.stdout, 'data');

    const seen = { restored: 0, left: 0 };
    for (let round = 0; round < rounds || seen.restored === 0 || seen.left === 0; round++) {
      expect(round).toBeLessThan(rounds + 2000);
      const before = Number(bed.metadata().eventCount);
      bed.appendAsZero({ path: 'dir/deep/a', text: `round ${round}` }, { path: 'dir/deep/made', absent: true });
      // In turn as zero's checkpoint, whose paths are resolved first, and as ours, whose paths are taken as written.
      if (round % 2 === 1)
        fs.writeFileSync(bed.sessionPath('events.jsonl'), bed.log().replace(/}}\n$/, ',"resolved":true}}\n'));
      bed.capture(['.', 'dir/deep/a', 'dir/deep/extra']);
      expect(JSON.stringify([filesIn(bed.sessionPath('checkpoints')), bed.preview(before)])).not.toContain('SECRET');
      const refusal = refusalOf(() => {
        const { restored, leftCount } = bed.rewind(before);
        seen.restored += restored;
        seen.left += leftCount;
      });
      expect(refusal).toMatch(/^(not refused|stale-preview)/);
    }

    expect(swapper.exitCode).toBeNull();
    await end(swapper);
    expect(stamps()).toEqual(untouched);
    expect(JSON.stringify(filesIn(bed.options.savesDir))).not.toContain('SECRET');
  },
);
