import { isIPv4 } from 'node:net';
import { Refusal } from '../shared/refusal.ts';

const ENDPOINT = /^(?<protocol>[a-z-]+)\/(?<host>\[[\w:.%]+\]|[\w.-]+):(?<port>\d{1,5})(?<options>[?#].*)?$/;

export interface Address {
  protocol: string;
  host: string;
  port: number;
}

export function addressOf(endpoint: string): Address | null {
  const { protocol, host, port } = ENDPOINT.exec(endpoint)?.groups ?? {};
  return protocol && host && port ? { protocol, host: host.replace(/^\[|\]$/g, ''), port: Number(port) } : null;
}

/** Takes an endpoint as people type it (`tcp/host:7447`, `tcp://host:7447`, `host:7447`, `host`) to Zenoh's form. */
export function parseEndpoint(text: string, source: string, encrypted: boolean): string {
  const [, typed, rest = ''] = /^(?:([a-z]+)(?::\/\/|\/))?(.*?)\/?$/is.exec(text) ?? [];
  const protocol = typed?.toLowerCase() ?? (encrypted ? 'tls' : 'tcp');
  const endpoint = `${protocol}/${/:\d+([?#]|$)/.test(rest) ? rest : `${rest}:7447`}`;
  const address = addressOf(endpoint);
  if (!address || address.port > 65_535) {
    throw new Refusal(`${source} "${text}" is not a Zenoh endpoint. Write it like ${protocol}/robot-hub:7447.`);
  }
  const allowed = encrypted ? ['tls'] : ['tcp', 'udp'];
  if (!allowed.includes(protocol)) {
    const mode = encrypted ? 'under mutual TLS' : 'without mutual TLS';
    throw new Refusal(`${source} "${text}" uses ${protocol}, but ${mode} it must use ${allowed.join(' or ')}.`);
  }
  return endpoint;
}

export function isLoopback(endpoint: string): boolean {
  const host = addressOf(endpoint)?.host.toLowerCase() ?? '';
  return host === 'localhost' || host === '::1' || (isIPv4(host) && host.startsWith('127.'));
}

/** Where to reach a process on this machine that listens on `endpoint`. */
export function asLocalTarget(endpoint: string): string {
  return endpoint.replace(/\/(0\.0\.0\.0|\[::\]):/, '/127.0.0.1:');
}
