import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { TestAuthority } from '../../mesh/test-certificates.ts';
import { scratchDir } from '../audit/testing/fixtures.ts';
import { newMessage, post } from './post.ts';
import { checkedTarget, whereOf } from './target.ts';
import { SECRET, TestReceiver, TOKEN } from './test-receiver.ts';

const message = newMessage('webhook.test', 'caf\u00e9 \u{1f916}', {});

async function receiving(answer?: TestReceiver['answer']) {
  const receiver = await TestReceiver.start();
  onTestFinished(() => receiver.close());
  if (answer) receiver.answer = answer;
  return { receiver, target: checkedTarget(receiver.target) };
}

test('the receiver can check the signature, and only the right secret makes it', async () => {
  const { receiver, target } = await receiving();
  expect(await post(target, message)).toBeNull();
  await post(checkedTarget({ ...target, secret: '' }), message);
  expect(receiver.received).toMatchObject([
    { signed: true, id: message.id, path: `/hooks/${TOKEN}`, text: 'caf\u00e9 \u{1f916}' },
    { signed: false },
  ]);
});

function dribble(response: ServerResponse) {
  response.socket!.write('HTTP/1.1 200 OK\r\nx-slow: ');
  const timer = setInterval(() => response.socket?.write('a'), 20);
  response.on('close', () => clearInterval(timer));
}

function* forEver() {
  for (;;) yield Buffer.alloc(1 << 16);
}

test.for<[string, TestReceiver['answer']]>([
  ['hangs', () => undefined],
  ['never finishes its headers', dribble],
])('a receiver that %s is given up on, and let go', async ([, answer]) => {
  const { receiver, target } = await receiving(answer);
  expect(await post(target, message, { timeoutMs: 500 })).toEqual({ why: 'The receiver did not answer within 0.5 s.' });
  await expect.poll(() => receiver.open).toBe(0);
});

test.for<[string, TestReceiver['answer'], object | null]>([
  ['an endless body', (response) => Readable.from(forEver()).pipe(response), null],
  ['huge headers', (response) => response.writeHead(200, { big: 'x'.repeat(1 << 20) }).end(), { why: /OVERFLOW/ }],
  ['a redirect', (response) => response.writeHead(307, { location: '/other' }).end(), { why: /not followed/ }],
  ['a hang-up', (response) => response.destroy(), { why: /ECONNRESET/ }],
  [
    'words of its own',
    (response) => response.writeHead(500, TOKEN).end(TOKEN),
    { why: /^The receiver answered 500.$/ },
  ],
  ['410', (response) => response.writeHead(410).end(), { gone: true }],
  ['Retry-After', (response) => response.writeHead(429, { 'retry-after': '90' }).end(), { retryAfterMs: 90_000 }],
])('%s for an answer costs one request', async ([, answer, expected]) => {
  const { receiver, target } = await receiving(answer);
  const failure = await post(target, message);
  const matchers = Object.entries(expected ?? {}).map(([name, value]) => [
    name,
    value instanceof RegExp ? expect.stringMatching(value) : value,
  ]);
  expect(failure).toEqual(expected && expect.objectContaining(Object.fromEntries(matchers)));
  await expect.poll(() => receiver.open).toBe(0);
  expect(receiver.received).toHaveLength(1);
});

test('nothing is sent to a server whose certificate is not trusted', async () => {
  const issued = new TestAuthority(scratchDir()).issue('receiver');
  const [cert, key] = [issued.STRANDS_MESH_TLS_CERT, issued.STRANDS_MESH_TLS_KEY].map((path) => readFileSync(path));
  const server = createServer({ cert, key }, (_, response) => response.end());
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `https://localhost:${(server.address() as AddressInfo).port}/`;
  expect((await post(checkedTarget({ url, secret: SECRET }), message))?.why).toMatch(/UNABLE_TO_VERIFY/);
});

test('a bad address or secret is refused without being repeated, and a good one is shown without its tokens', () => {
  const good = { url: `https://${TOKEN}:${TOKEN}@${TOKEN}.hooks.example:8443/${TOKEN}?${TOKEN}`, secret: SECRET };
  expect(whereOf(checkedTarget(good))).toBe('https://….hooks.example:8443/…');
  const urls = [TOKEN, `http://hooks.example/${TOKEN}`, `file:///${TOKEN}`, `https://%:${TOKEN}@hooks.example/`];
  for (const bad of [...urls.map((url) => ({ url })), { secret: TOKEN }, { secret: btoa('too short') }])
    expect(() => checkedTarget({ ...good, ...bad })).toThrow(new RegExp(`^(?!.*${TOKEN})`));
});
