import {
  Bell,
  History,
  LayoutList,
  LockOpen,
  Radar,
  Settings,
  Siren,
  Undo2,
  UserRound,
  type LucideIcon,
} from 'lucide-react';
import type { ScreenId } from '../state/navigation.ts';

/** In the order of the navigation rail. */
export const SCREENS: Record<ScreenId, { name: string; icon: LucideIcon }> = {
  fleet: { name: 'Fleet', icon: LayoutList },
  alarms: { name: 'Alarms', icon: Bell },
  readiness: { name: 'Readiness', icon: Radar },
  recovery: { name: 'Recovery', icon: Undo2 },
  resume: { name: 'Resume', icon: LockOpen },
  incidents: { name: 'Incidents', icon: Siren },
  history: { name: 'History', icon: History },
  shift: { name: 'Shift', icon: UserRound },
  settings: { name: 'Settings', icon: Settings },
};
