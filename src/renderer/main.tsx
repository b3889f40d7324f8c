import './styles.css';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { STOP_WINDOW_HASH } from '../shared/desktop.ts';
import { bridge, whenCutOff } from './bridge.ts';
import { QuitQuestion } from './desktop/QuitQuestion.tsx';
import { StopWindow } from './desktop/StopWindow.tsx';
import { App } from './shell/App.tsx';
import { restoreTheme } from './shell/theme.ts';
import { follow } from './state/follow.ts';
import { liveStore } from './state/hooks.ts';

const root = document.getElementById('root');
if (!root) throw new Error('The page has no root element.');

// The stop control is drawn before anything else gets a chance to fail.
createRoot(root).render(
  <StrictMode>
    {location.hash === STOP_WINDOW_HASH ? (
      <StopWindow />
    ) : (
      <>
        <App />
        <QuitQuestion />
      </>
    )}
  </StrictMode>,
);
whenCutOff(follow(bridge, liveStore));
restoreTheme();
