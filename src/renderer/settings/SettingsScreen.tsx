import { useCallback, type ReactNode } from 'react';
import type { Reply } from '../../shared/contract.ts';
import type { SettingsView } from '../../shared/view.ts';
import { BackupCard } from '../backup/BackupCard.tsx';
import { bridge } from '../bridge.ts';
import { SignInCard } from '../shift/parts.tsx';
import { useQuery } from '../state/actions.ts';
import { useView } from '../state/hooks.ts';
import { goTo } from '../state/navigation.ts';
import { Scroller, Toolbar } from '../ui/layout.tsx';
import { Failure } from '../ui/Notice.tsx';
import { ConnectForm } from './ConnectForm.tsx';
import { Operators } from './Operators.tsx';
import { DemoCredential, ResumeCredential } from './ResumeCredential.tsx';

/** The answer keeps the mode it was read in, so that the demo's keys are never shown as those of a fleet just joined. */
async function readSettings(demo: boolean): Promise<Reply<SettingsView & { demo: boolean }>> {
  const reply = await bridge.settings();
  return reply.ok ? { ok: true, value: { ...reply.value, demo } } : reply;
}

export function SettingsScreen(): ReactNode {
  const mode = useView((store) => store.summary?.mode);
  const operator = useView((store) => store.summary?.operator);
  // Each operator has keys of their own, so they are read again when another signs in.
  const read = useCallback(() => readSettings(operator === undefined || mode === 'demo'), [mode, operator]);
  const { value: settings, error, refresh } = useQuery(read);
  return (
    <div className="screen">
      <Toolbar title="Settings">
        {mode === 'demo' && <span className="muted line">Keys and operators shown here are the demo’s own.</span>}
        <button type="button" className="button push" onClick={goTo('shift')}>
          Shifts…
        </button>
      </Toolbar>
      <Scroller title="Settings" className="columns">
        <Failure error={error} />
        {settings && (
          <>
            <ConnectForm settings={settings} onSaved={refresh} />
            <div className="stack">
              <SignInCard />
              {settings.demo ? <DemoCredential /> : <ResumeCredential settings={settings} onSaved={refresh} />}
              <Operators demo={settings.demo} settings={settings} onSaved={refresh} />
              <BackupCard demo={settings.demo} />
            </div>
          </>
        )}
      </Scroller>
    </div>
  );
}
