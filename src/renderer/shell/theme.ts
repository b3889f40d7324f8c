import { Signal } from '../state/signal.ts';

const THEMES = ['system', 'light', 'dark'] as const;
export type Theme = (typeof THEMES)[number];

export const theme = new Signal<Theme>('system');

function show(choice: Theme): void {
  document.documentElement.dataset.theme = choice;
  theme.set(choice);
}

export function restoreTheme(): void {
  show(THEMES.find((choice) => choice === localStorage.getItem('theme')) ?? 'system');
}

export function nextTheme(): void {
  const choice = THEMES[THEMES.indexOf(theme.get()) + 1] ?? 'system';
  show(choice);
  localStorage.setItem('theme', choice);
}
