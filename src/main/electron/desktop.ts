/** The console's place on the desktop: its two windows, and the ways to stop that need neither. */
import { join } from 'node:path';
import { app, globalShortcut, type BrowserWindow, type WebContents } from 'electron';
import type { ConsoleService, Reply } from '../../shared/contract.ts';
import type { DesktopPreferences, DesktopRequest, DesktopState } from '../../shared/desktop.ts';
import { messageOf } from '../../shared/refusal.ts';
import { IPC } from '../../shared/transport.ts';
import type { Update } from '../../shared/view.ts';
import { printFault } from '../diagnostics/log.ts';
import { writeJsonFile } from '../json-file.ts';
import { Ambient } from './ambient.ts';
import { StopHotkey } from './hotkey.ts';
import type { DesktopService } from './ipc.ts';
import { loginItem } from './login.ts';
import { installMenu, type Commands } from './menu.ts';
import { readPreferences, requestSchema } from './preferences.ts';
import { Quitting } from './quitting.ts';
import { openStopWindow } from './window.ts';

const STOP_FAILED = 'Stop not confirmed. Use the hardware stop';
const NO_HOTKEY = {
  title: 'The stop hotkey does not work',
  body: 'another program has its keys, or the desktop refused them. Choose others in Settings.',
  urgent: false,
};
const STILL_RUNNING = {
  title: 'Allstop is still running',
  body: 'the window was closed. To bring it back, use the tray or start Allstop again.',
  urgent: false,
};

export interface DesktopOptions {
  dataDir: string;
  window: BrowserWindow;
  /** Lets a further window call the console. */
  admit: (contents: WebContents) => void;
}

export class Desktop implements DesktopService {
  readonly #window: BrowserWindow;
  readonly #service: ConsoleService;
  readonly #path: string;
  readonly #login: ReturnType<typeof loginItem>;
  readonly #admit: DesktopOptions['admit'];
  readonly #quitting: Quitting;
  readonly #hotkey: StopHotkey;
  readonly #ambient: Ambient;
  #preferences: DesktopPreferences;
  #stopWindow: BrowserWindow | null = null;
  /** A stop or a hold is in force, which only a running console keeps so. */
  #holding = false;
  #askingToQuit = false;

  constructor(service: ConsoleService, { dataDir, window, admit }: DesktopOptions) {
    this.#service = service;
    this.#path = join(app.getPath('userData'), 'desktop.json');
    this.#preferences = readPreferences(this.#path);
    this.#login = loginItem(dataDir);
    const commands: Commands = {
      stop: (): void => void this.#stop(),
      showConsole: (): void => this.#raise(true),
      showStopWindow: (): void => void this.request({ do: 'prefer', changes: { stopWindow: true } }),
      quit: (): void => app.quit(),
    };
    this.#admit = admit;
    this.#window = window;
    installMenu(commands);
    this.#quitting = new Quitting(service, () => this.#askBeforeQuitting());
    this.#ambient = new Ambient(commands);
    this.#hotkey = new StopHotkey(globalShortcut, commands.stop, () => this.#tellPage());
    this.#hotkey.use(this.#preferences.hotkey);
    this.#placeStopWindow();

    service.subscribe((update) => {
      // The pages are told of an update after this, and a fault here must not keep it from them.
      try {
        this.#take(update);
      } catch (error) {
        printFault(error);
      }
    });
    if (this.#hotkey.state === 'unavailable') this.#ambient.tell('hotkey', NO_HOTKEY);
    // Hidden, not closed: the page sounds the alarms.
    this.#window.on('close', (event) => {
      if (this.#quitting.underWay) return;
      event.preventDefault();
      this.#window.hide();
      if (this.#preferences.notifications) this.#ambient.tell('window', STILL_RUNNING);
    });
    // The window says the same, and a notification can lie over its stop control.
    this.#window.on('focus', () => this.#ambient.clearNotifications());
    this.#window.on('blur', () => this.#hotkey.endTest());
    app.on('second-instance', commands.showConsole).on('activate', commands.showConsole);
    app.once('will-quit', () => this.#ambient.withdraw());
  }

  state(): DesktopState {
    const startAtLogin = this.#login?.isOn() ?? null;
    return { ...this.#preferences, hotkeyState: this.#hotkey.state, startAtLogin, askingToQuit: this.#askingToQuit };
  }

  async request(input: unknown): Promise<Reply<null>> {
    try {
      await this.#carryOut(requestSchema.parse(input));
      return { ok: true, value: null };
    } catch (error) {
      return { ok: false, error: messageOf(error) };
    } finally {
      this.#tellPage();
    }
  }

  /** A stop from the tray, the menu or the hotkey. It is on the wire before anything is shown. */
  async #stop(): Promise<void> {
    const reply = await this.#service.dispatch('stop', undefined);
    this.#ambient.expectVerdict();
    if (!reply.ok) this.#ambient.tell('stop', { title: STOP_FAILED, body: reply.error, urgent: true });
    // Whoever pressed must see what came of it. The window takes no focus, so keys still held do nothing in it.
    if (!this.#stopWindow) this.#raise(false);
  }

  #take(update: Update): void {
    if (this.#quitting.underWay) return;
    const { stop, shift } = update.summary;
    this.#holding = (stop?.held.length ?? 0) > 0 || Boolean(shift?.holds);
    if (this.#askingToQuit && !this.#holding) void this.request({ do: 'stay' });
    this.#ambient.take(update, this.#preferences.notifications && !this.#window.isFocused());
  }

  async #carryOut(request: DesktopRequest): Promise<void> {
    switch (request.do) {
      case 'prefer':
        this.#preferences = { ...this.#preferences, ...request.changes };
        if ('hotkey' in request.changes) this.#hotkey.use(this.#preferences.hotkey);
        this.#placeStopWindow();
        await writeJsonFile(this.#path, this.#preferences);
        break;
      case 'start-at-login':
        this.#login?.set(request.on);
        break;
      case 'test-hotkey':
        this.#hotkey.test();
        break;
      case 'show-console':
        this.#raise(true);
        break;
      case 'stay':
        this.#askingToQuit = false;
        break;
      case 'quit':
        if (this.#askingToQuit) this.#quitting.now();
    }
  }

  /** The page asks, because a system dialog can cover the stop button, and on macOS would block this process. */
  #askBeforeQuitting(): boolean {
    if (!this.#holding) return false;
    this.#askingToQuit = true;
    this.#raise(true);
    this.#tellPage();
    return true;
  }

  #placeStopWindow(): void {
    if (!this.#preferences.stopWindow) this.#stopWindow?.destroy();
    else if (!this.#stopWindow) {
      const window = (this.#stopWindow = openStopWindow());
      this.#admit(window.webContents);
      window.once('closed', () => {
        this.#stopWindow = null;
        if (!this.#quitting.underWay) void this.request({ do: 'prefer', changes: { stopWindow: false } });
      });
    }
  }

  #raise(focus: boolean): void {
    if (this.#window.isDestroyed()) return;
    if (this.#window.isMinimized()) this.#window.restore();
    if (focus) this.#window.show();
    else {
      this.#window.showInactive();
      this.#window.moveTop();
    }
  }

  #tellPage(): void {
    if (!this.#window.isDestroyed()) this.#window.webContents.send(IPC.desktopState, this.state());
  }
}
