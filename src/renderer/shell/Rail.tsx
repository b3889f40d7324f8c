import { Moon, Sun, SunMoon } from 'lucide-react';
import type { ReactNode } from 'react';
import { useStayActive } from '../shift/presence.ts';
import { useView } from '../state/hooks.ts';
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
  useStayActive(useView((store) => Boolean(store.summary?.shift?.named?.signedIn)));
  // A site with no named operators reaches the shift's screen from Settings, and sees nothing of it here.
  const shiftName = useView(({ summary }) => {
    const { named, toApprove = [] } = summary?.shift ?? {};
    if (toApprove.some(({ approvedBy }) => approvedBy === null)) return 'Approve';
    return named ? (named.signedIn === null ? 'Sign in' : 'Shift') : null;
  });
  const shown = Object.entries(SCREENS).filter(([id]) => id !== 'shift' || shiftName !== null || id === current);
  return (
    <nav className="rail" aria-label="Screens">
      {shown.map(([id, { name, icon: Icon }]) => (
        <button key={id} type="button" aria-current={id === current && 'page'} onClick={goTo(id as ScreenId)}>
          <Icon />
          {(id === 'shift' ? shiftName : null) ?? name}
        </button>
      ))}
      <button type="button" className="theme" onClick={nextTheme}>
        <themeLook.icon />
        {themeLook.name}
      </button>
    </nav>
  );
}
