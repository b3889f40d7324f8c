import { useEffect, type ReactNode } from 'react';
import { bridge } from '../bridge.ts';
import { useQuery } from '../state/actions.ts';
import { useView } from '../state/hooks.ts';
import { Scroller, Toolbar } from '../ui/layout.tsx';
import { Failure } from '../ui/Notice.tsx';
import { ConnectForm } from './ConnectForm.tsx';
import { Operators } from './Operators.tsx';
import { DemoCredential, ResumeCredential } from './ResumeCredential.tsx';

const readSettings = (): ReturnType<typeof bridge.settings> => bridge.settings();

export function SettingsScreen(): ReactNode {
  const { value: settings, error, refresh } = useQuery(readSettings);
  const mode = useView((store) => store.summary?.mode);
  useEffect(refresh, [mode, refresh]);
  return (
    <div className="screen">
      <Toolbar title="Settings">
        {mode === 'demo' && <span className="muted line">Keys and operators shown here are the demo’s own.</span>}
      </Toolbar>
      <Scroller title="Settings" className="columns">
        <Failure error={error} />
        {settings && (
          <>
            <ConnectForm settings={settings} onSaved={refresh} />
            <div className="stack">
              {mode === 'demo' ? (
                <DemoCredential />
              ) : (
                mode && <ResumeCredential settings={settings} onSaved={refresh} />
              )}
              <Operators settings={settings} onSaved={refresh} />
            </div>
          </>
        )}
      </Scroller>
    </div>
  );
}
