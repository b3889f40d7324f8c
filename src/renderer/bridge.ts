import type { Bridge, PreloadBridge, Reply } from '../shared/contract.ts';
import type { DesktopBridge } from '../shared/desktop.ts';
import type { Update } from '../shared/view.ts';
import { openSocketBridge } from './socket-bridge.ts';

declare global {
  interface Window {
    /** Set by the preload, so present in Electron alone. */
    allstop?: PreloadBridge;
    /** In Electron alone: the path at which the next download has been saved. */
    allstopNextSave?: () => Promise<Reply<string>>;
    allstopDesktop?: DesktopBridge;
  }
}

/** The launch URL carries the token after its `#`. It is moved out of the address bar, to where a reload finds it. */
function takeToken(): string {
  const offered = new URLSearchParams(location.hash.slice(1)).get('token');
  if (offered && /^[\w-]+$/.test(offered)) {
    sessionStorage.setItem('token', offered);
    history.replaceState(null, '', location.pathname);
  }
  return sessionStorage.getItem('token') ?? 'missing';
}

const socketEvents = new EventTarget();

/** A socket that closes tells of a lost console sooner than its silence would. */
export function whenCutOff(listener: () => void): void {
  socketEvents.addEventListener('close', listener);
}

function openBrowserBridge(): Bridge {
  takeToken();
  // Pasting a new launch's URL into an open tab changes the hash and loads nothing.
  addEventListener('hashchange', takeToken);
  return openSocketBridge(`ws://${location.host}`, takeToken, () => socketEvents.dispatchEvent(new Event('close')));
}

function overPreload(preload: PreloadBridge): Bridge {
  return { ...preload, subscribe: (listener) => preload.subscribe((json) => listener(JSON.parse(json) as Update)) };
}

export const bridge: Bridge = window.allstop ? overPreload(window.allstop) : openBrowserBridge();
