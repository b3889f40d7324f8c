import type { ReactNode } from 'react';
import { MAX_AGO_MS } from '../../shared/near-miss.ts';
import { bridge } from '../bridge.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { Field, textOf } from '../ui/forms.tsx';
import { Pane } from '../ui/layout.tsx';
import { shownIncident } from './route.ts';

async function mark(values: FormData): ReturnType<typeof bridge.markIncident> {
  const agoMs = Number(textOf(values, 'minutes')) * 60_000;
  const reply = await bridge.markIncident({ title: textOf(values, 'title'), agoMs });
  if (reply.ok) shownIncident.set(reply.value.id);
  return reply;
}

export function MarkPane({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <Pane title="Mark a near miss" onClose={onClose}>
      <p className="muted">This opens an incident and keeps the fleet's last 15 minutes with it. It stops nothing.</p>
      <ActionForm act={mark} submit="Mark it" primary>
        <Field label="What happened" name="title" required maxLength={1500} spellCheck autoFocus />
        <Field
          label="Minutes ago"
          hint="Roughly. Playback opens there, and reaches all that was kept."
          name="minutes"
          type="number"
          min={0}
          max={MAX_AGO_MS / 60_000}
          step="any"
          defaultValue={0}
        />
      </ActionForm>
    </Pane>
  );
}
