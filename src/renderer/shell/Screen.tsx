import type { ComponentType, ReactNode } from 'react';
import { messageOf } from '../../shared/refusal.ts';
import type { ScreenId } from '../state/navigation.ts';
import { Signal, useSignal } from '../state/signal.ts';

const parts = new Signal<Record<ScreenId, ComponentType> | Error | null>(null);

/** All at once, so that every screen still opens after the console has gone. */
export function loadScreens(): void {
  import('./screen-parts.ts').then(
    ({ SCREEN_PARTS }) => parts.set(SCREEN_PARTS),
    (error: unknown) => parts.set(new Error(`Reload the page. ${messageOf(error)}`)),
  );
}

/** Not React's `lazy`, which holds back what it has loaded until its fallback has been up for 300 ms. */
export function Screen({ id }: { id: ScreenId }): ReactNode {
  const loaded = useSignal(parts);
  if (loaded instanceof Error) throw loaded;
  const Part = loaded?.[id];
  return Part && <Part />;
}
