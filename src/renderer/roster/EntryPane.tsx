import type { ReactNode } from 'react';
import type { Reply } from '../../shared/contract.ts';
import { plainText } from '../../shared/plain-text.ts';
import { groupsIn, SERVICE_STATES, type RosterLine } from '../../shared/roster.ts';
import { bridge } from '../bridge.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { Choice, Field, textOf } from '../ui/forms.tsx';
import { Pane } from '../ui/layout.tsx';
import { Notice } from '../ui/Notice.tsx';
import { SERVICE } from './hold-looks.ts';

interface Props {
  /** Null to add a peer. */
  line: RosterLine | null;
  onClose: () => void;
}

export function EntryPane({ line, onClose }: Props): ReactNode {
  function save(values: FormData): Promise<Reply<null>> {
    const service = SERVICE_STATES.find((state) => state === textOf(values, 'service'));
    const change = {
      id: line?.id ?? textOf(values, 'id').trim(),
      label: textOf(values, 'label'),
      location: textOf(values, 'location'),
      groups: groupsIn(textOf(values, 'groups')),
      ...(service !== line?.service && { service }),
    };
    return bridge.changeRoster(change);
  }
  return (
    <Pane title={line ? plainText(line.id) : 'Add a peer'} onClose={onClose}>
      {line?.counted && line.presence !== 'live' && line.service !== 'in-service' && (
        <ActionForm
          act={() => bridge.changeRoster({ id: line.id, service: line.service })}
          submit="Stop counting it"
          onDone={onClose}
        >
          <Notice tone="medium">It has gone silent, and a stop still waits for it. Check that it is at rest.</Notice>
        </ActionForm>
      )}
      <ActionForm act={save} submit="Save" primary onDone={onClose}>
        {!line && <Field label="Peer id" name="id" hint="As the peer announces itself on the mesh." required />}
        <Field label="Label" name="label" defaultValue={line?.label} maxLength={120} />
        <Field label="Location" name="location" defaultValue={line?.location} maxLength={120} />
        <Field label="Groups" name="groups" defaultValue={line?.groups.join(', ')} hint="With commas between them." />
        <div role="radiogroup" aria-label="Service" className="stack tight">
          {SERVICE_STATES.map((state) => (
            <Choice
              key={state}
              type="radio"
              name="service"
              value={state}
              defaultChecked={state === (line?.service ?? 'in-service')}
            >
              {SERVICE[state]}
            </Choice>
          ))}
          <small>
            A stop waits for every peer in service, heard or not. Any other counts while it is live, and after it
            vanishes at work.
          </small>
        </div>
      </ActionForm>
      {line && (
        <ActionForm
          act={(values) => bridge.renamePeer({ from: line.id, to: textOf(values, 'to').trim() })}
          submit="Rename"
          onDone={onClose}
        >
          <h3>Rename</h3>
          <Field
            label="New id"
            name="to"
            hint="Once the peer's own id has changed. Its entry, holds and history follow."
            required
          />
        </ActionForm>
      )}
    </Pane>
  );
}
