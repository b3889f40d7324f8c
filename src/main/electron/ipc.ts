import { ipcMain, type IpcMainEvent, type IpcMainInvokeEvent, type WebContents } from 'electron';
import { actionSchemas, type ActionName, type ConsoleService, type Reply } from '../../shared/contract.ts';
import type { DesktopState } from '../../shared/desktop.ts';
import { IPC } from '../../shared/transport.ts';
import { isPageUrl } from './page.ts';

export interface DesktopService {
  state(): DesktopState;
  request(input: unknown): Promise<Reply<null>>;
}

const UNTRUSTED: Reply<never> = {
  ok: false,
  error: "Nothing sent: the request did not come from the console's window.",
};

/** Serves the console over IPC. The function returned admits a window; nothing else is answered. */
export function serveIpc(service: ConsoleService, desktop: DesktopService): (contents: WebContents) => void {
  const admitted = new WeakSet<WebContents>();
  const subscriptions = new WeakMap<WebContents, () => void>();

  function isTrusted({ sender, senderFrame }: IpcMainEvent | IpcMainInvokeEvent): boolean {
    return admitted.has(sender) && senderFrame?.parent === null && isPageUrl(senderFrame.url);
  }

  function unsubscribe(contents: WebContents): void {
    subscriptions.get(contents)?.();
    subscriptions.delete(contents);
  }

  for (const name of Object.keys(actionSchemas) as ActionName[]) {
    ipcMain.handle(IPC.action(name), (event, input: unknown) =>
      isTrusted(event) ? service.dispatch(name, input) : UNTRUSTED,
    );
  }

  ipcMain.handle(IPC.desktopRequest, (event, input: unknown) =>
    isTrusted(event) ? desktop.request(input) : UNTRUSTED,
  );
  ipcMain.on(IPC.desktopState, (event) => {
    if (isTrusted(event)) event.sender.send(IPC.desktopState, desktop.state());
  });

  ipcMain.on(IPC.subscribe, (event) => {
    if (!isTrusted(event)) return;
    const { sender } = event;
    unsubscribe(sender);
    subscriptions.set(
      sender,
      service.subscribe((update) => {
        if (!sender.isDestroyed()) sender.send(IPC.update, JSON.stringify(update), update.full);
      }),
    );
  });

  return (contents) => {
    admitted.add(contents);
    contents.on('render-process-gone', () => unsubscribe(contents));
    contents.once('destroyed', () => unsubscribe(contents));
  };
}
