/** Whole consoles on real Zenoh. */
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { launchDemo } from '../../demo/launcher.ts';
import { freePort } from '../../demo/network.ts';
import { profileSchema } from '../../shared/profile.ts';
import { historyPaths } from '../audit/paths.ts';
import { note, open, scratchDir, tamper, write } from '../audit/testing/fixtures.ts';
import { Session } from '../session.ts';
import { chooseFleet, saveProfile } from '../settings/fleet-choice.ts';

const env = { ALLSTOP_KEY_STORE: 'file' };
const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 100 });

function openSession(dataDir, fleet = chooseFleet(dataDir, env)) {
  const session = new Session({ dataDir, env, onChange() {} }, fleet);
  onTestFinished(() => session.close());
  return session;
}

async function folderFor(endpoints) {
  const dir = scratchDir();
  await saveProfile(dir, profileSchema.parse({ name: 'Cell', namespace: 'witness', security: 'none', ...endpoints }));
  return dir;
}

const verifyCommand = (dir) =>
  new Promise((resolve) => {
    const args = [join(import.meta.dirname, '../../cli/main.ts'), '--data-dir', dir, 'audit', 'verify'];
    execFile(process.execPath, args, (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }));
  });

const alarmsOf = (session) => session.station.alarms.board.rows.map(({ kind }) => kind);

test(
  'a second console catches a chain that was rewritten by the holder of the keys',
  { timeout: 120_000 },
  async () => {
    const address = `127.0.0.1:${await freePort()}`;
    const [ours, theirs] = [
      await folderFor({ connect: [address] }),
      await folderFor({ connect: [], listen: [address] }),
    ];
    const witness = openSession(theirs);
    const honest = openSession(ours);
    honest.workstation.history.record(note('what happened'));
    await until(async () =>
      expect(await honest.workstation.history.tasks.verify()).toMatchObject({
        verdict: 'intact',
        witnessed: { witness: expect.stringContaining(witness.station.consoleId) },
      }),
    );
    await honest.close();
    await witness.close();

    const anchors = readdirSync(join(ours, 'keys')).filter((name) => name.includes('checkpoint'));
    for (const path of [historyPaths(ours).folder, ...anchors.map((name) => join(ours, 'keys', name))])
      rmSync(path, { recursive: true });
    await write(
      ours,
      Array.from({ length: 50 }, () => note('what suits')),
    );
    expect(await verifyCommand(ours)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('No witness was heard'),
      stderr: expect.stringContaining('not reached'),
    });

    const restarted = openSession(theirs);
    const caught = expect.stringMatching(new RegExp(`^Broken: .* held by ${restarted.station.consoleId}`));
    expect(await verifyCommand(ours)).toMatchObject({ code: 1, stdout: caught });
    const forger = openSession(ours);
    await until(() => expect(forger.station.linkUpAt).not.toBeNull());
    expect(await forger.workstation.history.tasks.verify()).toMatchObject({ headline: caught, verifiedThrough: 0 });
    expect(alarmsOf(forger)).toContain('history-tampered');
  },
);

test.each(['the console itself', 'an earlier command'])(
  'a cut history raises its alarm when %s finds it before there is a fleet',
  { timeout: 60_000 },
  async (finder) => {
    const dataDir = scratchDir();
    const dir = join(dataDir, 'demo');
    await write(dir, [note('one'), note('two'), note('three')]);
    tamper(dir, 'DELETE FROM records WHERE seq = 3');
    if (finder === 'an earlier command') await write(dir, [note('four')]);
    const session = openSession(dataDir, async (workstation) => {
      await workstation.history.recordDurably(note('the history is open, and the fleet is not'));
      return launchDemo(workstation, { peers: 1 });
    });
    await session.opened;
    expect(alarmsOf(session)).toContain('history-tampered');
  },
);

test('a console closed just after a stop keeps the motion, and its lanes and gaps', { timeout: 60_000 }, async () => {
  const session = openSession(scratchDir(), (workstation) => launchDemo(workstation, { peers: 4 }));
  await session.opened;
  const { station, workstation } = session;
  await until(() => expect(station.view.rows().filter(({ motion }) => motion === 'moving')).not.toEqual([]));
  const { id } = station.view.rows().find(({ motion }) => motion === 'moving');
  await new Promise((resolve) => setTimeout(resolve, 600));
  station.stop();
  await until(() => expect(station.view.stop.outcome).toBe('confirmed'));
  const incident = station.latch.stops[0].id;
  const frozenAt = Date.now();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5200);
  await until(async () =>
    expect(await workstation.history.actions.historyGaps({ from: frozenAt })).toMatchObject([{ cause: 'suspended' }]),
  );
  await until(() => expect(station.view.stop.outcome).toBe('confirmed'));
  await new Promise((resolve) => setTimeout(resolve, 600));
  const closedAt = Date.now();
  await session.close();

  const history = open(workstation.dir);
  const { lanes, attachments, alerts, gaps } = await history.actions.incidentDetail({ incident });
  expect(lanes).toHaveLength(4);
  expect(lanes.find(({ peer }) => peer === id)).toMatchObject({ state: 'stopped', lockedMs: expect.any(Number) });
  expect(alerts.filter(({ kind }) => kind === 'console.paused')).toHaveLength(1);
  expect(gaps.map(({ cause }) => cause)).toEqual(['not-running', 'link-down', 'suspended', 'not-running']);
  const pieces = attachments.map(({ sha256 }) =>
    JSON.parse(gunzipSync(readFileSync(join(historyPaths(workstation.dir).attachments, sha256)))),
  );
  const kept = pieces.flatMap(({ peers }) => peers.filter((peer) => peer.id === id));
  const motions = kept.flatMap(({ changes }) => changes.flatMap(([, fields]) => fields.motion ?? []));
  expect(motions).toContain('moving');
  expect(motions.at(-1)).toBe('still');
  expect(kept[0].motion.times.length).toBeGreaterThan(3);
  expect(pieces.at(-1).to).toBeGreaterThanOrEqual(closedAt);
  expect((await history.tasks.verify()).verdict).toBe('intact');
});
