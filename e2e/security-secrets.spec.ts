/** A session with known secrets, and then a search for them in all that it left and all that the screen was sent. */
import { createHash, createPrivateKey, createPublicKey } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { ResumeAuthority } from '../src/mesh/resume-proof.ts';
import { EXPORT_FORMATS } from '../src/shared/history.ts';
import { printedBy } from '../test-support/built-command.ts';
import { actionsOn } from '../test-support/page-actions.ts';
import { LOOPBACK_MESH, scriptedPeer } from '../test-support/scripted-peer.ts';
import { secretsIn, secretsUnder } from '../test-support/secret-search.ts';
import { expect, test, type RunningConsole } from './support/fixture.ts';
import { button, consoleStatus, openScreen, stopBanner, stopFleet } from './support/screens.ts';

const bytesFor = (name: string) => createHash('sha256').update(name).digest();
const textFor = (name: string) => bytesFor(name).toString('base64url').slice(0, 24);

const ED25519_PKCS8 = Buffer.from('302e020100300506032b657004220420', 'hex');
const der = Buffer.concat([ED25519_PKCS8, bytesFor('resume key')]);
const resumeKey = createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });

const SECRETS = {
  code: textFor('override code'),
  resumeKey: bytesFor('resume key'),
  resumeKeyAsPem: der.toString('base64'),
  keyFilePassphrase: textFor('key file passphrase'),
  operatorPassphrase: textFor('operator passphrase'),
  mistypedPassphrase: textFor('mistyped passphrase'),
  recoveryPassphrase: textFor('recovery passphrase'),
  webhookSecret: bytesFor('webhook secret'),
  webhookPath: textFor('webhook path'),
  auditKey: textFor('audit key'),
};

/** Keeps every message and every reply that the main process sends to a page from now on. */
async function tapIpc({ app, page }: RunningConsole): Promise<() => Promise<Buffer>> {
  await app!.evaluate(({ ipcMain, webContents }) => {
    const sent: Buffer[] = (globalThis.sentToPages = []);
    const keep = (value) => (sent.push(process.getBuiltinModule('v8').serialize(value)), value);
    for (const [channel, handler] of ipcMain._invokeHandlers)
      ipcMain._invokeHandlers.set(channel, async (...all) => keep(await handler(...all)));
    for (const contents of webContents.getAllWebContents()) {
      const send = contents.send.bind(contents);
      contents.send = (...all) => send(...keep(all));
    }
  });
  await page.reload();
  const read = () => app!.evaluate(() => Buffer.concat(globalThis.sentToPages).toString('base64'));
  return async () => Buffer.from(await read(), 'base64');
}

test('the search finds a planted secret in each of its forms', { tag: '@electron' }, ({ dataDir }) => {
  const after = (length: number) => Buffer.from(`${'x'.repeat(length)}${SECRETS.code}yz`);
  const planted = [
    ...[0, 1, 2].flatMap((length) => [after(length).toString('base64'), after(length).toString('base64url')]),
    ...[after(1), after(1).toString('hex'), Buffer.from(SECRETS.code, 'utf16le'), gzipSync(after(99))],
    gzipSync(JSON.stringify({ base64: gzipSync(after(99)).toString('base64') })),
  ];
  mkdirSync(join(dataDir, 'deep'));
  for (const [index, content] of planted.entries()) writeFileSync(join(dataDir, 'deep', `${index}`), content);
  writeFileSync(join(dataDir, 'clean'), textFor('something else'));
  expect(Object.values(secretsUnder(dataDir, SECRETS))).toEqual(planted.map(() => ['code']));
});

