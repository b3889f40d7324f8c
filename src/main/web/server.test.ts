import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { get, type IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { MAX_REQUEST_BYTES } from '../../shared/transport.ts';
import { serveBrowser, type BrowserHost } from './server.ts';

const listeners = new Set<(update: never) => void>();
const dispatched: unknown[] = [];
const service = {
  async dispatch(name: string, input: unknown) {
    dispatched.push([name, input]);
    return { ok: true as const, value: name };
  },
  subscribe(listener: (update: never) => void) {
    listeners.add(listener);
    listener({ full: true } as never);
    return () => void listeners.delete(listener);
  },
  async close() {},
};

let folder: string;
let host: BrowserHost;
let address: URL;

beforeEach(async () => {
  dispatched.length = 0;
  folder = mkdtempSync(join(tmpdir(), 'allstop-web-'));
  mkdirSync(join(folder, 'page'));
  writeFileSync(join(folder, 'page', 'index.html'), '<p>console</p>');
  writeFileSync(join(folder, 'private.txt'), 'not for the page');
  host = await serveBrowser(service, join(folder, 'page'));
  address = new URL(host.url);
});

afterEach(async () => {
  await host.close();
  await expect.poll(() => listeners.size).toBe(0);
  rmSync(folder, { recursive: true });
});

async function request(path: string, headers = {}): Promise<IncomingMessage> {
  const [response] = await once(get({ host: '127.0.0.1', port: address.port, path, headers }), 'response');
  return response.resume();
}

async function connect(changes: { token?: string; origin?: string; headers?: Record<string, string> } = {}) {
  const { token, ...options } = { token: address.hash.replace('#token=', ''), origin: address.origin, ...changes };
  const socket = new WebSocket(`ws://${address.host}/socket`, token ? ['allstop', token] : [], options);
  await once(socket, 'open');
  return socket;
}

async function ask(socket: WebSocket, message: object) {
  socket.send(JSON.stringify(message));
  return JSON.parse(String((await once(socket, 'message'))[0]));
}

test('serves the page under a strict policy, and no file outside it', async () => {
  expect((await request('/')).headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  for (const path of ['/../private.txt', '/%2e%2e/private.txt', '//', '/%']) {
    expect((await request(path)).statusCode).toBe(404);
  }
});

test('refuses a page request with a foreign Host or Origin', async () => {
  for (const headers of [{ Host: 'other.test' }, { Host: '127.0.0.1.other.test' }, { Origin: 'http://other.test' }]) {
    expect((await request('/', headers)).statusCode).toBe(403);
  }
});

test.each([
  ['no token', { token: '' }, 401],
  ['a wrong token', { token: 'guess' }, 401],
  ['no Origin', { origin: undefined }, 403],
  ['a foreign Origin', { origin: 'http://other.test' }, 403],
  ['the Origin of another local port', { origin: 'http://127.0.0.1:1' }, 403],
  ['a foreign Host that matches its Origin', { origin: 'http://other.test', headers: { Host: 'other.test' } }, 403],
])('refuses a socket with %s', async (_name, changes, status) => {
  await expect(connect(changes)).rejects.toThrow(String(status));
});

test('works through a tunnel whose near end has another port', async () => {
  const socket = await connect({ origin: 'http://localhost:9000', headers: { Host: 'localhost:9000' } });
  expect(await ask(socket, { type: 'action', id: 4, name: 'stop' })).toEqual({
    type: 'reply',
    id: 4,
    reply: { ok: true, value: 'stop' },
  });
  expect(dispatched).toEqual([['stop', undefined]]);
});

test('the address given to a browser leads to the token once', async () => {
  const { pathname } = new URL(host.singleUseUrl);
  expect((await request(pathname)).headers.location).toBe(`/${address.hash}`);
  expect((await request(pathname)).statusCode).toBe(404);
});

test('subscribing again replaces the subscription', async () => {
  const socket = await connect();
  await ask(socket, { type: 'subscribe' });
  expect(await ask(socket, { type: 'subscribe' })).toEqual({ type: 'update', update: { full: true } });
  expect(listeners.size).toBe(1);
});

test('closes a socket that sends anything but a request, and dispatches nothing', async () => {
  const closingCode = async (text: string) => {
    const socket = await connect();
    socket.send(text);
    return (await once(socket, 'close'))[0];
  };
  await fc.assert(
    fc.asyncProperty(fc.oneof(fc.string(), fc.json()), async (text) => void expect(await closingCode(text)).toBe(1008)),
    { seed: 1, numRuns: 30 },
  );
  const input = 'x'.repeat(MAX_REQUEST_BYTES);
  expect(await closingCode(JSON.stringify({ type: 'action', id: 1, name: 'resume', input }))).toBe(1009);
  expect(dispatched).toEqual([]);
});

test('drops a page that has stopped reading, and goes on serving', async () => {
  const slow = await connect();
  await ask(slow, { type: 'subscribe' });
  slow.pause();
  const update = { filler: 'x'.repeat(1024 * 1024) } as never;
  for (let count = 0; count < 64; count++) for (const listener of listeners) listener(update);
  await expect.poll(() => listeners.size).toBe(0);
  slow.terminate();
  expect(await ask(await connect(), { type: 'action', id: 1, name: 'stop' })).toMatchObject({ reply: { ok: true } });
});

test('a port in use is refused with the remedy', async () => {
  await expect(serveBrowser(service, folder, Number(address.port))).rejects.toThrow(/Choose another with --port/);
});
