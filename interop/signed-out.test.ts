/** A console with nobody signed in, against unmodified peers that resume by the override code. */
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { resumeEnvelope } from '../src/mesh/envelopes.ts';
import { RESUME_KEY } from '../src/mesh/keys.ts';
import { TestConsole } from '../test-support/console.ts';
import { listen } from '../test-support/listener.ts';
import { confirmedStop } from '../test-support/simulated-fleet.ts';
import { RealFleet } from './fleet.ts';

const CODE = 'example-override-code';
const DAY = { name: 'day-shift', passphrase: 'the day passphrase' };

async function setUp() {
  const fleet = await RealFleet.create({ version: '0.5.2', env: { STRANDS_MESH_OVERRIDE_CODE: CODE } });
  const env = { ...fleet.variables(), ALLSTOP_RESUME_SCHEME: 'override-code' };
  const consoles: TestConsole[] = [];
  onTestFinished(async () => {
    await Promise.all(consoles.map((opened) => opened.close()));
    await fleet.close();
  });
  await fleet.addAll({ 'arm-1': 'arm', 'arm-2': 'arm' });
  const open = async (name: string) => {
    const opened = new TestConsole(join(fleet.folder, name), env);
    consoles.push(opened);
    await expect.poll(() => opened.summary.peers.live).toBe(fleet.peers.size);
    await opened.do('setOverrideCode', { code: CODE });
    return opened;
  };
  return { env, open, locked: async () => (await fleet.states()).map((state) => state.locked) };
}

test('with the code locked away, a bad resume is not believed and a good one is not undone', async () => {
  const { env, open, locked } = await setUp();
  const day = await open('day');
  await day.do('addOperator', DAY);
  await day.do('signOut');
  const wire = listen(env);
  const resumeWith = (code: string) => {
    const issuer = { id: 'other-tool', wireId: wire.link.wireId, signer: null };
    const stops = day.summary.stop!.held.map(({ id }) => id);
    wire.link.put(RESUME_KEY, resumeEnvelope(issuer, { code }, stops, 1).text);
  };
  await confirmedStop(day);
  resumeWith('a guess');
  await expect.poll(() => day.alarms.map(({ cause }) => cause).join()).toContain('no locked peer accepted it');
  await expect.poll(() => day.outcome).toBe('confirmed');
  expect(await locked()).toEqual([true, true]);

  resumeWith(CODE);
  await expect.poll(() => day.summary.stop?.headline).toContain('until an operator signs in');
  await day.do('signIn', DAY);
  await expect.poll(() => day.summary.stop).toBeNull();
  expect(await locked()).toEqual([false, false]);

  const night = await open('night');
  await day.do('enrolOperator', { name: 'night-shift', publicKey: (await night.do('settings')).operatorPublicKey! });
  await day.do('signOut');
  await confirmedStop(day);
  await night.do('resume', { reason: 'clear' });
  await expect.poll(() => [day.summary.stop, day.summary.resume?.outcome]).toEqual([null, 'confirmed']);
  expect(await locked()).toEqual([false, false]);
}, 180_000);
