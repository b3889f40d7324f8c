import { contextBridge, ipcRenderer } from 'electron';
import type { ActionName } from '../shared/contract.ts';
import type { DesktopBridge, DesktopState } from '../shared/desktop.ts';
import { IPC } from '../shared/transport.ts';
import { createUpdateFeed } from '../shared/update-feed.ts';

/** The build fills this in from the contract, which keeps the contract's schemas out of the preload. */
declare const ACTION_NAMES: ActionName[];

const feed = createUpdateFeed<string>(() => ipcRenderer.send(IPC.subscribe));
ipcRenderer.on(IPC.update, (_event, json: string, full: boolean) => feed.deliver(json, full));
ipcRenderer.on(IPC.ping, () => ipcRenderer.send(IPC.ping));

const actions = Object.fromEntries(
  ACTION_NAMES.map((name) => [name, (input: unknown) => ipcRenderer.invoke(IPC.action(name), input)]),
);

contextBridge.exposeInMainWorld('allstop', {
  ...actions,
  // An argument that cannot be copied, such as a click's event, must not be able to fail a stop.
  stop: () => ipcRenderer.invoke(IPC.action('stop')),
  subscribe: feed.subscribe,
});

contextBridge.exposeInMainWorld(
  'allstopNextSave',
  () => new Promise((resolve) => ipcRenderer.once(IPC.saved, (_event, outcome: unknown) => resolve(outcome))),
);

const desktop: DesktopBridge = {
  request: (request) => ipcRenderer.invoke(IPC.desktopRequest, request),
  follow(listener) {
    ipcRenderer.on(IPC.desktopState, (_event, state: DesktopState) => listener(state));
    ipcRenderer.send(IPC.desktopState);
  },
};
contextBridge.exposeInMainWorld('allstopDesktop', desktop);
