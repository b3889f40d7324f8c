import { useState, type ReactNode } from 'react';
import type { ActionResults } from '../../shared/contract.ts';
import { profileSchema, type Profile, type ResumeScheme } from '../../shared/profile.ts';
import { RESUME_SCHEMES } from '../../shared/resume-schemes.ts';
import type { SettingsView } from '../../shared/view.ts';
import { bridge } from '../bridge.ts';
import { useAction } from '../state/actions.ts';
import { useView } from '../state/hooks.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { Choice, Field, Form, textOf } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Notice, Outcome } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { OpenDemoButton, SettingsProblems } from './setup.tsx';

export const SCHEME_NAMES: Record<ResumeScheme, string> = {
  'signed-assertion': 'Signed by an operator key (strands-robots 0.5.3)',
  'override-code': 'Shared override code (strands-robots 0.5.2 and older)',
};

const LINKS = {
  direct: { label: 'Direct', placeholder: '10.0.0.5:7447', hint: 'A peer that listens. Commas between several.' },
  routers: {
    label: 'Behind routers',
    placeholder: 'router-a:7447, router-b:7447',
    hint: 'Every router, with commas between them.',
  },
  gateway: {
    label: 'Gateway (WebSocket)',
    placeholder: 'wss://robot-hub:10443',
    hint: 'Commas between several, which are tried in turn.',
  },
};
type LinkKind = keyof typeof LINKS;

function profileFrom(values: FormData): Profile {
  const text = (name: string): string => textOf(values, name).trim();
  const list = (name: string): string[] =>
    text(name)
      .split(/[\s,]+/)
      .filter(Boolean);
  const tls = { ca: text('ca'), cert: text('cert'), key: text('key') };
  const link = text('link');
  return {
    name: text('name'),
    connect: link === 'gateway' ? [] : list('address'),
    listen: list('listen'),
    routers: link === 'routers',
    gateway: link === 'gateway' ? list('address') : [],
    namespace: text('namespace'),
    security: text('security') as Profile['security'],
    ...(text('aclFile') !== '' && { aclFile: text('aclFile') }),
    acceptInsecure: values.has('acceptInsecure'),
    ...(Object.values(tls).some(Boolean) && { tls }),
    resumeScheme: text('resumeScheme') as ResumeScheme,
    brakingSeconds: Number(text('brakingSeconds')),
    noiseAllowance: Number(text('noiseAllowance')),
  };
}

function Advanced({ profile, gateway }: { profile: Profile; gateway: boolean }): ReactNode {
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
            disabled={gateway}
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

function ProfileFields({ profile }: { profile: Profile }): ReactNode {
  const [security, setSecurity] = useState(profile.security);
  const [link, setLink] = useState<LinkKind>(
    profile.gateway.length > 0 ? 'gateway' : profile.routers ? 'routers' : 'direct',
  );
  const gateway = link === 'gateway';
  const securityChoice = (value: Profile['security'], label: string): ReactNode => (
    <Choice
      type="radio"
      name="security"
      value={value}
      checked={security === value}
      onChange={() => {
        setSecurity(value);
      }}
    >
      {label}
    </Choice>
  );
  return (
    <>
      <fieldset className="row">
        <legend>Link</legend>
        {(Object.keys(LINKS) as LinkKind[]).map((kind) => (
          <Choice
            key={kind}
            type="radio"
            name="link"
            value={kind}
            checked={link === kind}
            onChange={() => {
              setLink(kind);
            }}
          >
            {LINKS[kind].label}
          </Choice>
        ))}
      </fieldset>
      <div className="pair">
        <Field label="Fleet name" name="name" required maxLength={80} defaultValue={profile.name} />
        <Field
          label="Address"
          name="address"
          required={link !== 'direct'}
          placeholder={LINKS[link].placeholder}
          defaultValue={(profile.gateway.length > 0 ? profile.gateway : profile.connect).join(', ')}
          hint={LINKS[link].hint}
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
        {!gateway && (
          <Field
            label="ACL file"
            name="aclFile"
            defaultValue={profile.aclFile}
            hint="The fleet’s access rules, if it has any."
          />
        )}
      </div>
      {security === 'none' && !gateway && (
        <Choice type="checkbox" name="acceptInsecure" defaultChecked={profile.acceptInsecure}>
          Allow this beyond this machine. Anyone on the network can then read and command the fleet.
        </Choice>
      )}
      <Advanced profile={profile} gateway={gateway} />
    </>
  );
}

export function AddFleetForm({ onDone }: { onDone: () => void }): ReactNode {
  return (
    <Card title="Add a fleet">
      <ActionForm
        act={(values) => bridge.addFleet(profileFrom(values))}
        submit="Save the fleet"
        primary
        onDone={onDone}
        onCancel={onDone}
      >
        <ProfileFields profile={{ ...profileSchema.parse({}), name: '' }} />
      </ActionForm>
    </Card>
  );
}

export function ConnectForm({ settings, onSaved }: { settings: SettingsView; onSaved: () => void }): ReactNode {
  const demo = useView((store) => store.summary?.mode === 'demo');
  const exposure = useView((store) => store.summary?.exposure?.detail);
  const { reply, pending, run } = useAction<ActionResults['connectFleet']>();
  return (
    <Card title="Connect to my fleet">
      <SettingsProblems />
      {exposure && <Notice tone="medium">{exposure}</Notice>}
      {settings.overriddenBy.length > 0 && (
        <Notice>
          Set in the console’s environment, and used in place of what is saved here:{' '}
          <code>{settings.overriddenBy.join(', ')}</code>
        </Notice>
      )}
      <Form
        onSubmit={(values) => {
          run(() => bridge.connectFleet(profileFrom(values)), onSaved);
        }}
      >
        <ProfileFields profile={settings.profile ?? profileSchema.parse({})} />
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
