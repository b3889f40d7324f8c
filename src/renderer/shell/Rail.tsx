import { Moon, Sun, SunMoon } from 'lucide-react';
import type { ReactNode } from 'react';
import { currentScreen, goTo, type ScreenId } from '../state/navigation.ts';
import { useSignal } from '../state/signal.ts';
import { SCREENS } from './screens.ts';
import { nextTheme, theme } from './theme.ts';

const THEME_LOOKS = {
  system: { icon: SunMoon, name: 'Auto theme' },
  light: { icon: Sun, name: 'Light theme' },
  dark: { icon: Moon, name: 'Dark theme' },
};

export function Rail(): ReactNode {
  const current = useSignal(currentScreen);
  const themeLook = THEME_LOOKS[useSignal(theme)];
  return (
    <nav className="rail" aria-label="Screens">
      {Object.entries(SCREENS).map(([id, { name, icon: Icon }]) => (
        <button key={id} type="button" aria-current={id === current && 'page'} onClick={goTo(id as ScreenId)}>
          <Icon />
          {name}
        </button>
      ))}
      <button type="button" className="theme" onClick={nextTheme}>
        <themeLook.icon />
        {themeLook.name}
      </button>
    </nav>
  );
}
