import { useCallback, useState, type ReactNode } from 'react';
import type { Reply } from '../../shared/contract.ts';
import type { SettingsView } from '../../shared/view.ts';
import { BackupCard } from '../backup/BackupCard.tsx';
import { bridge } from '../bridge.ts';
import { SignInCard } from '../shift/parts.tsx';
import { DesktopCard } from '../desktop/DesktopCard.tsx';
import { useQuery } from '../state/actions.ts';
import { useView } from '../state/hooks.ts';
import { goTo } from '../state/navigation.ts';
import { SupportCard } from '../support/SupportCard.tsx';
import { Scroller, Toolbar } from '../ui/layout.tsx';
import { Failure } from '../ui/Notice.tsx';
import { WebhookCard } from '../webhook/WebhookCard.tsx';
import { AddFleetForm, ConnectForm } from './ConnectForm.tsx';
import { Fleets } from './Fleets.tsx';
import { Operators } from './Operators.tsx';
import { DemoCredential, ResumeCredential } from './ResumeCredential.tsx';

const FLEETS_EVERY_MS = 2000;

/** The answer keeps the fleet it was read for, so that one fleet's keys are never shown as those of another. */
async function readSettings(
  demo: boolean,
  fleetId?: string,
): Promise<Reply<SettingsView & { demo: boolean; fleetId?: string }>> {
  const reply = await bridge.settings();
  return reply.ok ? { ok: true, value: { ...reply.value, demo, fleetId } } : reply;
}

export function SettingsScreen(): ReactNode {
  const mode = useView((store) => store.summary?.mode);
  const fleetId = useView((store) => store.summary?.fleetId);
  const operator = useView((store) => store.summary?.operator);
  // Each operator has keys of their own, so they are read again when another signs in.
  const read = useCallback(
    () => readSettings(operator === undefined || mode === 'demo', fleetId),
    [mode, operator, fleetId],
  );
  const saved = useQuery(bridge.savedFleets, FLEETS_EVERY_MS);
  const [adding, setAdding] = useState(false);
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
        <Failure error={error ?? saved.error} />
        {settings && (
          <>
            <div className="stack">
              {adding ? (
                <AddFleetForm
                  onDone={() => {
                    setAdding(false);
                    saved.refresh();
                  }}
                />
              ) : (
                <ConnectForm
                  key={settings.dataDir}
                  settings={settings}
                  onSaved={() => {
                    refresh();
                    saved.refresh();
                  }}
                />
              )}
              <WebhookCard key={`${settings.dataDir}/webhook`} />
              <BackupCard demo={settings.demo} />
              <SupportCard />
            </div>
            <div className="stack">
              <SignInCard />
              {saved.value && saved.value.fleets.length > 0 && (
                <Fleets
                  saved={saved.value}
                  onChanged={saved.refresh}
                  onAdd={() => {
                    setAdding(true);
                  }}
                />
              )}
              {settings.demo ? (
                <DemoCredential />
              ) : (
                <ResumeCredential key={settings.dataDir} settings={settings} onSaved={refresh} />
              )}
              <Operators demo={settings.demo} settings={settings} onSaved={refresh} />
              <DesktopCard />
            </div>
          </>
        )}
      </Scroller>
    </div>
  );
}
