/** From a real click, a real hotkey or the tray's handler, to the stop's arrival at a peer on loopback. */
import { setTimeout as sleep } from 'node:timers/promises';
import { FLOOD_PER_PEER_S } from '../soak/crowd.ts';
import type { Bridge, Reply } from '../src/shared/contract.ts';
import { messageOf } from '../src/shared/refusal.ts';
import { fill, withHistory } from './audit-workload.ts';
import { openHands, openTap, type Tap } from './electron-hands.ts';
import { LARGE_FLEET, openRig, withCleanUp, type Defer, type Rig } from './electron-rig.ts';
import { bareTarget, consoleTarget, GESTURES, type Gesture, type Target } from './press-targets.ts';
import type { Row } from './row.ts';
import { inTime, waitFor } from './waiting.ts';

declare const window: { allstop: Bridge; rest?: boolean };

type Scale = 'quick' | 'full';
type Press = (target: Target, gesture: Gesture) => Promise<number>;

const SETTLE_MS = 300;
/** Longer than the gap between a stop's first repeats, and than that within which a hotkey counts as one press. */
const QUIET_MS = 600;
const LOAD = { peers: LARGE_FLEET, motionHz: 10, floodPerS: FLOOD_PER_PEER_S * LARGE_FLEET, records: 50_000 };

function presser(defer: Defer, tap: Tap): Press {
  const hands = openHands(defer);
  return async ({ sender, button, hotkey, pid }, gesture) => {
    const [modifiers, key] = ['ctrl+alt+shift', hotkey.split('+').at(-1)!.toLowerCase()];
    if (gesture === 'button') hands(`mousemove ${button}`);
    if (gesture === 'hotkey') hands(`keydown --delay 0 ${modifiers}`);
    await sleep(SETTLE_MS);
    // A repeat of the last stop must not be taken for this one.
    await waitFor('the last stop to go quiet', () => tap.quietMs(sender) > QUIET_MS);
    const arrived = tap.next(sender);
    const pressedAt = performance.now();
    if (gesture === 'tray') process.kill(pid, 'SIGUSR2');
    else hands(gesture === 'button' ? 'mousedown 1' : `key --delay 0 ${key}`);
    const ms = (await arrived) - pressedAt;
    if (gesture !== 'tray') hands(gesture === 'button' ? 'mouseup 1' : `keyup --delay 0 ${modifiers}`);
    return ms;
  };
}

/** A press counts only if the peers themselves end up stopped. */
async function pressAndConfirm(press: Press, rig: Rig, target: Target, gesture: Gesture): Promise<number> {
  const latest = (await rig.summary()).stop?.held.at(-1)?.id;
  const ms = await press(target, gesture);
  await rig.until('the stop', ({ stop }) => stop?.outcome === 'confirmed' && stop.held.at(-1)?.id !== latest);
  if ((await rig.crowd.order('truth')).working > 0) throw new Error('A confirmed stop left a peer working.');
  return ms;
}

async function release({ act, crowd }: Rig): Promise<void> {
  await waitFor('a resume', async () => (await act('resume', { reason: 'Next run' })).outcome === 'confirmed');
  await crowd.order('putToWork');
}

export function pressRows(scale: Scale): Promise<Row[]> {
  return withCleanUp(async (defer) => {
    const tap = await openTap(defer);
    const press = presser(defer, tap);
    const rig = await openRig(defer, { peers: 10, motionHz: 10, taps: [tap.port] });
    const [ours, bare] = [await consoleTarget(rig, 0), await bareTarget(defer, tap)];
    await sleep(2000);
    const rows: Row[] = [];
    for (const gesture of GESTURES) {
      const [oursMs, baselineMs]: [number[], number[]] = [[], []];
      for (let run = 0; run < (scale === 'full' ? 25 : 9); run++) {
        baselineMs.push(await press(bare, gesture));
        oursMs.push(await pressAndConfirm(press, rig, ours, gesture));
        await release(rig);
      }
      rows.push({
        work: `Press to the wire, by ${gesture}`,
        baseline: `bare Electron: the same ${gesture === 'button' ? 'click, IPC' : gesture === 'tray' ? 'menu item' : 'key'} and one put`,
        target: 'within 2×',
        oursMs,
        baselineMs,
        met: (mine, baseline) => mine.median <= 2 * baseline.median,
      });
    }
    return rows;
  });
}

