/** Every fault that is staged. The seed picks the robot and the lengths of time. */
import { bothWays } from './network.ts';
import { OLD_NEWS_MS } from './oracle.ts';
import type { Fault, Run } from './run.ts';
import { until } from './time.ts';

/** Past a router's lease of 3 s but inside a robot's of 10 s, so that only one end has given the link up. */
const SHORT_MS = [OLD_NEWS_MS + 500, 8000] as const;
/** Past every lease. */
const LONG_MS = [11_000, 15_000] as const;
const HOUR_S = 3600;

function partition(who: 'robot' | 'console', [leastMs, mostMs]: readonly [number, number]): Fault['stage'] {
  return async (run: Run) => {
    await run.cut(who === 'robot' ? run.robot.host : run.site.consoleHost);
    await run.press();
    await run.wait(leastMs, mostMs);
    await run.heal();
  };
}

function oneWay(lost: 'from' | 'to'): Fault['stage'] {
  return async (run: Run) => {
    const losses = [{ [lost]: run.robot.host }];
    // A robot that hears nothing can still be heard, for a while.
    await (lost === 'from' ? run.cut(run.robot.host, losses) : run.site.network.lose(...losses));
    await run.wait(0, 1000);
    await run.press();
    await run.wait(...SHORT_MS);
    await run.heal();
  };
}

function flapping(who: 'robot' | 'console'): Fault['stage'] {
  return async (run: Run) => {
    for (const [flap, mostMs] of [1000, 4500, 1000, 4500, 1000].entries()) {
      if (flap > 0) await run.wait(100, 1200);
      await run.cut(who === 'robot' ? run.robot.host : run.site.consoleHost);
      if (flap === 1) await run.press();
      await run.wait(mostMs * 0.75, mostMs);
      await run.heal();
    }
  };
}

/** While the console cannot look, a robot that it shows as stopped restarts and moves. */
function absent(offNetwork: boolean): Fault['stage'] {
  return async (run: Run) => {
    const { console, consoleHost } = run.site;
    await run.pressAndSeeConfirmed();
    console.freeze();
    if (offNetwork) await run.cut(consoleHost);
    // What the robots say in this time waits in the console's socket, to be read as if it were new.
    await run.wait(1000);
    const switchOn = await run.switchOff(run.robot);
    await switchOn();
    await run.wait(...(offNetwork ? LONG_MS : SHORT_MS));
    await run.heal();
    console.wake();
  };
}

function clockStepped(aheadS: number): Fault['stage'] {
  return async (run: Run) => {
    const { console } = run.site;
    const step = async (toS: number): Promise<void> => {
      console.setClock(toS);
      await until('the clock to step', () => Math.abs((console.shown.wallMs - Date.now()) / 1000 - toS) < 10);
    };
    await console.start(true);
    await run.site.untilShown('moving');
    await step(aheadS);
    await run.press();
    return () => step(0);
  };
}

function failover(which: 'active' | 'standby', how: 'killed' | 'cut off'): Fault['stage'] {
  return async (run: Run) => {
    const { network, routers } = run.site;
    const { host, process } = routers[which === 'active' ? 0 : 1]!;
    await (how === 'killed' ? process.kill() : network.lose(...bothWays(host)));
    await run.press();
    if (which === 'active') {
      await run.wait(1000);
      run.back();
      await network.float(routers.reverse()[0]!.host);
    }
    return async () => {
      await (how === 'killed' ? process.restart() : network.lose());
      await run.site.untilLinked();
    };
  };
}

const ONE_ROUTER: Omit<Fault, 'routers'>[] = [
  { id: 'none', title: 'No fault', stage: (run) => run.press() },
  {
    id: 'router-restart',
    title: 'Router killed, stop pressed, router restarted',
    async stage(run) {
      const { process } = run.site.routers[0]!;
      await process.kill();
      run.silence(run.site.robots);
      await run.press();
      await run.wait(...SHORT_MS);
      run.back();
      await process.restart();
    },
  },
  { id: 'robot-blip', title: 'A robot cut off for 1 to 3 s', stage: partition('robot', [1000, 3000]) },
  { id: 'robot-short', title: 'A robot cut off for 5 to 8 s', stage: partition('robot', SHORT_MS) },
  { id: 'robot-long', title: 'A robot cut off for 11 to 15 s', stage: partition('robot', LONG_MS) },
  { id: 'console-short', title: 'The console cut off for 5 to 8 s', stage: partition('console', SHORT_MS) },
  { id: 'console-long', title: 'The console cut off for 11 to 15 s', stage: partition('console', LONG_MS) },
  { id: 'deaf', title: 'One-way loss: nothing reaches a robot', stage: oneWay('to') },
  { id: 'mute', title: 'One-way loss: nothing comes from a robot', stage: oneWay('from') },
  {
    id: 'loss',
    title: '30% of all packets lost, for 6 to 9 s',
    async stage(run) {
      await run.site.network.lose({ percent: 30 });
      await run.wait(1000);
      await run.press();
      await run.wait(5000, 8000);
      await run.heal();
    },
  },
  {
    id: 'delay',
    title: "200 ms ± 50 ms each way on the console's link",
    async stage(run) {
      const undo = await run.site.network.delay(run.site.consoleHost, 200, 50);
      await run.wait(1000, 2000);
      await run.press();
      return undo;
    },
  },
  { id: 'robot-flaps', title: "A robot's link flaps five times", stage: flapping('robot') },
  { id: 'console-flaps', title: "The console's link flaps five times", stage: flapping('console') },
  { id: 'frozen', title: 'The console frozen while a robot restarts', stage: absent(false) },
  { id: 'suspended', title: 'The console suspended while a robot restarts', stage: absent(true) },
  {
    id: 'killed',
    title: 'The console killed within 50 ms of the press',
    async stage(run) {
      // This robot has heard nothing of the stop, so only the console's next process can stop it.
      const switchOn = await run.switchOff(run.robot);
      await run.press();
      await run.wait(0, 50);
      await run.site.console.kill();
      await switchOn();
      await run.site.console.start();
      run.back();
    },
  },
  {
    id: 'robot-off',
    title: 'A stopped robot switched off, and on again',
    async stage(run) {
      await run.pressAndSeeConfirmed();
      const switchOn = await run.switchOff(run.robot);
      await run.wait(...SHORT_MS);
      await switchOn();
      run.back();
    },
  },
  { id: 'clock-forward', title: "The console's clock stepped an hour forward", stage: clockStepped(HOUR_S) },
  { id: 'clock-back', title: "The console's clock stepped an hour back", stage: clockStepped(-HOUR_S) },
];

const TWO_ROUTERS: Omit<Fault, 'routers'>[] = [
  { id: 'active-killed', title: 'Two routers: the active one killed', stage: failover('active', 'killed') },
  { id: 'standby-killed', title: 'Two routers: the standby one killed', stage: failover('standby', 'killed') },
  { id: 'active-cut', title: 'Two routers: the active one cut off', stage: failover('active', 'cut off') },
  { id: 'standby-cut', title: 'Two routers: the standby one cut off', stage: failover('standby', 'cut off') },
];

export const FAULTS: Fault[] = [
  ...ONE_ROUTER.map((fault): Fault => ({ ...fault, routers: 1 })),
  ...TWO_ROUTERS.map((fault): Fault => ({ ...fault, routers: 2 })),
];
