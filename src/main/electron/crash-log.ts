import { app } from 'electron';
import { note, useLog } from '../diagnostics/log.ts';

/** Starts the diagnostic log, with what becomes of Chromium's other processes. */
export function logCrashes(dataDir: string): void {
  useLog(dataDir, 'The desktop console');
  note('start', `Electron ${process.versions.electron}, Allstop ${app.getVersion()}`);
  app.on('render-process-gone', (_event, _contents, { reason, exitCode }) => {
    note('crash', `A window's process is gone: ${reason}, exit code ${exitCode}`);
  });
  app.on('child-process-gone', (_event, { type, reason, exitCode }) => {
    note('crash', `Chromium's ${type} process is gone: ${reason}, exit code ${exitCode}`);
  });
}
