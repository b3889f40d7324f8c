import { useState, type ReactNode } from 'react';
import type { ActionResults } from '../../shared/contract.ts';
import { profileSchema, RESUME_SCHEMES, type Profile, type ResumeScheme } from '../../shared/profile.ts';
import type { SettingsView } from '../../shared/view.ts';
import { bridge } from '../bridge.ts';
import { useAction } from '../state/actions.ts';
import { useView } from '../state/hooks.ts';
import { Choice, Field, Form, textOf } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Notice, Outcome } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { OpenDemoButton, SettingsProblems } from './setup.tsx';

export const SCHEME_NAMES: Record<ResumeScheme, string> = {
  'signed-assertion': 'Signed by an operator key (strands-robots 0.5.3)',
  'override-code': 'Shared override code (strands-robots 0.5.2 and older)',
};

function profileFrom(values: FormData, security: Profile['security']): Profile {
  const text = (name: string): string => textOf(values, name).trim();
  const list = (name: string): string[] =>
    text(name)
      .split(/[\s,]+/)
      .filter(Boolean);
  const tls = { ca: text('ca'), cert: text('cert'), key: text('key') };
  return {
    name: text('name'),
    connect: list('connect'),
    listen: list('listen'),
    routers: false,
    gateway: [],
    namespace: text('namespace'),
    security,
    acceptInsecure: values.has('acceptInsecure'),
    ...(Object.values(tls).some(Boolean) && { tls }),
    resumeScheme: text('resumeScheme') as ResumeScheme,
    brakingSeconds: Number(text('brakingSeconds')),
    noiseAllowance: Number(text('noiseAllowance')),
  };
}

function Advanced({ profile }: { profile: Profile }): ReactNode {
  return (
    // A browser cannot point at an invalid field while it is folded away.
    <details onInvalid={(event) => (event.currentTarget.open = true)}>
      <summary>Advanced</summary>
      <div className="stack">
        <div className="pair">
          <Field label="Namespace" name="namespace" required maxLength={200} defaultValue={profile.namespace} />
          <Field
            label="Listen on"
            name="listen"
            defaultValue={profile.listen.join(', ')}
            hint="For peers that dial this console."
          />
          <Field
            label="Braking time (seconds)"
            name="brakingSeconds"
            {...{ type: 'number', required: true, min: 0.1, max: 30, step: 'any' }}
            defaultValue={profile.brakingSeconds}
            hint="Motion later than this after a stop is an alarm."
          />
          <Field
            label="Noise allowance"
            name="noiseAllowance"
            {...{ type: 'number', required: true, min: 0.1, max: 20, step: 'any' }}
            defaultValue={profile.noiseAllowance}
            hint="Multiplies the sensor noise that counts as still."
          />
        </div>
        <fieldset>
          <legend>Resume scheme</legend>
          {RESUME_SCHEMES.map((scheme) => (
            <Choice
              key={scheme}
              type="radio"
              name="resumeScheme"
              value={scheme}
              defaultChecked={scheme === profile.resumeScheme}
            >
              {SCHEME_NAMES[scheme]}
            </Choice>
          ))}
        </fieldset>
      </div>
    </details>
  );
}

export function ConnectForm({ settings, onSaved }: { settings: SettingsView; onSaved: () => void }): ReactNode {
  const profile = settings.profile ?? profileSchema.parse({});
  const [security, setSecurity] = useState(profile.security);
  const demo = useView((store) => store.summary?.mode === 'demo');
  const { reply, pending, run } = useAction<ActionResults['connectFleet']>();
  const securityChoice = (value: Profile['security'], label: string): ReactNode => (
    <Choice
      type="radio"
      name="security"
      checked={security === value}
      onChange={() => {
        setSecurity(value);
      }}
    >
      {label}
    </Choice>
  );

  return (
    <Card title="Connect to my fleet">
      <SettingsProblems />
      {settings.overriddenBy.length > 0 && (
        <Notice>
          Set in the console’s environment, and used in place of what is saved here:{' '}
          <code>{settings.overriddenBy.join(', ')}</code>
        </Notice>
      )}
      <Form
        onSubmit={(values) => {
          run(() => bridge.connectFleet(profileFrom(values, security)), onSaved);
        }}
      >
        <div className="pair">
          <Field label="Fleet name" name="name" required maxLength={80} defaultValue={profile.name} />
          <Field
            label="Address"
            name="connect"
            placeholder="10.0.0.5:7447"
            defaultValue={profile.connect.join(', ')}
            hint="A router or a peer. Commas between several."
          />
        </div>
        <fieldset className="row">
          <legend>Security</legend>
          {securityChoice('mtls', 'Mutual TLS')}
          {securityChoice('none', 'No encryption')}
        </fieldset>
        <div className="stack tight" hidden={security !== 'mtls'}>
          <Field label="CA certificate file" name="ca" placeholder="/path/to/ca.pem" defaultValue={profile.tls?.ca} />
          <div className="pair">
            <Field label="This console’s certificate file" name="cert" defaultValue={profile.tls?.cert} />
            <Field label="Its private key file" name="key" defaultValue={profile.tls?.key} />
          </div>
        </div>
        {security === 'none' && (
          <Choice type="checkbox" name="acceptInsecure" defaultChecked={profile.acceptInsecure}>
            Allow this beyond this machine. Anyone on the network can then read and command the fleet.
          </Choice>
        )}
        <Advanced profile={profile} />
        <Outcome reply={reply} />
        {reply?.ok && (
          <Notice tone={reply.value.connected ? 'normal' : 'high'}>
            <strong>{reply.value.connected ? 'Connected.' : 'Saved, but not connected.'}</strong>{' '}
            <Text>{reply.value.detail}</Text>
          </Notice>
        )}
        <div className="row">
          <button type="submit" className="button primary" disabled={pending}>
            {pending ? 'Connecting…' : 'Save and connect'}
          </button>
          {!demo && <OpenDemoButton />}
        </div>
      </Form>
    </Card>
  );
}
