import { useState, type ReactNode } from 'react';
import {
  MIN_PASSPHRASE,
  problemsOfOthers,
  type BackupReport,
  type BackupStatus,
  type RestoreReport,
} from '../../shared/backup.ts';
import { sizeText } from '../../shared/history-jobs.ts';
import { countOf } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { useAction, useQuery } from '../state/actions.ts';
import { useView } from '../state/hooks.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { formatTime } from '../ui/format.ts';
import { Field, textOf } from '../ui/forms.tsx';
import { Card, Facts } from '../ui/layout.tsx';
import { Failure, Notice, Outcome } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { Archives } from './Archives.tsx';
import { LostMachine } from './LostMachine.tsx';

const POLL_MS = 1000;

function setUp(values: FormData): ReturnType<typeof bridge.setUpBackups> {
  const passphrase = textOf(values, 'passphrase');
  if (passphrase !== textOf(values, 'again'))
    return Promise.resolve({ ok: false, error: 'The two passphrases differ.' });
  const [everyHours, keep] = ['everyHours', 'keep'].map((name) => Number(textOf(values, name)));
  return bridge.setUpBackups({ folder: textOf(values, 'folder'), passphrase, everyHours, keep });
}

const describe = ({ at, records, bytes, problem }: BackupReport): string =>
  `${formatTime(at)}, ${countOf(records, 'record')}, ${sizeText(bytes)}${problem === null ? ', verified' : ''}`;

function Standing({ status }: { status: BackupStatus }): ReactNode {
  const { settings, last, nextAt, problem } = status;
  const { run, reply, pending } = useAction<unknown>();
  return (
    <>
      {[...(problem === null ? [] : [problem]), ...problemsOfOthers(status)].map((text) => (
        <Notice key={text} tone="medium">
          {text}
        </Notice>
      ))}
      {settings ? (
        <>
          <Facts
            facts={[
              { label: 'Folder', value: settings.folder },
              { label: 'Schedule', value: `Every ${countOf(settings.everyHours, 'hour')}, keeping ${settings.keep}` },
              { label: 'Last', value: last ? describe(last) : 'None' },
              { label: 'Next', value: nextAt === null ? 'None' : formatTime(nextAt) },
            ]}
          />
          {last?.notes.map((note) => (
            <small key={note}>
              <Text>{note}</Text>
            </small>
          ))}
        </>
      ) : (
        <p>Backups are off, so the history, settings and keys are on this machine alone.</p>
      )}
      {reply?.ok === false && reply.error !== problem && <Outcome reply={reply} />}
      {(settings !== null || problem !== null) && (
        <div className="row">
          {nextAt !== null && (
            <button type="button" className="button" disabled={pending} onClick={() => run(() => bridge.backUpNow())}>
              Back up now
            </button>
          )}
          <button
            type="button"
            className="button"
            disabled={pending}
            onClick={() => run(() => bridge.turnOffBackups())}
          >
            Turn off backups
          </button>
        </div>
      )}
      <details>
        <summary>{settings ? 'Change the folder, schedule or passphrase' : 'Set up backups'}</summary>
        <ActionForm act={setUp} submit="Save and back up">
          <Field label="Backup folder" name="folder" required hint="The full path of a folder on another drive." />
          <div className="pair">
            <Field label="Hours between backups" name="everyHours" type="number" min={1} max={720} defaultValue={24} />
            <Field label="Backups to keep" name="keep" type="number" min={1} max={1000} defaultValue={14} />
          </div>
          <div className="pair">
            <Field label="Recovery passphrase" name="passphrase" type="password" required minLength={MIN_PASSPHRASE} />
            <Field label="The same again" name="again" type="password" required />
          </div>
          <small>It is not stored. Keep it away from this machine: without it no backup can be opened.</small>
        </ActionForm>
      </details>
    </>
  );
}

function Restored({ host, at, fleet, verdict, headline, notes }: RestoreReport): ReactNode {
  const lines = [
    `Restored the backup that ${host} made at ${formatTime(at)}, as the saved fleet "${fleet}".`,
    headline,
    ...notes,
  ];
  return (
    <Notice tone={verdict === 'intact' ? 'normal' : 'medium'}>
      <Text>{lines.join(' ')}</Text> Quit Allstop and open it again to use it.
    </Notice>
  );
}

/** Its form is drawn only once it is opened, so that the demo does not seem to ask for a secret. */
function Restore(): ReactNode {
  const [opened, setOpened] = useState(false);
  return (
    <details
      onToggle={() => {
        setOpened(true);
      }}
    >
      <summary>Restore a backup</summary>
      {opened && (
        <ActionForm
          act={(values) =>
            bridge.restoreBackup({ backup: textOf(values, 'backup'), passphrase: textOf(values, 'passphrase') })
          }
          submit="Restore"
          done={(report) => <Restored {...report} />}
        >
          <Field label="Backup" name="backup" required hint="The full path of an allstop-backups-… folder." />
          <Field label="Its recovery passphrase" name="passphrase" type="password" required />
        </ActionForm>
      )}
    </details>
  );
}

/** A new machine opens on the demo or with no fleet, and all that it needs then is to restore. */
export function BackupCard({ demo }: { demo: boolean }): ReactNode {
  const { value: status, error } = useQuery(bridge.backupStatus, POLL_MS);
  const unconfigured = useView((store) => store.summary?.mode === 'unconfigured');
  const isNew = demo || (unconfigured && !status?.settings);
  return (
    <Card title="Backups">
      <Failure error={error} />
      {isNew ? (
        <Restore />
      ) : (
        <>
          {status && <Standing status={status} />}
          <Archives />
          <LostMachine>
            <Restore />
          </LostMachine>
        </>
      )}
      {status?.progress && <p role="status">{status.progress.phase}…</p>}
    </Card>
  );
}
