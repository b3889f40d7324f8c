/** The other screens, each at a usual size and at ten times that. Time and memory must grow no faster than the job. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Bed } from '../src/agent/checkpoints/testing/bed.ts';
import { spawnAgent } from '../src/cli/agent/test-desk.ts';
import { fill, spelled, withHistory } from './audit-workload.ts';
import { openRig, scratchFolder, withCleanUp, type Defer, type Rig } from './electron-rig.ts';
import { fileName, seed, versioningOn } from './recovery.ts';
import type { Row } from './row.ts';
import { recordIncident, saveAlarms } from './screen-workload.ts';
import { inTime } from './waiting.ts';

const USUAL = {
  quick: { records: 10_000, peers: 100, alarms: 10, files: 100, roster: 500 },
  full: { records: 100_000, peers: 100, alarms: 10, files: 1000, roster: 900 },
};
const TIMES = 10;

/** The first element that fits a CSS selector and holds a text. */
type Place = [selector: string, text?: string];
/** A click, a text typed into a field, or a wait until a place is there, or until its text is not what it was at first. */
type Step = { click: Place } | { type: string; into: Place } | { see: Place } | { changed: Place };

/** Runs in the page, since Playwright's own waits are coarse and its searches are long tasks themselves. */
async function perform(steps: Step[]): Promise<{ ms: number; longestMs: number }> {
  const painted = (): Promise<unknown> => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const find = ([selector, text = '']: Place): HTMLElement | undefined =>
    [...document.querySelectorAll<HTMLElement>(selector)].find(({ textContent }) => textContent.includes(text));
  const tasks: PerformanceEntry[] = [];
  const observer = new PerformanceObserver((list) => tasks.push(...list.getEntries()));
  observer.observe({ type: 'longtask' });
  // Chromium does not report the task that the debugger starts.
  await painted();
  const textsAtFirst = new Map(steps.map((step) => [step, 'changed' in step && find(step.changed)?.textContent]));
  const startedAt = performance.now();
  for (const step of steps) {
    const place = 'click' in step ? step.click : 'into' in step ? step.into : 'see' in step ? step.see : step.changed;
    while (!find(place) || ('changed' in step && find(place)!.textContent === textsAtFirst.get(step))) await painted();
    if ('click' in step) find(place)!.click();
    if ('type' in step) {
      Reflect.set(HTMLInputElement.prototype, 'value', step.type, find(place));
      find(place)!.dispatchEvent(new Event('input', { bubbles: true }));
    }
    await painted();
  }
  const ms = performance.now() - startedAt;
  tasks.push(...observer.takeRecords());
  observer.disconnect();
  return { ms, longestMs: Math.round(Math.max(0, ...tasks.map(({ duration }) => duration))) };
}

const press = (text: string): Step => ({ click: ['main button:enabled', text] });
const open = (screen: string): Step => ({ click: ['nav button', screen] });

/** An agent whose every file has changed since its last version and its only checkpoint. */
async function startAgent(defer: Defer, { env, resumeKey }: Rig, files: number): Promise<void> {
  const root = scratchFolder(defer);
  const bed = new Bed(root);
  seed(join(root, 'data/agents/bot/versions.git'), join(root, 'home'), files);
  bed.capture(['.']);
  for (let index = 0; index < files; index++) writeFileSync(join(root, 'home', fileName(index)), `edit ${index}\n`);
  const agent = spawnAgent(['--id', 'bot', ...bed.agentFlags(), `--admin=${resumeKey}`], env);
  defer(() => agent.end());
  await versioningOn(agent);
}

