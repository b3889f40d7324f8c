import { expect, test } from 'vitest';
import { Refusal } from '../../shared/refusal.ts';
import { gatewayEndpoint, parseGateway } from './address.ts';

test.each([
  ['ws://127.0.0.1:10000', 'ws://127.0.0.1:10000/', 'tcp/127.0.0.1:10000'],
  ['ws/localhost:10000', 'ws://localhost:10000/', 'tcp/localhost:10000'],
  ['WS://[::1]', 'ws://[::1]/', 'tcp/[::1]:80'],
  ['wss://Hub.example/zenoh', 'wss://hub.example/zenoh', 'tls/hub.example:443'],
  ['wss/hub.example:10443', 'wss://hub.example:10443/', 'tls/hub.example:10443'],
])('%s is %s', (typed, url, endpoint) => {
  expect(parseGateway(typed, 'The gateway', true)).toBe(url);
  expect(gatewayEndpoint(url)).toBe(endpoint);
});

test.each([
  ['ws://hub.example:10000', 'plain ws:// to another host'],
  ['ws://127.0.0.1.hub.example', 'plain ws:// to another host'],
  ['ws://0.0.0.0:10000', 'plain ws:// to another host'],
  ['wss://hub.example', 'needs mutual TLS'],
  ['hub.example:10000', "not a gateway's address"],
  ['tcp/127.0.0.1:7447', "not a gateway's address"],
  ['http://127.0.0.1', "not a gateway's address"],
  ['ws://127.0.0.1:99999', "not a gateway's address"],
  ['ws://', "not a gateway's address"],
])('%s is refused', (typed, cause) => {
  const parse = () => parseGateway(typed, 'The gateway', false);
  expect(parse).toThrow(Refusal);
  expect(parse).toThrow(cause);
});

test('an address that may hold a password is refused without being repeated', () => {
  for (const typed of ['wss://me:hunter2@hub.example', 'wss://hub.example/?token=hunter2']) {
    expect(() => parseGateway(typed, 'The gateway', true)).toThrow(/^(?!.*hunter2).*password/);
  }
});
