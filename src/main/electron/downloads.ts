import { closeSync, mkdirSync, openSync, rmSync } from 'node:fs';
import { join, parse } from 'node:path';
import type { Session } from 'electron';
import type { Reply } from '../../shared/contract.ts';
import { errorCode } from '../../shared/error-code.ts';
import { messageOf } from '../../shared/refusal.ts';
import { IPC } from '../../shared/transport.ts';

/** Creates the file, empty, so that two downloads of one name cannot both take it. */
function claimPath(folder: string, fileName: string): string {
  const { name, ext } = parse(fileName);
  mkdirSync(folder, { recursive: true });
  for (let copy = 0; ; copy++) {
    const path = join(folder, `${name}${copy === 0 ? '' : ` (${copy})`}${ext}`);
    try {
      closeSync(openSync(path, 'wx', 0o600));
      return path;
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  }
}

/** Left alone, a download opens the system's Save window, which can cover or block the stop button. */
export function saveDownloads(session: Session, folder: () => string): void {
  session.on('will-download', (event, item, page) => {
    const tell = (outcome: Reply<string>): void => {
      if (!page.isDestroyed()) page.send(IPC.saved, outcome);
    };
    try {
      const path = claimPath(folder(), item.getFilename());
      item.setSavePath(path);
      // An interrupted download would wait for ever to be resumed.
      item.on('updated', (_event, state) => {
        if (state === 'interrupted') item.cancel();
      });
      item.once('done', (_event, state) => {
        tell(state === 'completed' ? { ok: true, value: path } : { ok: false, error: `${path} could not be written.` });
        if (state !== 'completed') rmSync(path, { force: true });
      });
    } catch (error) {
      event.preventDefault();
      tell({ ok: false, error: `The file could not be saved: ${messageOf(error)}` });
    }
  });
}
