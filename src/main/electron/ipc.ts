import { ipcMain, type IpcMainEvent, type IpcMainInvokeEvent, type WebContents } from 'electron';
import type { ActionName, ConsoleService, Reply } from '../../shared/contract.ts';
import type { DesktopState } from '../../shared/desktop.ts';
import { IPC } from '../../shared/transport.ts';
import { isPageUrl } from './page.ts';

export interface DesktopService {
  state(): DesktopState;
  request(input: unknown): Promise<Reply<null>>;
}

export interface Services {
  service: ConsoleService;
  desktop: DesktopService;
}

/** The build fills this in from the contract, whose schemas the window need not wait for. */
declare const ACTION_NAMES: ActionName[];

const UNTRUSTED: Reply<never> = {
  ok: false,
  error: "Nothing sent: the request did not come from the console's window.",
};

/**
 * Serves the console over IPC. What a page asks before the console is open, a stop included, is done in order as soon
 * as it is. The function returned admits a window; nothing else is answered.
 */
export function serveIpc(services: Promise<Services>): (contents: WebContents) => void {
  const admitted = new WeakSet<WebContents>();
  const subscriptions = new WeakMap<WebContents, () => void>();

  function isTrusted({ sender, senderFrame }: IpcMainEvent | IpcMainInvokeEvent): boolean {
    return admitted.has(sender) && senderFrame?.parent === null && isPageUrl(senderFrame.url);
  }

  function onMessage(channel: string, answer: (sender: WebContents, open: Services) => void): void {
    ipcMain.on(channel, (event) => {
      const { sender } = event;
      if (isTrusted(event)) void services.then((open) => sender.isDestroyed() || answer(sender, open));
    });
  }

  function unsubscribe(contents: WebContents): void {
    subscriptions.get(contents)?.();
    subscriptions.delete(contents);
  }

  for (const name of ACTION_NAMES) {
    ipcMain.handle(IPC.action(name), (event, input: unknown) =>
      isTrusted(event) ? services.then(({ service }) => service.dispatch(name, input)) : UNTRUSTED,
    );
  }

  ipcMain.handle(IPC.desktopRequest, (event, input: unknown) =>
    isTrusted(event) ? services.then(({ desktop }) => desktop.request(input)) : UNTRUSTED,
  );
  onMessage(IPC.desktopState, (sender, { desktop }) => sender.send(IPC.desktopState, desktop.state()));
  onMessage(IPC.subscribe, (sender, { service }) => {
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
