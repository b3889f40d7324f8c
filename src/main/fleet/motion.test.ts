import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MotionTracker } from './motion.ts';
import { motionReadings } from './readings.ts';

const RUNS = { seed: 7, numRuns: 300 };
const between = (min, max) => fc.integer({ min: 0, max: 10_000 }).map((step) => min + ((max - min) * step) / 10_000);
const seeds = fc.integer({ min: 1, max: 2 ** 30 });
const rates = fc.constantFrom(5, 10, 50);

function jitter(seed, amplitude) {
  return () => ((seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647 - 0.5) * 2 * amplitude;
}

/** The verdict after each sample of `at(seconds)`, which gives the joints, or the whole body for another topic. */
function watch(at, { seconds = 6, hz = 10, topic = 'state', allowance = 1, claim = (s) => 1.8e9 + s } = {}) {
  const tracker = new MotionTracker(allowance);
  return Array.from({ length: seconds * hz }, (_, index) => {
    const s = index / hz;
    tracker.add(motionReadings(topic, topic === 'state' ? { joints: at(s) } : at(s)), s * 1000, claim(s));
    return { s, verdict: tracker.verdict };
  });
}
const verdicts = (seen, from = 0, to = Infinity) => [
  ...new Set(seen.filter(({ s }) => s >= from && s < to).map(({ verdict }) => verdict)),
];
function expectNeverStill(seen, from = 0) {
  expect(verdicts(seen, from).join()).not.toContain('still');
}

describe('over generated trajectories', () => {
  test('noise alone never reads as moving, and reads as still within a second and a half', async () => {
    await fc.assert(
      fc.property(seeds, between(0, 0.0049), rates, (seed, amplitude, hz) => {
        const noise = jitter(seed, amplitude);
        const seen = watch(() => Array.from({ length: 7 }, (_, joint) => joint / 3 + noise()), { hz });
        expect(verdicts(seen)).not.toContain('moving');
        expect(verdicts(seen, 1.5)).toEqual(['still']);
      }),
      RUNS,
    );
  });

  test('a joint that creeps at 0.025 rad/s or more is never still, even straight after a fast move', async () => {
    await fc.assert(
      fc.property(
        seeds,
        between(0.025, 0.2),
        between(0, 0.001),
        rates,
        between(0, 2),
        (seed, speed, amplitude, hz, fastS) => {
          const noise = jitter(seed, amplitude);
          expectNeverStill(watch((s) => ({ fast: Math.min(s, fastS) + noise(), slow: -speed * s + noise() }), { hz }));
        },
      ),
      RUNS,
    );
  });

  test('a clean creep is never still down to 0.003 rad/s', async () => {
    await fc.assert(
      fc.property(between(0.003, 0.03), (speed) => expectNeverStill(watch((s) => ({ a: speed * s }), { seconds: 12 }))),
      RUNS,
    );
  });

  test('a swing is not still at its turning points', async () => {
    await fc.assert(
      fc.property(between(0.05, 1), between(0.7, 6), between(0, 6.3), (amplitude, periodS, phase) => {
        const seen = watch((s) => ({ a: amplitude * Math.sin((2 * Math.PI * s) / periodS + phase) }), { seconds: 14 });
        expectNeverStill(seen, periodS / 2);
      }),
      RUNS,
    );
  });

  test('a braking joint is not still while it has 0.01 rad to go, and is still soon after it rests', async () => {
    await fc.assert(
      fc.property(seeds, between(0.2, 3), between(0.05, 1.5), rates, (seed, speed, brakingS, hz) => {
        const noise = jitter(seed, 0.001);
        const toGo = (s) =>
          s < 1 ? speed * (1 - s + brakingS / 2) : (speed * Math.max(0, 1 + brakingS - s) ** 2) / (2 * brakingS);
        const seen = watch((s) => ({ a: toGo(s) + noise(), b: noise() }), { hz });
        expectNeverStill(seen.filter(({ s }) => toGo(s) > 0.01));
        expect(verdicts(seen, 1 + brakingS + 2)).toEqual(['still']);
      }),
      RUNS,
    );
  });

  test('no repeating, reordering or loss of samples makes a moving joint still', async () => {
    await fc.assert(
      fc.property(
        fc.array(fc.integer({ min: 0, max: 12 }), { minLength: 4, maxLength: 60 }),
        between(0.03, 1),
        (order, speed) => {
          const tracker = new MotionTracker(1);
          for (const [arrival, index] of order.entries()) {
            tracker.add([{ name: 'a', quantity: 'position', value: (speed * index) / 10 }], arrival * 100, index / 10);
            expect(tracker.verdict).not.toContain('still');
          }
        },
      ),
      RUNS,
    );
  });
});

describe('time', () => {
  test('one sample sent again and again is never rest, and never fresh', () => {
    const tracker = new MotionTracker(1);
    for (let now = 0; now < 3000; now += 100) tracker.add([{ name: 'a', quantity: 'position', value: 1 }], now, 5);
    expect(tracker).toMatchObject({ verdict: 'settling', heardAt: 0 });
  });

  test('two old samples sent in turn do not keep a peer still', () => {
    const seen = watch(() => ({ a: 1 }), { claim: (s) => (s < 2 ? s : 1 + (Math.round(s * 10) % 2) / 10) });
    expect(verdicts(seen, 1, 2)).toEqual(['still']);
    expect(verdicts(seen, 2)).toEqual(['settling']);
  });

  test('a driver whose time never changes is still seen to move', () => {
    expect(
      verdicts(
        watch((s) => ({ x: s }), { topic: 'pose', claim: () => 0 }),
        0.1,
      ),
    ).toEqual(['moving']);
  });

  test("a jump in the peer's clock is not a long quiet", () => {
    expectNeverStill(
      watch((s) => ({ a: s * 0.008 }), { hz: 50, seconds: 1, claim: (s) => (s > 0 ? s + 60 : s) }).slice(0, 7),
    );
  });

  test('a clock that is set back delays rest and no more', () => {
    expect(
      verdicts(
        watch(() => ({ a: 1 }), { claim: (s) => (s < 2 ? s : s - 3600) }),
        2.5,
      ),
    ).toEqual(['still']);
  });
});

describe('joints that cannot be read', () => {
  test.each([Infinity, null, '0.5', [[[[[[1]]]]]]])('one that reads %j leaves the rest only partly still', (value) => {
    expect(
      verdicts(
        watch(() => ({ a: 1, b: value })),
        1,
      ),
    ).toEqual(['partly-still']);
  });

  test.each([{}, { b: Infinity }])('one that was moving and becomes %j is never at rest', (after) => {
    expectNeverStill(watch((s) => ({ a: 1, ...(s < 2 ? { b: s } : after) })));
  });

  test('one that vanishes at rest, or has only just appeared, is not vouched for', () => {
    const seen = watch((s) => ({ a: 1, ...((s < 2 || s >= 4) && { b: 2 }) }));
    expect([verdicts(seen, 1, 2), verdicts(seen, 2, 4.3), verdicts(seen, 4.3)]).toEqual([
      ['still'],
      ['partly-still'],
      ['still'],
    ]);
  });

  test('more joints than are judged leave the rest only partly still', () => {
    expect(
      verdicts(
        watch(() => Array(1500).fill(0), { seconds: 1 }),
        0.5,
      ),
    ).toEqual(['partly-still']);
  });
});

describe("upstream's drivers", () => {
  const tick = (s) => (Math.round(s * 10) % 2) * 0.088;
  // Each is at rest when `moved` is constant.
  const shapes = {
    'LeRobot arm in degrees': [
      'state',
      (moved, s) => ({ 'shoulder_pan.pos': tick(s) + moved * 57, 'elbow_flex.pos': 80 - tick(s) }),
    ],
    'Franka in radians': ['state', (moved) => ({ 'joint1.pos': moved, 'joint6.pos': 3.7, 'gripper.pos': 0.04 })],
    'UR, xArm or Kinova': ['state', (moved) => ({ shoulder_pan_joint: moved, wrist_3_joint: 6.2 })],
    'MuJoCo joint': ['state', (moved) => ({ hip: { position: moved, velocity: 0.001 } })],
    'Yahboom arm, far from where its base started': ['state', (moved) => ({ 'arm1.pos': moved, 'base_x.pos': 12 })],
    'Yahboom base, far from where it started': ['state', (moved) => ({ 'arm1.pos': 0, 'base_x.pos': 12 + moved })],
    'composite of degrees and a 0 to 1 gripper': [
      'state',
      (moved) => ({ 'elbow.pos': 80, hand: moved, parts: { hand: { connected: true, joints: 1 } } }),
    ],
    'pose from a matrix': [
      'pose',
      (moved, s) => ({ t: s, x: 0, y: moved, z: 0, theta: 0, quat: [1, 0, 0, 0], frame: 'map' }),
    ],
    'Microduck pose': ['pose', (moved) => ({ position: [0, 0, 0.2], yaw: moved, source: 'provider' })],
    'Crazyflie pose': ['pose', (moved) => ({ x: 0, y: 0, z: 1 - moved, roll: 0, pitch: 0, yaw: 90 })],
    'Reachy head': ['pose', (moved) => ({ quat: [Math.cos(moved), 0, 0, Math.sin(moved)], frame: 'head' })],
    'UR tool pose': ['pose', (moved) => ({ tcp_pose: [0.3, moved, 0.2, 0, 3.14, 0], frame: 'base' })],
    'ROS odometry': [
      'odom',
      (moved, s) => ({
        header: { seq: s },
        pose: { position: { x: moved }, orientation: { w: 1 }, covariance: [s] },
        twist: { linear: { x: 0 } },
      }),
    ],
  };

  test.each(Object.entries(shapes))('%s: moving at 0.05 a second, still at rest', (_name, [topic, body]) => {
    expectNeverStill(watch((s) => body(s * 0.05, s), { topic }));
    expect(
      verdicts(
        watch((s) => body(0.02, s), { topic }),
        1,
      ),
    ).toEqual(['still']);
  });

  test('a composite whose parts cannot be read has no joints to judge', () => {
    expect(motionReadings('state', { joints: { parts: { arm: { connected: false, joints: 6 } } } })).toEqual([]);
  });

  test('a steady 3 cm/s is motion, though one such reading is noise', () => {
    expectNeverStill(watch(() => ({ vx: 0.03, vy: 0 }), { topic: 'odom' }));
    expect(
      verdicts(
        watch((s) => ({ vx: s === 3 ? 0.03 : 0 }), { topic: 'odom' }),
        1,
      ),
    ).toEqual(['still']);
  });

  test('a heading that wraps is at rest, and a steady heading beside a latitude is not enough', () => {
    const wrapping = (s) => ({ theta: (Math.round(s * 10) % 2 ? 1 : -1) * (Math.PI - 0.001) });
    expect(verdicts(watch(wrapping, { topic: 'pose' }), 1)).toEqual(['still']);
    expect(verdicts(watch((s) => ({ heading: 1, lat: 50 + s * 1e-5 }), { topic: 'pose' }))).not.toContain('still');
  });

  test('the noise allowance widens what counts as rest', () => {
    const noisy = (s) => ({ a: tick(s) / 4 });
    expect(verdicts(watch(noisy), 1)).toEqual(['moving']);
    expect(verdicts(watch(noisy, { allowance: 5 }), 1)).toEqual(['still']);
  });
});
