import { Info, OctagonAlert, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Reply } from '../../shared/contract.ts';
import { asText } from './Text.tsx';

const ICONS = { normal: Info, medium: TriangleAlert, high: OctagonAlert };

export function Notice({ tone = 'normal', children }: { tone?: keyof typeof ICONS; children: ReactNode }): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === 'high' ? 'alert' : 'status'}>
      <Icon />
      <div>{asText(children)}</div>
    </div>
  );
}

export function Failure({ error }: { error: string | null }): ReactNode {
  if (error === null) return null;
  return <Notice tone="high">{error}</Notice>;
}

/** How an action ended: its refusal, or `done` if there is something to say of success. */
export function Outcome({ reply, done }: { reply: Reply<unknown> | null; done?: string }): ReactNode {
  if (reply === null) return null;
  if (!reply.ok) return <Failure error={reply.error} />;
  return done !== undefined && <Notice>{done}</Notice>;
}
