/** Start at login on Linux, which is a file in the XDG autostart folder. */
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface LoginItem {
  isOn(): boolean;
  set(on: boolean): void;
}

const asValue = (text: string): string => text.replaceAll('\\', '\\\\').replaceAll('\n', '\\n').replaceAll('\r', '\\r');

/** The Desktop Entry Specification escapes an argument twice: within its quotes, and then as any value. */
const asArgument = (word: string): string => asValue(`"${word.replace(/["`$\\]/g, '\\$&').replaceAll('%', '%%')}"`);

/** How a desktop's own settings turn an entry off. */
const TURNED_OFF = ['Hidden=true', 'X-GNOME-Autostart-enabled=false'];

export function autostartItem(folder: string, program: string, args: string[]): LoginItem {
  const path = join(folder, 'allstop.desktop');
  const exec = `Exec=${[program, ...args].map(asArgument).join(' ')}`;
  // With TryExec, the desktop passes over the entry once Allstop has been removed.
  const entry = ['Type=Application', 'Name=Allstop', 'Icon=allstop-console', `TryExec=${asValue(program)}`, exec];
  return {
    isOn(): boolean {
      const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
      return lines.includes(exec) && !TURNED_OFF.some((line) => lines.includes(line));
    },
    set(on): void {
      mkdirSync(folder, { recursive: true });
      if (on) writeFileSync(path, `[Desktop Entry]\n${entry.join('\n')}\n`);
      else rmSync(path, { force: true });
    },
  };
}