function measure(scale: 'quick' | 'full', times: number) {
  const size = (name: keyof typeof USUAL.quick): number => USUAL[scale][name] * times;
  async function prepare(dataDir: string): Promise<void> {
    saveAlarms(dataDir, size('alarms'));
    await withHistory(dataDir, async (history) => {
      await fill(history, 0, size('records'));
      await recordIncident(history, size('peers'));
    });
  }
  return withCleanUp(async (defer) => {
    const rig = await openRig(defer, { peers: 10, motionHz: 10, prepare });
    const costs: { work: string; ms: number; longestMs: number; megabytes: number }[] = [];
    const go = (...steps: Step[]) => inTime(JSON.stringify(steps), rig.page.evaluate(perform, steps));
    async function time(work: string, ...steps: Step[]): Promise<void> {
      const cost = await go(...steps);
      const metrics = await rig.app.evaluate(({ app }) => app.getAppMetrics());
      const pageKilobytes = metrics.find(({ type }) => type === 'Tab')!.memory.workingSetSize;
      costs.push({ work, ...cost, megabytes: Math.round(pageKilobytes / 1024) });
    }
    await rig.unobserved(async () => {
      const records = `${spelled(size('records'))} records`;
      const [firstRecord, search]: [Place, Place] = [['.records tr[data-selected]'], ['.history input[type=search]']];
      await time(`Opening a history of ${records}`, open('History'), { see: firstRecord }, { see: ['.histogram'] });
      await time(
        `Searching ${records}`,
        { type: 'idle still', into: search },
        { changed: firstRecord },
        { see: [firstRecord[0], 'idle and still'] },
      );
      await time(`Turning a page of ${records}`, press('Older'), { changed: firstRecord });

      const peers = `${spelled(size('peers'))} peers`;
      await time(
        `Opening an incident of ${peers}`,
        open('Incidents'),
        { click: ['.incident-list td'] },
        { see: ['.motion-row'] },
      );
      const scrubbing = Array.from({ length: 30 }, (_, index): Step => ({
        type: String((index - 15) * 1500),
        into: ['.scrubber input'],
      }));
      await time(`Playing back 30 moments of ${peers}`, press('Play back'), ...scrubbing, {
        see: ['.playback .peer-row', 'Stopped'],
      });

      const alarms = `${size('alarms')} alarms`;
      await time(`Opening ${alarms}`, open('Alarms'), { see: ['.evidence'] });
      await time(`Acknowledging ${alarms}`, press('Acknowledge all'), { see: ['main', 'No alarms'] });

      await startAgent(defer, rig, size('files'));
      const files = `${spelled(size('files'))} files`;
      await go(open('Recovery'), { see: ['.pick-list', 'bot'] });
      await time(`A diff of ${files}`, press('bot'), { see: ['main', `· ${files}`] }, { see: ['.patch'] });
      await go({ click: ['.versions li:nth-child(2) button'] }, { see: ['main', '· 1 file'] });
      await time(`The preview of a revert of ${files}`, press('Revert to this'), {
        see: ['main', `${files} will go back`],
      });
      await go({ click: ['[role=tab]', 'Sessions'] }, press('event'), { see: ['[aria-label=Checkpoints] li'] });
      await time(
        `The preview of a rewind of ${files}`,
        { click: ['[aria-label=Checkpoints] button'] },
        { see: ['.patch'] },
      );

      const ids = Array.from(
        { length: size('roster') },
        (_, index) => `rover-${index},Rover ${index},Bay ${index % 40}`,
      );
      await rig.act('importRoster', { base64: btoa(['id,label,location', ...ids].join('\n')) });
      const roster = `${spelled(size('roster'))} expected peers`;
      await time(
        `Searching a fleet with ${roster}`,
        open('Fleet'),
        { type: 'rover-4 bay', into: ['.fleet input[type=search]'] },
        { see: ['.peer-count', ' of '] },
        { see: ['.peer-row', 'rover-41'] },
      );
      await time(`Opening a roster of ${roster}`, press('Roster'), { see: ['main table', 'rover-1'] });
    });
    return costs;
  });
}

export async function screenBreadthRows(scale: 'quick' | 'full'): Promise<Row[]> {
  const [usual, large] = [await measure(scale, 1), await measure(scale, TIMES)];
  const toll = ({ megabytes, longestMs }: (typeof usual)[number]): string =>
    `${megabytes} MB${longestMs > 0 ? `, a task of ${longestMs} ms` : ''}`;
  return large.map((ours, index) => {
    const tenth = usual[index]!;
    return {
      work: `${ours.work} (${toll(ours)})`,
      baseline: `a tenth as many (${toll(tenth)})`,
      target: `within ${TIMES}×`,
      oursMs: [ours.ms],
      baselineMs: [tenth.ms],
      met: () => ours.ms <= TIMES * tenth.ms && ours.megabytes <= TIMES * tenth.megabytes,
    };
  });
}
