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
import type { ComponentType } from 'react';
import { AlarmsScreen } from '../alarms/AlarmsScreen.tsx';
import { FleetScreen } from '../fleet/FleetScreen.tsx';
import { HistoryScreen } from '../history/HistoryScreen.tsx';
import { IncidentsScreen } from '../incidents/IncidentsScreen.tsx';
import { ReadinessScreen } from '../readiness/ReadinessScreen.tsx';
import { RecoveryScreen } from '../recovery/RecoveryScreen.tsx';
import { ResumeScreen } from '../resume/ResumeScreen.tsx';
import { SettingsScreen } from '../settings/SettingsScreen.tsx';
import { ShiftScreen } from '../shift/ShiftScreen.tsx';
import type { ScreenId } from '../state/navigation.ts';

/** In the order of the navigation rail. */
export const SCREENS: Record<ScreenId, { name: string; icon: LucideIcon; Screen: ComponentType }> = {
  fleet: { name: 'Fleet', icon: LayoutList, Screen: FleetScreen },
  alarms: { name: 'Alarms', icon: Bell, Screen: AlarmsScreen },
  readiness: { name: 'Readiness', icon: Radar, Screen: ReadinessScreen },
  recovery: { name: 'Recovery', icon: Undo2, Screen: RecoveryScreen },
  resume: { name: 'Resume', icon: LockOpen, Screen: ResumeScreen },
  incidents: { name: 'Incidents', icon: Siren, Screen: IncidentsScreen },
  history: { name: 'History', icon: History, Screen: HistoryScreen },
  shift: { name: 'Shift', icon: UserRound, Screen: ShiftScreen },
  settings: { name: 'Settings', icon: Settings, Screen: SettingsScreen },
};
