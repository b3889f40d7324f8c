import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { createTwoFilesPatch, OMIT_HEADERS } from 'diff';
import type { Preview, PreviewFile } from '../../../shared/checkpoints.ts';
import { isSecretPath, redact } from '../../../shared/secrets.ts';
import { foldersAbove } from '../disk/workspace.ts';
import { firstThatFit, MAX_CHECKPOINT_FILES, sizeText } from '../limits.ts';
import { tokenOf, type Course, type Site } from './course.ts';
import { plan, type Step } from './plan.ts';

const MAX_COMPARED_BYTES = 1024 * 1024;
/** Finding a diff takes time that grows with the square of this. */
const MAX_CHANGED_LINES = 2000;
const MAX_PATCH_LENGTH = 32 * 1024;

type Comparison = Partial<Pick<PreviewFile, 'patch' | 'note'>>;

export interface Page {
  offset: number;
  limit: number;
}

/** What a course would do, from the same plan that would carry it out. Changes nothing. */
export function preview({ workspace }: Site, course: Course, { offset, limit }: Page, knownSecrets: string[]): Preview {
  const steps = plan(workspace, course.goals.list(), course.read);
  const having = (action: Step['action']): Step[] => steps.filter((step) => step.action === action);
  const [leave, restore, remove] = [having('leave'), having('restore'), having('delete')];
  const unnamed = course.goals.unnamed(MAX_CHECKPOINT_FILES);
  const listed = [...leave, ...restore, ...remove, ...unnamed];

  function compare({ path, to }: Step): Comparison {
    const fromHome = join(workspace.within, path);
    if ([fromHome, ...foldersAbove(fromHome)].some(isSecretPath))
      return { note: 'It is named like a secret, so no diff is shown.' };
    const found = workspace.inspect(path, MAX_COMPARED_BYTES);
    const then = (to && course.read(to.hash)) ?? Buffer.alloc(0);
    if (found.kind === 'large' || then.length > MAX_COMPARED_BYTES) {
      return { note: `No diff is shown for a file over ${sizeText(MAX_COMPARED_BYTES)}.` };
    }
    return diff(found.kind === 'file' ? found.content : Buffer.alloc(0), then, knownSecrets);
  }

  function describe(step: Step): Pick<PreviewFile, 'patch' | 'note'> {
    const { from, to } = step;
    const { patch = '', note = '' } = compare(step);
    const mode =
      from && to && from.mode !== to.mode ? `Mode ${from.mode.toString(8)} becomes ${to.mode.toString(8)}. ` : '';
    return { patch, note: `${from ? '' : 'It is missing now. '}${mode}${note}`.trim() };
  }

  function* page(): Generator<PreviewFile> {
    for (const item of listed.slice(offset, offset + limit)) {
      if (typeof item === 'string') {
        yield { path: item, action: 'unnamed', why: 'It is new, and no checkpoint names it.', patch: '', note: '' };
      } else if (item.action === 'restore' || item.action === 'delete') {
        yield { path: item.path, action: item.action, why: item.why, ...describe(item) };
      } else {
        yield { path: item.written, action: 'leave', why: item.why, patch: '', note: '' };
      }
    }
  }

  const files = firstThatFit(page());
  return {
    token: tokenOf(course, workspace, steps),
    writer: course.writer,
    eventsCut: course.eventsCut,
    counts: {
      restore: restore.length,
      delete: remove.length,
      leave: leave.length,
      unnamed: unnamed.length,
      unchanged: having('unchanged').length,
    },
    files,
    nextOffset: offset + files.length < listed.length ? offset + files.length : null,
  };
}

function diff(now: Buffer, then: Buffer, knownSecrets: string[]): Comparison {
  if (now.equals(then)) return {};
  if ([now, then].some((content) => content.includes(0) || !isUtf8(content)))
    return { note: 'It is not text, so no diff is shown.' };
  // Blanked first, since a few lines from the middle of a key would not be recognised in a patch.
  const [before, after] = [redact(now.toString(), knownSecrets), redact(then.toString(), knownSecrets)];
  if (before === after) return { note: 'Only a secret in it differs.' };
  const options = { context: 3, maxEditLength: MAX_CHANGED_LINES, timeout: 250, headerOptions: OMIT_HEADERS };
  const patch = createTwoFilesPatch('', '', before, after, undefined, undefined, options);
  if (patch === undefined) return { note: 'Too much has changed to show a diff.' };
  if (patch.length <= MAX_PATCH_LENGTH) return { patch };
  return { patch: patch.slice(0, patch.lastIndexOf('\n', MAX_PATCH_LENGTH) + 1), note: 'The diff is cut short.' };
}
