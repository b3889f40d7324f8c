/** A process that archives, and kills itself as soon as it hears that a phase has begun. */
import { openKeyStore } from '../../keys/open-key-store.ts';
import { openHistory } from '../history.ts';

const [dir = '', before = '', fatal = ''] = process.argv.slice(2);
const history = openHistory({ dir, keys: openKeyStore(dir, { ALLSTOP_KEY_STORE: 'file' }), actor: 'day-shift' });
await history.tasks.archive(Number(before), null, {
  onProgress({ phase }) {
    if (phase.startsWith(fatal)) process.kill(process.pid, 'SIGKILL');
  },
});
