import { generateKeyPairSync } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { publicKeyText } from '../../mesh/signing.ts';
import { newSigner, tempDir } from '../../mesh/test-support.ts';
import { openKeyStore } from '../keys/open-key-store.ts';
import { Credentials } from './credentials.ts';
import { Operators } from './operators.ts';
import { SignIn } from './sign-in.ts';

const [first, second] = [newSigner(), newSigner()];
const LOCKED_PEM = first.privateKey.export({ type: 'pkcs8', format: 'pem', cipher: 'aes-256-cbc', passphrase: 'open' });
let dir, records, history, operators, signIn;
const openOperators = () => new Operators(join(dir, 'operators.json'), history, signIn);

beforeEach(() => {
  dir = tempDir();
  records = [];
  history = { recordDurably: async (record) => void records.push(record) };
  signIn = new SignIn(dir, 'day-shift', () => history);
  operators = openOperators();
});

async function load(resumeScheme, env = {}) {
  const keys = openKeyStore(dir, { ALLSTOP_KEY_STORE: 'file' });
  const credentials = new Credentials({
    keys,
    env,
    operators,
    history,
    signIn,
    settings: { resumeScheme, resumeKeys: [] },
  });
  await credentials.reload();
  return credentials;
}

test('an operator is believed from enrolment until revocation', async () => {
  const credentials = await load('signed-assertion');
  const standing = () => [
    credentials.operatorOf(first.publicKey),
    credentials.authority().keys.map(publicKeyText).includes(first.publicKey),
  ];
  expect(standing()).toEqual([null, false]);
  await operators.enrol('night-shift', first.publicKey);
  expect(standing()).toEqual(['night-shift', true]);
  await operators.revoke('night-shift');
  expect(standing()).toEqual([null, false]);
  expect(records.map(({ summary }) => summary)).toEqual(['Enrolled night-shift', 'Revoked night-shift']);
});

test.each([(key) => ` ${key}\n`, (key) => key.slice(0, -1), (key) => `export STRANDS_MESH_RESUME_PUBLIC_KEY="${key}"`])(
  'a key is taken as people paste it, form %#',
  async (paste) => {
    await operators.enrol('night-shift', paste(first.publicKey));
    expect(openOperators().current).toMatchObject([{ publicKey: first.publicKey }]);
  },
);

test('one name has one key, and one key one name', async () => {
  await operators.enrol('night-shift', first.publicKey);
  await expect(operators.enrol('night-shift ', second.publicKey)).rejects.toThrow('with that name');
  await expect(operators.enrol('other', first.publicKey)).rejects.toThrow('with that key');
  await expect(operators.enrol(' ', second.publicKey)).rejects.toThrow('needs a name');
  await expect(operators.enrol('other', 'ssh-ed25519 AAAA')).rejects.toThrow('not a public key');
});

test('an enrolment at the same moment does not undo a revocation', async () => {
  await operators.enrol('night-shift', first.publicKey);
  await Promise.all([operators.revoke('night-shift'), operators.enrol('weekend', second.publicKey)]);
  expect(openOperators().current.map(({ name }) => name)).toEqual(['weekend']);
});

test('nor does one made by a command beside the console', async () => {
  await operators.enrol('night-shift', first.publicKey);
  await Promise.all([operators.revoke('night-shift'), openOperators().enrol('weekend', second.publicKey)]);
  expect(openOperators().current.map(({ name }) => name)).toEqual(['weekend']);
});

test('a damaged list believes nobody and is not written over', async () => {
  writeFileSync(join(dir, 'operators.json'), '[{');
  await expect(operators.enrol('night-shift', first.publicKey)).rejects.toThrow('cannot be read');
  expect([operators.current, readFileSync(join(dir, 'operators.json'), 'utf8')]).toEqual([[], '[{']);
});

test('with no code there is no resume by another scheme, and a code reaches neither history nor screen', async () => {
  const credentials = await load('override-code');
  expect(credentials.forResume()).toContain('No override code');
  await credentials.setOverrideCode('example-code');
  expect((await load('override-code')).forResume()).toMatchObject({ code: 'example-code' });
  expect(JSON.stringify([records, credentials.view()])).not.toContain('example-code');
  expect((await load('override-code', { STRANDS_MESH_OVERRIDE_CODE: ' set ' })).forResume()).toMatchObject({
    code: 'set',
  });
});

test("the fleet's key file is imported with its passphrase, and anything else is explained", async () => {
  const credentials = await load('signed-assertion');
  const other = generateKeyPairSync('x25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  await expect(credentials.importResumeKey(LOCKED_PEM, 'wrong')).rejects.toThrow('passphrase');
  await expect(credentials.importResumeKey(first.publicKey, '')).rejects.toThrow('not a private key');
  await expect(credentials.importResumeKey(other, '')).rejects.toThrow('not an Ed25519');
  await credentials.importResumeKey(LOCKED_PEM.replaceAll('\n', '\r\n'), 'open');
  expect((await load('signed-assertion')).view()).toMatchObject({
    resumePublicKey: first.publicKey,
    operatorPublicKey: credentials.signer.publicKey,
  });
});

test('a key file that does not open blocks a resume by name, and stops are still signed', async () => {
  const env = { STRANDS_MESH_RESUME_SIGNING_KEY_FILE: join(dir, 'resume.pem') };
  writeFileSync(env.STRANDS_MESH_RESUME_SIGNING_KEY_FILE, LOCKED_PEM);
  const blocked = await load('signed-assertion', env);
  expect(blocked.forResume()).toContain('STRANDS_MESH_RESUME_SIGNING_KEY_FILE');
  expect(blocked.signer).not.toBeNull();
  const opened = await load('signed-assertion', { ...env, ALLSTOP_RESUME_KEY_PASSPHRASE: 'open' });
  expect(opened.forResume()).toMatchObject({ fingerprint: first.publicKey });
});
