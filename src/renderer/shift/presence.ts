import { useEffect } from 'react';
import { bridge } from '../bridge.ts';
import { attempt } from '../state/actions.ts';

const LEAST_GAP_MS = 10_000;

/** Tells the console that somebody is at it, so that it does not sign them out. */
export function useStayActive(signedIn: boolean): void {
  useEffect(() => {
    if (!signedIn) return;
    const ended = new AbortController();
    let toldAt = -Infinity;
    const tell = (): void => {
      if (performance.now() - toldAt < LEAST_GAP_MS) return;
      toldAt = performance.now();
      // Later, so that a press of stop reaches the console first.
      setTimeout(() => void attempt(() => bridge.stayActive()), 500);
    };
    for (const event of ['pointerdown', 'keydown', 'wheel'])
      window.addEventListener(event, tell, { passive: true, signal: ended.signal });
    return () => {
      ended.abort();
    };
  }, [signedIn]);
}
