import type { ReactNode } from 'react';
import { plainText } from '../../shared/plain-text.ts';
import { groupsIn, SERVICE_STATES, type RosterLine } from '../../shared/roster.ts';
import { bridge } from '../bridge.ts';
import { useAction } from '../state/actions.ts';
import { Choice, Field, Form, textOf } from '../ui/forms.tsx';
import { Pane } from '../ui/layout.tsx';
import { Notice, Outcome } from '../ui/Notice.tsx';
import { SERVICE } from './hold-looks.ts';

interface Props {
  /** Null to add a peer. */
  line: RosterLine | null;
  onClose: () => void;
}

export function EntryPane({ line, onClose }: Props): ReactNode {
  const saving = useAction();
  const renaming = useAction();
  const excusing = useAction();
  function save(values: FormData): void {
    const service = SERVICE_STATES.find((state) => state === textOf(values, 'service'));
    const change = {
      id: line?.id ?? textOf(values, 'id').trim(),
      label: textOf(values, 'label'),
      location: textOf(values, 'location'),
      groups: groupsIn(textOf(values, 'groups')),
      ...(service !== line?.service && { service }),
    };
    saving.run(() => bridge.changeRoster(change), onClose);
  }
  return (
    <Pane title={line ? plainText(line.id) : 'Add a peer'} onClose={onClose}>
      {line?.counted && line.presence !== 'live' && line.service !== 'in-service' && (
        <Form onSubmit={() => excusing.run(() => bridge.changeRoster({ id: line.id, service: line.service }), onClose)}>
          <Notice tone="medium">It has gone silent, and a stop still waits for it. Check that it is at rest.</Notice>
          <div className="row">
            <button className="button" disabled={excusing.pending}>
              Stop counting it
            </button>
          </div>
          <Outcome reply={excusing.reply} />
        </Form>
      )}
      <Form onSubmit={save}>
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
        <div className="row">
          <button className="button primary" disabled={saving.pending}>
            Save
          </button>
        </div>
        <Outcome reply={saving.reply} />
      </Form>
      {line && (
        <Form
          onSubmit={(values) =>
            renaming.run(() => bridge.renamePeer({ from: line.id, to: textOf(values, 'to').trim() }), onClose)
          }
        >
          <h3>Rename</h3>
          <Field
            label="New id"
            name="to"
            hint="Once the peer's own id has changed. Its entry, holds and history follow."
            required
          />
          <div className="row">
            <button className="button" disabled={renaming.pending}>
              Rename
            </button>
          </div>
          <Outcome reply={renaming.reply} />
        </Form>
      )}
    </Pane>
  );
}
