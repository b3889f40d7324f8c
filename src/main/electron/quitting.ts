import { app, powerMonitor } from 'electron';
import type { ConsoleService } from '../../shared/contract.ts';
import { printFault } from '../diagnostics/log.ts';

/** Asks before a quit that would leave a stop or a hold untended, and lets the console write out its history first. */
export class Quitting {
  /** Once set, windows really close. */
  underWay = false;
  #unasked = false;

  /** `objects` returns true if it has put the question to the operator instead. */
  constructor(service: ConsoleService, objects: () => boolean) {
    app.on('before-quit', (event) => {
      if (!this.#unasked && objects()) event.preventDefault();
      else this.underWay = true;
    });
    let closing: Promise<void> | undefined;
    app.on('will-quit', (event) => {
      event.preventDefault();
      closing ??= service.close().then(
        () => app.exit(0),
        (error: unknown) => {
          printFault(error);
          app.exit(1);
        },
      );
    });
    // Without a listener, Electron would quit with its last window.
    app.on('window-all-closed', () => undefined);
    // Nobody is there to answer when the system asks.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => this.now());
    powerMonitor.on('shutdown', () => this.now());
  }

  now(): void {
    this.#unasked = true;
    app.quit();
  }
}
