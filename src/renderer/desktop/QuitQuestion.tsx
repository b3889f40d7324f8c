import './desktop.css';
import type { ReactNode } from 'react';
import { useView } from '../state/hooks.ts';
import { useSignal } from '../state/signal.ts';
import { Notice } from '../ui/Notice.tsx';
import { askDesktop, desktopState } from './state.ts';

/** At the foot of the window, where it covers neither the stop control nor its status. */
export function QuitQuestion(): ReactNode {
  const stopped = useView((store) => Boolean(store.summary?.stop));
  if (!useSignal(desktopState)?.askingToQuit) return null;
  return (
    <section className="quit-question" aria-label="Quit?">
      <Notice tone="high">
        <p>
          <b>{stopped ? 'A stop is held.' : 'Peers are held.'}</b> If you quit, this console no longer stops a peer that
          restarts or comes back.
        </p>
        <div className="row">
          <button
            type="button"
            className="button primary"
            autoFocus
            onClick={() => {
              askDesktop({ do: 'stay' });
            }}
          >
            Keep running
          </button>
          <button
            type="button"
            className="button"
            onClick={() => {
              askDesktop({ do: 'quit' });
            }}
          >
            Quit anyway
          </button>
        </div>
      </Notice>
    </section>
  );
}
