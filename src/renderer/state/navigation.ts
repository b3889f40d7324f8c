import { Signal } from './signal.ts';

export type ScreenId =
  'fleet' | 'alarms' | 'readiness' | 'recovery' | 'resume' | 'incidents' | 'history' | 'shift' | 'settings';

export const currentScreen = new Signal<ScreenId>('fleet');

/** A click handler that opens a screen. */
export function goTo(screen: ScreenId): () => void {
  return () => {
    currentScreen.set(screen);
  };
}
