import './desktop.css';
import { FlaskConical } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSummary, useView } from '../state/hooks.ts';
import { useSignal } from '../state/signal.ts';
import { bannerFor } from '../stop/banner.ts';
import { latestPress } from '../stop/press.ts';
import { StopControl } from '../stop/StopControl.tsx';
import { ErrorBoundary } from '../ui/ErrorBoundary.tsx';
import { Status } from '../ui/Status.tsx';
import { Line, Text } from '../ui/Text.tsx';
import { askDesktop } from './state.ts';

function showConsole(): void {
  askDesktop({ do: 'show-console' });
}

function Standing(): ReactNode {
  const summary = useSummary();
  const contact = useView((store) => store.contact);
  const demo = useView((store) => store.summary?.mode === 'demo');
  const { look, headline, useHardwareStop } = bannerFor(contact, summary, useSignal(latestPress));
  const live = summary && `${summary.peers.live} of ${summary.peers.total} live`;
  return (
    <>
      <section className="standing" aria-label="Stop status">
        <Status look={look} />
        {useHardwareStop && <strong role="alert">Use the hardware stop</strong>}
        <p role="status">
          <Text>{headline}</Text>
        </p>
      </section>
      <footer className={demo ? 'demo' : undefined}>
        {demo && <FlaskConical />}
        <Line>{demo ? 'DEMO, simulated' : (summary?.fleetName ?? '')}</Line>
        <span>{live}</span>
        <button type="button" className="link push" aria-label="Open the console" onClick={showConsole}>
          Console
        </button>
      </footer>
    </>
  );
}

export function StopWindow(): ReactNode {
  return (
    <main className="stop-window" aria-label="Allstop">
      <StopControl />
      <ErrorBoundary part="The stop's status">
        <Standing />
      </ErrorBoundary>
    </main>
  );
}
