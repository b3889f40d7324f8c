import { memo, type ReactNode } from 'react';
import { plainText } from '../../shared/plain-text.ts';
import { useView } from '../state/hooks.ts';
import { formatAge } from './format.ts';

/** Text that may hold a stranger's words. It can neither hide characters nor reorder its neighbours. */
export function Text({ children }: { children: string }): ReactNode {
  return <bdi dir="ltr">{plainText(children)}</bdi>;
}

/** The same on one line, cut to fit, with the whole in a tooltip. */
export const Line = memo(function Line({
  children,
  className = '',
}: {
  children: string;
  className?: string;
}): ReactNode {
  return (
    <span className={`line ${className}`} title={plainText(children)}>
      <Text>{children}</Text>
    </span>
  );
});

/** For a part that takes elements or a bare string, so that no caller has to remember `Text`. */
export function asText(content: ReactNode): ReactNode {
  return typeof content === 'string' ? <Text>{content}</Text> : content;
}

/** How long ago, on the console's clock. */
export function Age({ since }: { since: number }): ReactNode {
  return useView((store) => formatAge(store.now - since));
}
