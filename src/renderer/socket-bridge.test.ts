import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { afterAll, expect, test, vi } from 'vitest';
import { WebSocketServer } from 'ws';
import { openSocketBridge } from './socket-bridge.ts';

vi.stubGlobal('ACTION_NAMES', ['stop', 'resume']);

const received: string[] = [];
let admitting = true;
const server = new WebSocketServer({ host: '127.0.0.1', port: 0, verifyClient: () => admitting });
afterAll(() => server.close());

server.on('connection', (socket) => {
  socket.on('message', (data) => {
    const { type, id, name } = JSON.parse(String(data));
    if (type === 'action') received.push(name);
    if (name === 'stop') socket.send(JSON.stringify({ type: 'reply', id, reply: { ok: true, value: null } }));
    if (type === 'subscribe') {
      for (const full of [false, true]) socket.send(JSON.stringify({ type: 'update', update: { full } }));
    }
  });
});

test('refuses at once while disconnected, queues nothing, and reconnects by itself', async () => {
  if (!server.address()) await once(server, 'listening');
  const bridge = openSocketBridge(`ws://127.0.0.1:${(server.address() as AddressInfo).port}`, () => 'token');
  const updates: boolean[] = [];
  bridge.subscribe(({ full }) => updates.push(full));
  const nothingSent = { ok: false, error: expect.stringMatching(/^Nothing sent/) };

  expect(await bridge.stop()).toEqual(nothingSent);
  await expect.poll(() => updates).toEqual([true]);
  expect(await bridge.resume({ reason: 'x'.repeat(2_000_000) })).toEqual(nothingSent);

  const unanswered = bridge.resume({ reason: 'clear' });
  await expect.poll(() => received).toEqual(['resume']);
  admitting = false;
  for (const client of server.clients) client.terminate();
  expect(await unanswered).toEqual({ ok: false, error: expect.stringContaining('may or may not') });
  expect(await bridge.resume({ reason: 'must not wait for the link' })).toEqual(nothingSent);

  admitting = true;
  await expect.poll(() => updates).toEqual([true, false, true]);
  expect(await bridge.stop()).toMatchObject({ ok: true });
  expect(received).toEqual(['resume', 'stop']);
});
