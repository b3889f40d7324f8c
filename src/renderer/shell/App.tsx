import type { ReactNode } from 'react';
import { AlarmStrip } from '../alarms/AlarmStrip.tsx';
import { DemoStrip, TrainingPane } from '../demo/Demo.tsx';
import { latestFailure } from '../state/failures.ts';
import { useView } from '../state/hooks.ts';
import { currentScreen } from '../state/navigation.ts';
import { useSignal } from '../state/signal.ts';
import { StopBanner } from '../stop/StopBanner.tsx';
import { StopControl } from '../stop/StopControl.tsx';
import { ErrorBoundary } from '../ui/ErrorBoundary.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Line, Text } from '../ui/Text.tsx';
import { Rail } from './Rail.tsx';
import { Screen } from './Screen.tsx';
import { SCREENS } from './screens.ts';
import { StatusBar } from './StatusBar.tsx';

function FleetName(): ReactNode {
  const name = useView((store) => store.summary?.fleetName ?? '');
  return (
    <div className="fleet-name">
      <span className="brand">Allstop</span>
      <Line>{name}</Line>
    </div>
  );
}

function dismissFailure(): void {
  latestFailure.set(null);
}

function FailureBar(): ReactNode {
  const failure = useSignal(latestFailure);
  if (failure === null) return null;
  return (
    <div className="failure-bar">
      <Notice tone="high">
        <Text>{failure}</Text>{' '}
        <button type="button" className="link" onClick={dismissFailure}>
          Dismiss
        </button>
      </Notice>
    </div>
  );
}

export function App(): ReactNode {
  const screen = useSignal(currentScreen);
  const demo = useView((store) => store.summary?.mode === 'demo');
  const { name } = SCREENS[screen];
  return (
    <div className={demo ? 'app demo' : 'app'}>
      <header className="masthead">
        {/* First in the page, so that it is the first stop of the Tab key. */}
        <StopControl />
        <div className="overview">
          <ErrorBoundary part="The status bar">
            <FleetName />
            <StatusBar />
            <AlarmStrip />
          </ErrorBoundary>
        </div>
      </header>
      <Rail />
      <div className="banner-slot">
        <ErrorBoundary part="The stop's status">
          <StopBanner />
        </ErrorBoundary>
      </div>
      <main>
        <ErrorBoundary key={screen} part={`The ${name} screen`}>
          <Screen id={screen} />
        </ErrorBoundary>
        <ErrorBoundary part="The training menu">{demo && <TrainingPane />}</ErrorBoundary>
        <FailureBar />
      </main>
      {demo && <DemoStrip />}
    </div>
  );
}
