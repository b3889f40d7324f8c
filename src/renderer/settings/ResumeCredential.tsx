import type { ReactNode } from 'react';
import type { SettingsView } from '../../shared/view.ts';
import { bridge } from '../bridge.ts';
import { useView } from '../state/hooks.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { Copyable, Field, textOf } from '../ui/forms.tsx';
import { Card, Facts } from '../ui/layout.tsx';
import { Notice } from '../ui/Notice.tsx';
import { SCHEME_NAMES } from './ConnectForm.tsx';

export interface SettingsProps {
  settings: SettingsView;
  onSaved: () => void;
}

const MAX_KEY_FILE_BYTES = 16_384;
const CODE_STATES: Record<SettingsView['overrideCode'], string> = {
  stored: 'A code is stored. It is never shown again.',
  environment: 'The code comes from the console’s environment.',
  missing: 'No code is set, so this console can stop but not resume.',
};

async function importKey(values: FormData): ReturnType<typeof bridge.importResumeKey> {
  const file = values.get('file') as File;
  if (file.size === 0 || file.size > MAX_KEY_FILE_BYTES) {
    return { ok: false, error: `${file.name} is not a key file: it is empty or larger than 16 KiB.` };
  }
  return bridge.importResumeKey({ pem: await file.text(), passphrase: textOf(values, 'passphrase') });
}

function SignedScheme({ settings: { resumePublicKey }, onSaved }: SettingsProps): ReactNode {
  if (useView((store) => store.summary?.shift?.named?.signedIn === null))
    return <p>Sign in to see or change the key.</p>;
  return (
    <>
      {resumePublicKey === null ? (
        <Notice tone="medium">The key store cannot be read, so this console can stop but not resume.</Notice>
      ) : (
        <>
          <p>Put this line in each peer’s environment, so that it accepts a resume from here.</p>
          <Copyable name="the line for peers" text={`STRANDS_MESH_RESUME_PUBLIC_KEY=${resumePublicKey}`} />
        </>
      )}
      <details>
        <summary>The fleet already has a resume key</summary>
        <ActionForm act={importKey} onDone={onSaved} submit="Import the key" done="Key imported.">
          <div className="pair">
            <Field label="Key file" name="file" type="file" required />
            <Field label="Passphrase" name="passphrase" type="password" maxLength={1024} />
          </div>
        </ActionForm>
      </details>
    </>
  );
}

/** The demo's key must never be offered for a real peer to trust, nor its folder take a real fleet's secret. */
export function DemoCredential(): ReactNode {
  return (
    <Card title="Resume credential">
      <p>
        The demo resumes with a key of its own. Connect to your fleet, and its resume key or override code is set here.
      </p>
    </Card>
  );
}

export function ResumeCredential({ settings, onSaved }: SettingsProps): ReactNode {
  return (
    <Card title="Resume credential">
      <Facts
        facts={[
          { label: 'Scheme', value: SCHEME_NAMES[settings.resumeScheme] },
          { label: 'Keys are kept in', value: settings.keyStore.description },
          { label: 'Data folder', value: settings.dataDir },
        ]}
      />
      {settings.resumeScheme === 'signed-assertion' ? (
        <SignedScheme settings={settings} onSaved={onSaved} />
      ) : (
        <ActionForm
          act={(values) => bridge.setOverrideCode({ code: textOf(values, 'code') })}
          onDone={onSaved}
          submit="Store the code"
          done="Code stored."
        >
          <Field
            label="Override code"
            name="code"
            type="password"
            required
            maxLength={256}
            hint={CODE_STATES[settings.overrideCode]}
          />
        </ActionForm>
      )}
    </Card>
  );
}
