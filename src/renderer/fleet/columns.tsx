import type { ReactNode } from 'react';
import type { PeerRow } from '../../shared/fleet.ts';
import { TaskCell } from '../recovery/summary.tsx';
import { ACTIVITY, LOCKOUT, MOTION } from '../ui/looks.ts';
import { Status } from '../ui/Status.tsx';
import { Line } from '../ui/Text.tsx';
import { HealthCell, HeardCell, StopCell } from './cells.tsx';
import type { Column } from './query.ts';

/** Under its heading, one word is enough. */
const MOTION_CELL = { ...MOTION, unverified: { ...MOTION.unverified, word: 'Unverified' } };

/** The columns between a peer's name and its actions. */
export const COLUMNS: { id: Column; title: string; cell: (row: PeerRow) => ReactNode }[] = [
  { id: 'type', title: 'Type', cell: (row) => <Line className="muted">{row.type}</Line> },
  { id: 'host', title: 'Host', cell: (row) => <Line className="muted">{row.host}</Line> },
  { id: 'task', title: 'Task', cell: (row) => <TaskCell row={row} /> },
  { id: 'health', title: 'Health', cell: (row) => <HealthCell row={row} /> },
  { id: 'heard', title: 'Heard', cell: (row) => <HeardCell row={row} /> },
  { id: 'activity', title: 'Activity', cell: (row) => <Status look={ACTIVITY[row.activity]} /> },
  { id: 'motion', title: 'Motion', cell: (row) => <Status look={MOTION_CELL[row.motion]} /> },
  { id: 'lockout', title: 'Lockout', cell: (row) => <Status look={LOCKOUT[row.lockout]} /> },
  { id: 'stop', title: 'Stop result', cell: (row) => <StopCell row={row} /> },
];
