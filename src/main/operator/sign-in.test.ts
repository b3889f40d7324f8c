import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { newSigner, tempDir } from '../../mesh/test-support.ts';
import { openKeyStore } from '../keys/open-key-store.ts';
import { newSealingPair, openSealed, sealFor } from '../keys/passphrase-box.ts';
import { Credentials } from './credentials.ts';
import { addOperator, changePassphrase, removeOperator, setPolicy } from './crew-changes.ts';
import { GuessLimit } from './guess-limit.ts';
import { Operators } from './operators.ts';
import { SignIn } from './sign-in.ts';
import { toPem } from './stored-keys.ts';

const [DAY, NIGHT] = ['the day passphrase', 'the night passphrase'];
afterEach(() => void vi.useRealTimers());

async function open(dir = tempDir(), resumeScheme = 'override-code', env = {}) {
  const records = [];
  const history = { record: (record) => void records.push(record), recordDurably: async (r) => void records.push(r) };
  const signIn = new SignIn(dir, 'account', () => history);
  const keys = openKeyStore(dir, { ALLSTOP_KEY_STORE: 'file' });
  const desk = { signIn, keys, history, operators: new Operators(join(dir, 'operators.json'), history, signIn) };
  const credentials = new Credentials({ ...desk, env, settings: { resumeScheme, resumeKeys: [] } });
  await credentials.reload();
  return { ...desk, dir, credentials, records };
}

test('the first operator takes the secrets out of the key store, and the last one gives them back', async () => {
  const desk = await open();
  const imported = newSigner();
  await desk.credentials.setOverrideCode('example-code');
  await desk.credentials.importResumeKey(toPem(imported.privateKey), '');
  const before = await desk.keys.all();
  expect(await addOperator(desk, 'day-shift', DAY)).toBe(desk.credentials.signer.publicKey);

  const later = await open(desk.dir);
  const files = readdirSync(desk.dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8')).join();
  expect(stored + JSON.stringify(desk.records)).not.toMatch(/example-code|PRIVATE KEY|day passphrase/);
  expect([later.signIn.operator, later.credentials.signer]).toEqual(['unattributed', null]);
  expect(later.credentials.forResume()).toBe('Sign in to resume.');
  await expect(later.credentials.setOverrideCode('other')).rejects.toThrow('Sign in');
  await expect(later.operators.enrol('other', newSigner().publicKey)).rejects.toThrow('Sign in');
  await expect(addOperator(later, 'other', NIGHT)).rejects.toThrow('Sign in');
  await expect(removeOperator(later, 'day-shift')).rejects.toThrow('Sign in');
  expect((await open(desk.dir, 'signed-assertion')).credentials.authority().keys).toHaveLength(2);
  const withVariable = await open(desk.dir, 'override-code', { STRANDS_MESH_OVERRIDE_CODE: 'set' });
  expect([withVariable.credentials.forResume(), withVariable.credentials.codeIsLocked]).toEqual([
    'Sign in to resume.',
    false,
  ]);

  await later.signIn.signIn('Day-Shift', DAY);
  expect(later.credentials.forResume()).toMatchObject({ code: 'example-code' });
  await removeOperator(later, 'day-shift');
  expect([await later.keys.all(), later.signIn.require('resume')]).toEqual([before, 'account']);
});

test('operators share a changed code, and one cannot undo the two-operator rule alone', async () => {
  const day = await open();
  await addOperator(day, 'day-shift', DAY);
  await expect(setPolicy(day, { twoOperators: true })).rejects.toThrow('second operator');
  await addOperator(day, 'night-shift', NIGHT);
  await day.credentials.setOverrideCode('newer-code');
  await setPolicy(day, { twoOperators: true });
  const night = await open(day.dir);
  await night.signIn.signIn('night-shift', NIGHT);
  expect(night.credentials.forResume()).toMatchObject({ code: 'newer-code' });

  await expect(setPolicy(day, { twoOperators: false })).rejects.toThrow('countersign');
  await expect(addOperator(day, 'day-again', DAY)).rejects.toThrow('countersign');
  await expect(day.operators.enrol('day-again', newSigner().publicKey)).rejects.toThrow('countersign');
  await expect(removeOperator(day, 'night-shift')).rejects.toThrow('needs two');
  await expect(day.signIn.countersign('DAY-SHIFT', DAY)).rejects.toThrow('somebody else');
  await day.signIn.countersign('night-shift', NIGHT);
  await day.operators.enrol('remote', newSigner().publicKey);
  await expect(setPolicy(day, { twoOperators: false })).rejects.toThrow('countersign');
  await day.signIn.countersign('night-shift', NIGHT);
  await setPolicy(day, { twoOperators: false });
  await removeOperator(day, 'night-shift');
  expect(() => night.signIn.require('resume')).toThrow('Sign in to resume.');
});

test('a changed passphrase replaces the old, idleness signs out, and a damaged file opens no gate', async () => {
  const desk = await open();
  await addOperator(desk, 'day-shift', DAY);
  await changePassphrase(desk, DAY, 'a newer passphrase é');
  await expect(desk.signIn.signIn('day-shift', DAY)).rejects.toThrow('not the passphrase');
  await desk.signIn.signIn('day-shift', 'a newer passphrase é'.normalize('NFD'));
  vi.useFakeTimers({ toFake: ['Date'] });
  vi.setSystemTime(Date.now() + 10 * 60_000);
  desk.signIn.require('look', { counts: false });
  vi.setSystemTime(Date.now() + 6 * 60_000);
  expect([desk.signIn.operator, desk.credentials.signer]).toEqual(['unattributed', null]);
  expect(() => desk.signIn.require('resume')).toThrow('Sign in');
  expect(desk.records.at(-1).summary).toBe('day-shift was signed out: idle for 15 min');
  writeFileSync(join(desk.dir, 'named-operators.json'), '{');
  const damaged = await open(desk.dir);
  expect(() => damaged.signIn.require('resume')).toThrow('Nobody can sign in');
  await expect(addOperator(damaged, 'other', DAY)).rejects.toThrow('Nobody can sign in');
});

test('guesses made all at once gain nothing, and the wait doubles', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const path = join(tempDir(), 'guesses.json');
  const guess = (key = 'a') => new GuessLimit(path).spend(key);
  const results = await Promise.allSettled(Array.from({ length: 8 }, () => guess()));
  expect(results.filter(({ status }) => status === 'fulfilled')).toHaveLength(3);
  await guess('b');
  vi.setSystemTime(Date.now() + 5000);
  await guess();
  await expect(guess()).rejects.toThrow('in 10 s');
  await new GuessLimit(path).forgive('a');
  await guess();
});

test('a sealed secret opens for its reader alone, and not once a byte has changed', async () => {
  const [reader, other] = [newSealingPair(), newSealingPair()];
  const property = fc.property(fc.string({ unit: 'grapheme' }), fc.nat(), (text, place) => {
    const sealed = sealFor(text, reader.publicKey);
    const bytes = Buffer.from(sealed.data, 'base64');
    bytes[place % bytes.length] ^= 1;
    expect(openSealed(sealed, reader.privateKey)).toBe(text);
    expect(openSealed(sealed, other.privateKey)).toBeNull();
    expect(openSealed({ ...sealed, data: bytes.toString('base64') }, reader.privateKey)).toBeNull();
  });
  await fc.assert(property, { seed: 8, numRuns: 50 });
});
