/** What only the Electron host can do for its page: the hotkey, the small window, start at login, and quitting. */
import type { Reply } from './contract.ts';

/** Combinations that desktops and editors leave free, and that no slip of one hand produces. */
export const HOTKEYS = ['Control+Alt+Shift+S', 'Control+Alt+Shift+X', 'Control+Alt+Shift+Space'] as const;
export type Hotkey = (typeof HOTKEYS)[number];

/**
 * A desktop can accept a hotkey and never deliver it, so only a press that has arrived makes it `armed`. An `untested`
 * one stops the fleet too, if it arrives. While `testing`, one press stops nothing.
 */
export type HotkeyState = 'off' | 'unavailable' | 'untested' | 'testing' | 'armed';
export const HOTKEY_TEST_S = 10;

export interface DesktopPreferences {
  hotkey: Hotkey | null;
  stopWindow: boolean;
  notifications: boolean;
}

export interface DesktopState extends DesktopPreferences {
  hotkeyState: HotkeyState;
  /** Null where the app is not installed, so that there is nothing lasting for the system to start. */
  startAtLogin: boolean | null;
  /** Somebody asked to quit while a stop or a hold is in force. */
  askingToQuit: boolean;
}

export type DesktopRequest =
  | { do: 'prefer'; changes: Partial<DesktopPreferences> }
  | { do: 'start-at-login'; on: boolean }
  | { do: 'test-hotkey' | 'show-console' | 'quit' | 'stay' };

export interface DesktopBridge {
  request(request: DesktopRequest): Promise<Reply<null>>;
  /** Calls the listener soon, and at every change, for the life of the page. */
  follow(listener: (state: DesktopState) => void): void;
}

/** The page is the small window's when its address ends in this. */
export const STOP_WINDOW_HASH = '#stop-window';
