/** A whole console in a process of its own, with its parent where the screen would be. */
import { launchDemo } from '../../src/demo/launcher.ts';
import { openConsole } from '../../src/main/console.ts';
import type { Reply } from '../../src/shared/contract.ts';
import type { Update } from '../../src/shared/view.ts';
import { now } from './time.ts';

export interface Request {
  id: number;
  name: string;
  input: unknown;
}
export type Report = { at: number; update: Update } | { id: number; reply: Reply<unknown> };

const send = (report: Report): void => void process.send!(report);
const service = openConsole({ dataDir: process.argv[2]!, demo: false, env: process.env, launchDemo });
service.subscribe((update) => send({ at: now(), update }));
process.on('message', ({ id, name, input }: Request) => {
  void service.dispatch(name, input).then((reply) => send({ id, reply }));
});
