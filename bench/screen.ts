/** The fleet screen with a large fleet and a small one. */
import { setTimeout as sleep } from 'node:timers/promises';
import { LARGE_FLEET, openRig, withCleanUp } from './electron-rig.ts';
import type { Row } from './row.ts';
import { inTime } from './waiting.ts';

/** Runs in the page. Chromium reports each task of over 50 ms. */
async function watchFrames(ms: number): Promise<{ framesMs: number[]; longTasksMs: number[] }> {
  const [framesMs, longTasksMs]: [number[], number[]] = [[], []];
  const observer = new PerformanceObserver((list) =>
    longTasksMs.push(...list.getEntries().map(({ duration }) => duration)),
  );
  observer.observe({ type: 'longtask' });
  const frame = (): Promise<number> => new Promise(requestAnimationFrame);
  const startedAt = await frame();
  for (let last = startedAt; last - startedAt < ms;) {
    const now = await frame();
    framesMs.push(now - last);
    last = now;
  }
  observer.disconnect();
  return { framesMs, longTasksMs };
}

function measure(peers: number, seconds: number) {
  return withCleanUp(async (defer) => {
    const { page, crowd, act, until, unobserved } = await openRig(defer, { peers, motionHz: 10 });
    await page.getByRole('table', { name: 'Peers' }).waitFor();
    await sleep(3000);
    const [before, startedAt] = [await crowd.order('truth'), performance.now()];
    const [frames] = await unobserved(() =>
      Promise.all([
        inTime('the frames', page.evaluate(watchFrames, seconds * 1000), seconds * 3000),
        // Half way, every row changes several times over.
        sleep(seconds * 500).then(() => act('stop')),
      ]),
    );
    const hz = ((await crowd.order('truth')).motion - before.motion) / peers / ((performance.now() - startedAt) / 1000);
    await until('the stop', ({ stop }) => stop?.outcome === 'confirmed');
    return { ...frames, hz };
  });
}

export async function screenRows(scale: 'quick' | 'full'): Promise<Row[]> {
  const seconds = scale === 'full' ? 60 : 12;
  const [small, large] = [await measure(10, seconds), await measure(LARGE_FLEET, seconds)];
  const long = ({ longTasksMs: tasks }: typeof small): string =>
    tasks.length === 0 ? 'no long task' : `${tasks.length} long, up to ${Math.round(Math.max(...tasks))} ms`;
  return [
    {
      work: `Frame time through a stop, ${LARGE_FLEET.toLocaleString('en-US')} peers at ${large.hz.toFixed(1)} Hz (${long(large)})`,
      baseline: `the same with 10 (${long(small)})`,
      target: 'no task over 50 ms; within 1.5×',
      oursMs: large.framesMs,
      baselineMs: small.framesMs,
      met: (ours, baseline) => large.longTasksMs.length === 0 && ours.median <= 1.5 * baseline.median,
    },
  ];
}
