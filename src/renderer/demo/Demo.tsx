import { FlaskConical, GraduationCap, Plug } from 'lucide-react';
import type { ReactNode } from 'react';
import type { DemoScenario } from '../../shared/view.ts';
import { bridge } from '../bridge.ts';
import { useAction, useQuery } from '../state/actions.ts';
import { goTo } from '../state/navigation.ts';
import { Signal, useSignal } from '../state/signal.ts';
import { Pane } from '../ui/layout.tsx';
import { Failure, Outcome } from '../ui/Notice.tsx';

const trainingOpen = new Signal(false);

function toggleTraining(): void {
  trainingOpen.set(!trainingOpen.get());
}

export function DemoStrip(): ReactNode {
  const open = useSignal(trainingOpen);
  return (
    <aside className="demo-strip" aria-label="Demo">
      <FlaskConical />
      <p>
        <strong>Demo fleet.</strong> These peers are simulated. Nothing here stops a real robot.
      </p>
      <button type="button" className="push" aria-expanded={open} onClick={toggleTraining}>
        <GraduationCap />
        Training
      </button>
      <button type="button" onClick={goTo('settings')}>
        <Plug />
        Connect to my fleet
      </button>
    </aside>
  );
}

function Scenario({ scenario: { id, title, description } }: { scenario: DemoScenario }): ReactNode {
  const staging = useAction();
  return (
    <li className="scenario">
      <h3>{title}</h3>
      <button
        type="button"
        className="button small"
        aria-label={`Stage: ${title}`}
        onClick={() => {
          staging.run(() => bridge.stageScenario({ id }));
        }}
      >
        {staging.pending ? 'Staging…' : 'Stage'}
      </button>
      <p className="muted">{description}</p>
      <Outcome reply={staging.reply} done="Staged." />
    </li>
  );
}

function Scenarios(): ReactNode {
  const scenarios = useQuery(bridge.demoScenarios);
  return (
    <Pane title="Training" onClose={toggleTraining}>
      <p className="muted">Stage a fault on the simulated fleet, then handle it as you would on shift.</p>
      <Failure error={scenarios.error} />
      <ul>
        {scenarios.value?.map((scenario) => (
          <Scenario key={scenario.id} scenario={scenario} />
        ))}
      </ul>
    </Pane>
  );
}

export function TrainingPane(): ReactNode {
  return useSignal(trainingOpen) && <Scenarios />;
}
