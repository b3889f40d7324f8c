import './styles.css';
import { StrictMode } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { STOP_WINDOW_HASH } from '../shared/desktop.ts';
import { bridge, whenCutOff } from './bridge.ts';
import { QuitQuestion } from './desktop/QuitQuestion.tsx';
import { StopWindow } from './desktop/StopWindow.tsx';
import { App } from './shell/App.tsx';
import { loadScreens } from './shell/Screen.tsx';
import { restoreTheme } from './shell/theme.ts';
import { follow } from './state/follow.ts';
import { liveStore } from './state/hooks.ts';

const root = document.getElementById('root');
if (!root) throw new Error('The page has no root element.');

const isSmall = location.hash === STOP_WINDOW_HASH;
const page = isSmall ? (
  <StopWindow />
) : (
  <>
    <App />
    <QuitQuestion />
  </>
);

// The stop control is drawn before anything else gets a chance to fail, or to take time.
flushSync(() => createRoot(root).render(<StrictMode>{page}</StrictMode>));
if (!isSmall) loadScreens();
whenCutOff(follow(bridge, liveStore));
restoreTheme();
