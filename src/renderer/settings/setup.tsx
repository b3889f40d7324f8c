import type { ReactNode } from 'react';
import { bridge } from '../bridge.ts';
import { perform } from '../state/failures.ts';
import { useSummary } from '../state/hooks.ts';
import { Notice } from '../ui/Notice.tsx';

export function SettingsProblems(): ReactNode {
  return useSummary()?.settingsProblems.map((problem) => (
    <Notice key={problem} tone="medium">
      {problem}
    </Notice>
  ));
}

export function OpenDemoButton(): ReactNode {
  return (
    <button type="button" className="button" onClick={perform('The demo did not open', () => bridge.openDemo())}>
      Open the demo
    </button>
  );
}
