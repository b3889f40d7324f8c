import { OctagonX } from 'lucide-react';
import type { KeyboardEvent, ReactNode } from 'react';
import { countOf } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { useView } from '../state/hooks.ts';
import { pressStop } from './press.ts';

function stop(): void {
  pressStop(() => bridge.stop());
}

/** Acts as the key goes down, and keeps the browser from adding a click of its own. */
function onKey(event: KeyboardEvent): void {
  if (event.key !== 'Enter' && event.key !== ' ') return;
  event.preventDefault();
  if (event.type === 'keydown' && !event.repeat) stop();
}

function labelFor(total: number): string {
  if (total === 0) return 'Stop all peers';
  return `Stop ${total === 1 ? '' : 'all '}${countOf(total, 'peer')}`;
}

export function StopControl(): ReactNode {
  const total = useView((store) => store.summary?.peers.total ?? 0);
  return (
    <div className="stop-control">
      <p id="stop-caveat">
        <strong>Software stop.</strong> It does not replace the hardware e&#8209;stop.
      </p>
      <button
        type="button"
        aria-describedby="stop-caveat"
        onPointerDown={(event) => {
          if (event.button === 0) stop();
        }}
        onKeyDown={onKey}
        onKeyUp={onKey}
        // Screen readers and voice control click with no pointer and no key.
        onClick={(event) => {
          if (event.detail === 0) stop();
        }}
      >
        <OctagonX />
        {labelFor(total)}
      </button>
    </div>
  );
}