/** Runs in the page until `window.rest` is set, so that no result has to travel on to this process. */
async function searchAndVerify(): Promise<string> {
  const { allstop } = window;
  const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, 200));
  const valueOf = <Value>(reply: Reply<Value>): Value => {
    if (!reply.ok) throw new Error(reply.error);
    return reply.value;
  };
  const repeat = async (work: () => Promise<unknown>): Promise<number> => {
    let done = 0;
    for (; !window.rest; done++) await work();
    return done;
  };
  const [searches, verifies] = await Promise.all([
    repeat(() => Promise.all([allstop.searchHistory({ text: 'stop' }).then(valueOf), pause()])),
    repeat(async () => {
      const { id } = valueOf(await allstop.verifyHistory());
      const isRunning = async (): Promise<boolean> =>
        valueOf(await allstop.historyJobs()).some((job) => job.id === id && job.state === 'running');
      while (!window.rest && (await isRunning())) await pause();
      await allstop.endHistoryJob({ job: id });
    }),
  ]);
  return `${searches} searches and ${verifies} verifies`;
}

/** The idle console is pressed in turn with the loaded one, so the loaded one and its fleet are its "other process". */
export function loadedPressRows(scale: Scale): Promise<Row[]> {
  return withCleanUp(async (defer) => {
    const tap = await openTap(defer);
    const press = presser(defer, tap);
    const idle = await openRig(defer, { peers: 10, motionHz: 1, taps: [tap.port] });
    const idleTarget = await consoleTarget(idle, 1);
    const prepare = (dir: string): Promise<void> => withHistory(dir, (history) => fill(history, 0, LOAD.records));
    const loaded = await openRig(defer, { ...LOAD, taps: [tap.port], prepare });
    const loadedTarget = await consoleTarget(loaded, 0);
    // This gives the flood a stop to replay.
    await pressAndConfirm(press, loaded, loadedTarget, 'tray');
    await pressAndConfirm(press, idle, idleTarget, 'tray');
    await loaded.crowd.order('flood', LOAD.floodPerS);
    let failure = '';
    const busy = loaded.page.evaluate(searchAndVerify).catch((error: unknown) => (failure = `; ${messageOf(error)}`));
    const [before, startedAt] = [await loaded.crowd.order('truth'), performance.now()];
    const seconds = (): number => (performance.now() - startedAt) / 1000;
    const times = GESTURES.map((gesture) => ({ gesture, oursMs: [] as number[], baselineMs: [] as number[] }));
    try {
      while (seconds() < (scale === 'full' ? 600 : 75)) {
        for (const { gesture, oursMs, baselineMs } of times) {
          // Each is pressed in the same conditions: once the press before it is confirmed.
          baselineMs.push(await pressAndConfirm(press, idle, idleTarget, gesture));
          oursMs.push(await pressAndConfirm(press, loaded, loadedTarget, gesture));
        }
      }
    } catch (error) {
      failure = `; ${messageOf(error)}`;
    }
    const after = await loaded.crowd.order('truth');
    await inTime(
      'the page',
      loaded.page.evaluate(() => (window.rest = true)),
    );
    const hz = ((after.motion - before.motion) / seconds() / LOAD.peers).toFixed(1);
    const flood = Math.round((after.flood - before.flood) / seconds());
    console.error(`Under load: ${hz} Hz published, ${flood} replays a second, ${await inTime('the search', busy)}.`);
    console.error(`Presses of each kind: ${times[0]!.oursMs.length}.`);
    return times.map(({ gesture, ...samples }) => ({
      work: `Press to the wire by ${gesture}: ${LOAD.peers.toLocaleString('en-US')} peers at ${hz} Hz, flood, search, verify`,
      baseline: 'an idle console beside it',
      target: `p99 within 3×${failure}`,
      ...samples,
      met: (mine, baseline) => failure === '' && mine.p99 <= 3 * baseline.p99,
    }));
  });
}
