import type { ReactNode } from 'react';
import type { IncidentKind } from '../../shared/history-views.ts';
import { INCIDENT_KIND } from '../../shared/incident-words.ts';

/** A real stop is the usual case, and has no tag. */
export function KindTag({ kind }: { kind: IncidentKind }): ReactNode {
  return kind !== 'stop' && <span className="tag kind">{INCIDENT_KIND[kind]}</span>;
}
