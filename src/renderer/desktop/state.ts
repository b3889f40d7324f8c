import type { DesktopRequest, DesktopState } from '../../shared/desktop.ts';
import { latestFailure } from '../state/failures.ts';
import { Signal } from '../state/signal.ts';

/** Null in a browser, which has no desktop of its own. */
export const desktopState = new Signal<DesktopState | null>(null);

window.allstopDesktop?.follow((state) => {
  desktopState.set(state);
});

export function askDesktop(request: DesktopRequest): void {
  void window.allstopDesktop?.request(request).then((reply) => {
    if (!reply.ok) latestFailure.set(reply.error);
  });
}
