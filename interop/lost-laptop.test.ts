/** The last steps of the runbook in docs/backups.md, against unmodified peers. */
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratch } from '../src/agent/test-support.ts';
import type { LossReport } from '../src/shared/backup.ts';
import { allstop } from '../test-support/console.ts';
import { RealFleet, type FleetOptions } from './fleet.ts';

const passphrase = 'seven pallets in the cafe';

async function fleetOf(options: FleetOptions) {
  const fleet = await RealFleet.create(options);
  onTestFinished(() => fleet.close());
  return fleet;
}

/** Returns a way to run commands on the new machine. */
async function restoreAndDeclare(lost: string, env: Record<string, string>) {
  const dataDir = join(scratch(), 'new');
  const { path } = JSON.parse((await allstop(lost, env, ['backup', 'set-up', scratch(), '--json'], passphrase)).stdout);
  const run = (words: string[], input = '', using = env) => allstop(dataDir, using, words, input);
  expect((await run(['backup', 'restore', path], passphrase)).code).toBe(0);
  expect((await run(['lost', 'declare', '--reason', 'left on a train'])).code).toBe(0);
  return run;
}

const statesIn = (json: string, what: string) =>
  Object.fromEntries(
    (JSON.parse(json) as LossReport).items.flatMap((item) => (item.what === what ? [[item.subject, item.state]] : [])),
  );

test('a peer left on the old override code stays outstanding', { timeout: 300_000 }, async () => {
  const fleet = await fleetOf({ version: '0.5.2', env: { STRANDS_MESH_OVERRIDE_CODE: 'the-new-override-code' } });
  const env = { ...fleet.variables(), ALLSTOP_RESUME_SCHEME: 'override-code' };
  await fleet.add('arm-1');
  await fleet.add('arm-2', 'arm', { env: { STRANDS_MESH_OVERRIDE_CODE: 'the-old-override-code' } });
  const lost = scratch();
  await allstop(lost, env, ['key', 'set-code'], 'the-old-override-code');
  const run = await restoreAndDeclare(lost, env);
  const resumes = async () => statesIn((await run(['lost', 'status', '--json'])).stdout, 'resume');
  expect(await resumes()).toMatchObject({ 'this console': 'outstanding' });
  await run(['key', 'set-code'], 'the-new-override-code');
  await run(['stop', '--wait', '30']);
  await run(['resume', '--reason', 'proving the new code', '--yes']);
  expect(await resumes()).toEqual({ 'this console': 'done', 'arm-1': 'done', 'arm-2': 'outstanding' });
});

test('nothing is outstanding once the authority and the resume key are new', { timeout: 300_000 }, async () => {
  const before = await fleetOf({ tls: true });
  await before.add('arm-1');
  const run = await restoreAndDeclare(scratch(), before.variables());
  const { publicKey } = JSON.parse((await run(['lost', 'replace-key', '--yes', '--json'])).stdout);
  expect(statesIn((await run(['lost', 'status', '--json'])).stdout, 'certificate')).toEqual({
    'this console': 'outstanding',
    'arm-1': 'outstanding',
  });

  const after = await fleetOf({ tls: true, env: { STRANDS_MESH_RESUME_PUBLIC_KEY: publicKey } });
  await after.add('arm-1');
  const {
    STRANDS_MESH_TLS_CA: ca,
    STRANDS_MESH_TLS_CERT: cert,
    STRANDS_MESH_TLS_KEY: key,
    ...rest
  } = after.variables();
  const onProfile = (...words: string[]) => run(words, '', {});
  const hub = `127.0.0.1:${rest.STRANDS_MESH_PORT}`;
  await onProfile(
    'connect',
    hub,
    '--namespace',
    rest.STRANDS_MESH_NAMESPACE!,
    '--ca',
    ca!,
    '--cert',
    cert!,
    '--key',
    key!,
  );
  await onProfile('stop', '--wait', '30');
  await onProfile('resume', '--reason', 'proving the new key', '--yes');
  expect(await onProfile('lost', 'status')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('5 of 5 checks done'),
  });
});
