/** A webhook's other end, on loopback, for tests. It checks signatures by its own code. */
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

const KEY = Buffer.from('the receiver and the console both know this');
export const TOKEN = 'T0KEN-in-the-path';
export const SECRET = KEY.toString('base64');

export interface Received {
  id: string;
  path: string | undefined;
  signed: boolean;
  /** On the monotonic clock. */
  at: number;
  type: string;
  text: string;
  data: Record<string, unknown> & { alarms?: { id: string }[] };
}

export class TestReceiver {
  readonly received: Received[] = [];
  /** How many requests are neither answered in full nor given up on. */
  open = 0;
  answer = (response: ServerResponse): unknown => response.writeHead(204).end();
  readonly #server = createServer((request, response) => {
    this.open++;
    response.on('close', () => this.open--);
    void text(request).then(
      (body) => {
        const [id = '', time = '', signature] = ['id', 'timestamp', 'signature'].map((name) =>
          String(request.headers[`webhook-${name}`]),
        );
        const due = createHmac('sha256', KEY).update(`${id}.${time}.${body}`).digest('base64');
        const signed = signature === `v1,${due}` && Math.abs(Date.now() / 1000 - Number(time)) < 300;
        this.received.push({ ...(JSON.parse(body) as Received), id, path: request.url, signed, at: performance.now() });
        this.answer(response);
      },
      () => undefined,
    );
  });

  static async start(): Promise<TestReceiver> {
    const receiver = new TestReceiver();
    await once(receiver.#server.listen(0, '127.0.0.1'), 'listening');
    return receiver;
  }

  get target(): { url: string; secret: string } {
    const { port } = this.#server.address() as AddressInfo;
    return { url: `http://127.0.0.1:${port}/hooks/${TOKEN}`, secret: SECRET };
  }

  of(type: string): Received[] {
    return this.received.filter((message) => message.type === type);
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }
}
