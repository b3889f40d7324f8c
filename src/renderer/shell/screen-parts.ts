/** Most of the page's code, which is loaded once the stop control has been drawn. */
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

export const SCREEN_PARTS: Record<ScreenId, ComponentType> = {
  fleet: FleetScreen,
  alarms: AlarmsScreen,
  readiness: ReadinessScreen,
  recovery: RecoveryScreen,
  resume: ResumeScreen,
  incidents: IncidentsScreen,
  history: HistoryScreen,
  shift: ShiftScreen,
  settings: SettingsScreen,
};
