/** Copies into the log the few records that are about Allstop itself. They reach it even while the history is failing. */
import type { AlarmKind } from '../../shared/alarms.ts';
import type { NewRecord, Recorder } from '../audit/recorder.ts';
import { note, type LogEvent } from './log.ts';

const EVENTS: Partial<Record<string, LogEvent>> = {
  'console.started': 'fleet',
  'console.closed': 'fleet',
  'console.paused': 'link',
  'link.up': 'link',
  'link.down': 'link',
  'stop.unsent': 'link',
  'console.fault': 'fault',
};

/** The others quote peers and operators. */
const ALARMS: AlarmKind[] = ['link-down', 'history-failing', 'webhook-failing', 'backup-failing'];

function copy({ kind, summary, detail }: NewRecord): void {
  const event = EVENTS[kind];
  if (event) note(event, typeof detail?.stack === 'string' ? detail.stack : summary);
  else if (kind === 'alarm.raised' && ALARMS.some((alarm) => String(detail?.alarm).startsWith(alarm)))
    note('alarm', summary);
}

export function alsoLogging<History extends Recorder>(history: History): History {
  return {
    ...history,
    record(record: NewRecord): void {
      history.record(record);
      copy(record);
    },
    recordSample(group: string, record: NewRecord): void {
      history.recordSample(group, record);
      copy(record);
    },
  };
}
