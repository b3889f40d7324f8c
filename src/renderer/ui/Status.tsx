import type { LucideIcon } from 'lucide-react';
import { memo, type ReactNode } from 'react';

/** `quiet`, `normal` and `strong` are greys. The rest are for the abnormal only. */
export type Tone = 'quiet' | 'normal' | 'strong' | 'low' | 'medium' | 'high';

/** A state is always a shape and a word, so that colour is never the only sign. */
export interface Look {
  icon: LucideIcon;
  word: string;
  tone: Tone;
}

export const Status = memo(function Status({ look: { icon: Icon, word, tone } }: { look: Look }): ReactNode {
  return (
    <span className={`status tone-${tone}`}>
      <Icon />
      <span>{word}</span>
    </span>
  );
});
