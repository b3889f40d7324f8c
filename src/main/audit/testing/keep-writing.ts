/** A process for tests to kill. It prints each record's name only once the history has reported it as on disk. */
import { writeSync } from 'node:fs';
import { openKeyStore } from '../../keys/open-key-store.ts';
import { openHistory } from '../history.ts';

const [dir = '', name = '', count = '0'] = process.argv.slice(2);
const history = openHistory({ dir, keys: openKeyStore(dir, { ALLSTOP_KEY_STORE: 'file' }), actor: name });

for (let index = 0; index < Number(count); index++) {
  const summary = `${name}-${index}`;
  for (let extra = 0; extra < index % 5; extra++)
    history.record({ kind: 'stop.reply', severity: 'info', summary: 'filler' });
  await history.recordDurably({ kind: 'stop.pressed', severity: 'info', summary });
  writeSync(1, `${summary}\n`);
  // Rotating also signs a checkpoint, so kills land in the key store and the checkpoint file too.
  if (index % 8 === 3) await history.actions.rotateHistoryKey(undefined);
}
await history.close();
