import type { Command } from 'commander';
import { openHistory } from '../../main/audit/history.ts';
import { storageDir } from '../../main/data-dir.ts';
import { openKeyStore } from '../../main/keys/open-key-store.ts';
import { historyActions } from '../../shared/history.ts';
import { plainText } from '../../shared/plain-text.ts';
import { commonOptions, EXIT } from '../context.ts';

export async function search(command: Command): Promise<number> {
  const { dataDir, demo, json } = commonOptions(command);
  const dir = storageDir(dataDir, demo);
  const history = openHistory({ dir, keys: openKeyStore(dir, process.env), actor: '', passive: true });
  const query = historyActions.searchHistory.parse({
    text: command.args.join(' '),
    limit: Number(command.opts().limit),
  });
  const records = await history.actions.searchHistory(query).finally(() => history.close());
  const lines = records.map(({ at, kind, summary }) => plainText(`${new Date(at).toISOString()}  ${kind}  ${summary}`));
  console.log(json ? JSON.stringify(records) : lines.join('\n'));
  return EXIT.confirmed;
}