test(
  'a session leaves its secrets in the key store and nowhere else',
  { tag: '@electron' },
  async ({ launch, dataDir: root }) => {
    test.slow();
    const [dataDir, outputs] = [join(root, 'data'), join(root, 'outputs')];
    mkdirSync(join(outputs, 'backups'), { recursive: true });
    let authority: ResumeAuthority = { scheme: 'override-code', code: SECRETS.code };
    const peer = await scriptedPeer({
      id: 'arm-1',
      authority: () => authority,
      perform: () => ({ result: { ok: true, status: 'idle' } }),
    });
    const hooked: string[] = [];
    const receiver = createServer(({ url }, response) => void (hooked.push(url!), response.end()));
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
    const env = { ...LOOPBACK_MESH, ZENOH_CONNECT: peer.endpoint };
    const sentToScreen: Buffer[] = [];

    async function shift(work: (running: RunningConsole & ReturnType<typeof actionsOn>) => Promise<void>) {
      const running = await launch({ dataDir, env });
      const tapped = await tapIpc(running);
      await work({ ...running, ...actionsOn(running.page) });
      // Each screen asks its own questions.
      for (const screen of await running.page.getByRole('navigation').getByRole('button').all()) await screen.click();
      await actionsOn(running.page).act('settings');
      sentToScreen.push(await tapped());
      await running.close();
    }

    async function stopAndResume(running: RunningConsole) {
      await expect(consoleStatus(running.page)).toContainText('1 live');
      await stopFleet(running.page);
      expect(peer.mesh.lockout).not.toBeNull();
      await actionsOn(running.page).act('resume', { reason: 'The cell is clear' });
      await expect.poll(() => peer.mesh.lockout).toBeNull();
      await expect(stopBanner(running.page).getByText('Stop confirmed')).toBeHidden();
    }

    try {
      await shift(async (running) => {
        const { page, act, attempt } = running;
        await act('connectFleet', { resumeScheme: 'override-code' });
        await openScreen(page, 'Settings');
        await page.getByLabel('Override code', { exact: true }).fill(SECRETS.code);
        await button(page, 'Store the code').click();
        await expect.poll(() => act('settings')).toMatchObject({ overrideCode: 'stored' });
        await stopAndResume(running);

        const locking = { cipher: 'aes-256-cbc', passphrase: SECRETS.keyFilePassphrase };
        const pem = resumeKey.export({ type: 'pkcs8', format: 'pem', ...locking });
        expect(await attempt('importResumeKey', { pem, passphrase: SECRETS.mistypedPassphrase })).toMatchObject({
          ok: false,
        });
        await act('importResumeKey', { pem, passphrase: SECRETS.keyFilePassphrase });
        await act('setFleetAuditKey', { key: SECRETS.auditKey });
        const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/${SECRETS.webhookPath}`;
        await act('setWebhook', { url, secret: SECRETS.webhookSecret.toString('base64') });
        await act('testWebhook');
        expect(hooked).toContain(`/${SECRETS.webhookPath}`);
        await act('connectFleet', { resumeScheme: 'signed-assertion' });
      });

      // The tests use the file key store. It holds its secrets unencrypted, in files that only this account can read.
      const keyFile = (name: string) => readFileSync(join(dataDir, 'keys', name), 'utf8');
      const chainKey = readdirSync(join(dataDir, 'keys')).find((name) => name.startsWith('history-key-'))!;
      const secrets = {
        ...SECRETS,
        operatorKey: keyFile('operator-key.secret').split('\n')[1],
        historySigningKey: keyFile('history-signing-key.secret').split('\n')[1],
        chainKey: keyFile(chainKey),
      };
      const alwaysStored = {
        'data/keys/webhook.secret': ['webhookSecret', 'webhookPath'],
        'data/keys/fleet-audit-key.secret': ['auditKey'],
        'data/keys/history-signing-key.secret': ['historySigningKey'],
        [`data/keys/${chainKey}`]: ['chainKey'],
      };
      expect(secretsUnder(root, secrets)).toEqual({
        ...alwaysStored,
        'data/keys/override-code.secret': ['code'],
        'data/keys/resume-key.secret': ['resumeKey', 'resumeKeyAsPem'],
        'data/keys/operator-key.secret': ['operatorKey'],
      });

      authority = { scheme: 'signed-assertion', keys: [createPublicKey(resumeKey)] };
      await shift(async (running) => {
        const { app, act, attempt } = running;
        const operator = { name: 'day-shift', passphrase: SECRETS.operatorPassphrase };
        await act('addOperator', operator);
        await act('signOut');
        expect(await attempt('signIn', { ...operator, passphrase: SECRETS.mistypedPassphrase })).toMatchObject({
          ok: false,
        });
        await act('signIn', operator);
        await stopAndResume(running);
        await act('setUpBackups', { folder: join(outputs, 'backups'), passphrase: SECRETS.recoveryPassphrase });
        receiver.close().closeAllConnections();
        expect(await attempt('testWebhook')).toMatchObject({ ok: false });
        await app!.evaluate(() => process.emit('uncaughtException', new Error('A fault for the log')));
        const { text } = await act('supportBundle');
        expect(text).toContain('A fault for the log');
        writeFileSync(join(outputs, 'from-settings.json'), text);
      });

      const commands = [
        ...EXPORT_FORMATS.map((format) => ['audit', 'export', '--format', format, '--out', join(outputs, format)]),
        ['roster', 'export', '--out', join(outputs, 'roster.csv')],
        ['support-bundle', '--out', join(outputs, 'support.json')],
        ['doctor'],
      ];
      for (const [index, words] of commands.entries()) {
        const withCode = { ...env, STRANDS_MESH_OVERRIDE_CODE: SECRETS.code };
        const printed = await printedBy(dataDir, withCode, words, `${SECRETS.operatorPassphrase}\n`);
        writeFileSync(join(outputs, `printed-${index}`), printed);
      }
      expect(readdirSync(outputs)).toEqual(expect.arrayContaining([...EXPORT_FORMATS, 'roster.csv', 'support.json']));

      // A named operator has put the code and the two keys behind a passphrase, and no passphrase is kept anywhere.
      expect(secretsUnder(root, secrets)).toEqual(alwaysStored);
      const traffic = Buffer.concat(sentToScreen);
      expect(secretsIn(traffic, secrets)).toEqual([]);
      // What did go to the screen, in an update and in a reply, and into the exports, is found by the same search.
      const harmless = { update: 'removedPeers', reply: 'A fault for the log', reason: 'The cell is clear' };
      expect(secretsIn(traffic, harmless)).toEqual(Object.keys(harmless));
      expect(Object.keys(secretsUnder(outputs, harmless))).toEqual(expect.arrayContaining([...EXPORT_FORMATS]));
    } finally {
      receiver.close();
      await peer.close();
    }
  },
);
