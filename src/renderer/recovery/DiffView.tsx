import { memo, type ReactNode } from 'react';
import { countOf, plainLines, plainText } from '../../shared/plain-text.ts';
import type { Diff, FileChange } from '../../shared/recovery.ts';
import { Notice } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';

/** A patch of very short lines can have tens of thousands, and drawing them would hold up the stop control. */
const MAX_LINES = 3000;
/** A block that is out of sight is not laid out. */
const BLOCK_LINES = 50;

type Words = Record<FileChange['change'], string>;
export const HAPPENED: Words = { added: 'Added', modified: 'Changed', deleted: 'Deleted', mode: 'Permissions' };
export const WOULD_HAPPEN: Words = { added: 'Bring back', modified: 'Restore', deleted: 'Delete', mode: 'Permissions' };

interface Shown {
  kind: 'file' | 'hunk' | 'added' | 'removed' | 'same';
  text: string;
}

function linesOf(patch: string): Shown[] {
  const shown: Shown[] = [];
  let inHeader = false;
  for (const text of plainLines(patch).split('\n').slice(0, -1)) {
    if (text.startsWith('diff --git ')) {
      inHeader = true;
      // The same path stands twice, since renames are not followed.
      const paths = text.slice('diff --git '.length);
      shown.push({ kind: 'file', text: paths.slice((paths.length + 1) / 2).replace('b/', '') });
    } else if (text.startsWith('@@')) {
      inHeader = false;
      shown.push({ kind: 'hunk', text });
    } else if (!inHeader) {
      shown.push({ kind: text.startsWith('+') ? 'added' : text.startsWith('-') ? 'removed' : 'same', text });
    } else if (/^(Binary|(old|new) mode)/.test(text)) shown.push({ kind: 'hunk', text });
  }
  return shown;
}

export const DiffView = memo(function DiffView({ diff, words }: { diff: Diff; words: Words }): ReactNode {
  const lines = linesOf(diff.patch);
  const unlisted = diff.fileCount - diff.files.length;
  return (
    <>
      <ul className="changed-files" aria-label="Files">
        {diff.files.map(({ path, change }) => (
          <li key={path}>
            <span className="tag">{words[change]}</span>
            <code>
              <Text>{path}</Text>
            </code>
          </li>
        ))}
        {unlisted > 0 && <li className="muted">and {countOf(unlisted, 'more file')}</li>}
      </ul>
      {(diff.patchCut || lines.length > MAX_LINES) && (
        <Notice tone="medium">This diff is too large to show whole. Only its start is below.</Notice>
      )}
      {lines.length > 0 && (
        <div className="patch" role="group" aria-label="Diff" dir="ltr">
          {Array.from({ length: Math.ceil(Math.min(lines.length, MAX_LINES) / BLOCK_LINES) }, (_, block) => (
            <div key={block}>
              {lines.slice(block * BLOCK_LINES, (block + 1) * BLOCK_LINES).map(({ kind, text }, index) => (
                <div key={index} className={kind}>
                  {kind === 'file' ? plainText(text) : text}
                </div>
              ))}
            </div>
          ))}
        </div>
      )}
    </>
  );
});
