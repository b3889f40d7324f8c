import type { ReactNode } from 'react';
import { countOf } from '../../shared/plain-text.ts';
import {
  WEBHOOK_DEFAULTS,
  WEBHOOK_RESTORED,
  type WebhookDelivery,
  type WebhookSettings,
} from '../../shared/webhook.ts';
import { bridge } from '../bridge.ts';
import { useAction, useQuery } from '../state/actions.ts';
import { useView } from '../state/hooks.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { formatTime } from '../ui/format.ts';
import { Field, textOf } from '../ui/forms.tsx';
import { Card, Facts } from '../ui/layout.tsx';
import { Failure, Notice, Outcome } from '../ui/Notice.tsx';

const REFRESH_MS = 1000;

interface Props {
  settings: WebhookSettings;
  delivery: WebhookDelivery | null;
  onChange: () => void;
}

function Current({ settings: { where, waitS, heartbeatS, restored }, delivery, onChange }: Props): ReactNode {
  const testing = useAction();
  const removing = useAction();
  const deliveredAt = delivery?.deliveredAt ?? null;
  const facts = [
    { label: 'Goes to', value: where },
    { label: 'Sends', value: `Alarms unacknowledged for ${waitS} s, and a heartbeat every ${heartbeatS} s` },
    { label: 'Last delivered', value: deliveredAt === null ? 'Nothing yet' : formatTime(deliveredAt) },
    ...(delivery?.dropped ? [{ label: 'Given up on', value: countOf(delivery.dropped, 'message') }] : []),
  ];
  return (
    <>
      <Facts facts={facts} />
      {restored && <Notice tone="medium">{WEBHOOK_RESTORED}</Notice>}
      {delivery?.failure && (
        <Notice tone="medium">{`${delivery.failure} ${countOf(delivery.waiting, 'message')} waiting.`}</Notice>
      )}
      <div className="row">
        <button
          type="button"
          className="button"
          disabled={testing.pending}
          onClick={() => testing.run(() => bridge.testWebhook())}
        >
          {testing.pending ? 'Sending…' : 'Send a test'}
        </button>
        <button type="button" className="button" onClick={() => removing.run(() => bridge.removeWebhook(), onChange)}>
          Remove the webhook
        </button>
      </div>
      <Outcome reply={testing.reply} done="The receiver took the test message." />
      <Outcome reply={removing.reply} />
    </>
  );
}

function save(values: FormData): ReturnType<typeof bridge.setWebhook> {
  return bridge.setWebhook({
    url: textOf(values, 'url'),
    secret: textOf(values, 'secret'),
    waitS: Number(textOf(values, 'waitS')),
    heartbeatS: Number(textOf(values, 'heartbeatS')),
  });
}

function Webhook(): ReactNode {
  const { value, error, refresh } = useQuery(bridge.webhook, REFRESH_MS);
  const { settings = null, delivery = null } = value ?? {};
  const { waitS, heartbeatS } = settings ?? WEBHOOK_DEFAULTS;
  const seconds = { type: 'number', required: true, max: 3600 };
  return (
    <Card title="Away from the desk">
      {!settings && <p>Alarms that nobody acknowledges can go to a webhook, with a heartbeat.</p>}
      <Failure error={error} />
      {settings && <Current key={settings.setAt} settings={settings} delivery={delivery} onChange={refresh} />}
      <details>
        <summary>{settings ? 'Replace the webhook' : 'Set a webhook'}</summary>
        <ActionForm act={save} onDone={refresh} submit="Store the webhook" done="Stored in the key store.">
          <Field
            label="Webhook URL"
            name="url"
            type="password"
            hint="https, unless it is on this machine. It is never shown again."
            required
          />
          <Field
            label="Signing secret"
            name="secret"
            type="password"
            hint="The receiver's whsec_… secret. Leave it empty if the receiver checks no signature."
          />
          <div className="pair">
            <Field label="Send an alarm after (s)" name="waitS" min={0} defaultValue={waitS} {...seconds} />
            <Field label="Heartbeat every (s)" name="heartbeatS" min={5} defaultValue={heartbeatS} {...seconds} />
          </div>
        </ActionForm>
      </details>
    </Card>
  );
}

/** Shown only with a real fleet: the demo sends nothing, and with no fleet there are no alarms. */
export function WebhookCard(): ReactNode {
  return useView((store) => store.summary?.mode === 'fleet') && <Webhook />;
}
