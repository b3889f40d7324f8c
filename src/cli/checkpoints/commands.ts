import { ACTION_WORDS, NOT_RECORDED, patchOf, pointTitle, previewText } from '../../shared/checkpoints.ts';
import { resultText, rewindTitle, type Destination, type Preview } from '../../shared/checkpoints.ts';
import { countOf } from '../../shared/plain-text.ts';
import { RecoveryError } from '../../shared/recovery.ts';
import type { CommonOptions } from '../context.ts';
import { printLines, table, UsageError, type Outcome } from '../output.ts';
import { confirm, requireConsentPossible } from '../prompt.ts';
import { request, withAgents, type Ask } from '../recovery/ask.ts';
import { noteLines, printText, timeOf } from '../recovery/print.ts';

interface Flags {
  limit?: string;
  offset?: string;
  before?: string;
  at?: string;
  reason?: string;
  undo?: string | true;
  preview?: boolean;
  token?: string;
  writerStopped?: boolean;
}
type Work = (options: CommonOptions, words: string[], flags: Flags) => Promise<Outcome | number>;

/** An empty word must not become 0, which rewinds everything. */
function whole(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text)) return Number(text);
  throw new UsageError(`${name} takes a whole number, not "${text}".`);
}

const sessions: Work = (options, [peer], flags) => {
  const listing = request('listSessions', peer, {
    limit: whole('--limit', flags.limit),
    offset: whole('--offset', flags.offset),
  });
  return withAgents(options, async (ask) => {
    const value = await ask(listing);
    const rows = value.sessions.map(({ id, updatedAt, events, workspace, title }) => [
      id,
      timeOf(updatedAt),
      String(events),
      workspace,
      title,
    ]);
    const end = listing.args.offset + rows.length;
    const lines = [
      ...(value.total === 0
        ? ['It has no sessions.']
        : table(['SESSION', 'CHANGED', 'EVENTS', 'WORKSPACE', 'TITLE'], rows)),
      ...(end < value.total ? [`For older ones, add --offset ${end}`] : []),
      ...(value.elsewhere > 0
        ? [`Not listed: ${countOf(value.elsewhere, 'session')} with a workspace outside its home.`]
        : []),
    ];
    return { value, lines };
  });
};

export const checkpoints: Work = (options, [peer = '', session], flags) => {
  if (session === undefined) return sessions(options, [peer], flags);
  const listing = request('listCheckpoints', peer, {
    session,
    limit: whole('--limit', flags.limit),
    before: whole('--before', flags.before),
  });
  return withAgents(options, async (ask) => {
    const value = await ask(listing);
    const points = value.points.map((point) => {
      const more = point.files > point.paths.length ? ` and ${point.files - point.paths.length} more` : '';
      return [
        String(point.sequence),
        timeOf(point.at),
        String(point.before),
        pointTitle(point),
        point.paths.join(', ') + more,
      ];
    });
    const rewinds = value.rewinds.map((saved) => [
      String(saved.id),
      timeOf(saved.at),
      rewindTitle(saved),
      String(saved.files),
      saved.state,
    ]);
    const lines = [
      ...(points.length === 0
        ? ['It has no checkpoints.']
        : table(['POINT', 'TIME', 'REWIND TO', 'TOOL', 'FILES'], points)),
      ...(value.more ? [`For older ones, add --before ${points.at(-1)?.[0] ?? ''}`] : []),
      ...(rewinds.length > 0 ? ['', ...table(['REWIND', 'TIME', 'WHAT', 'FILES', 'STATE'], rewinds)] : []),
      '',
      value.writer.detail,
    ];
    return { value, lines };
  });
};

function previewLines(preview: Preview): string[] {
  const { files, counts, nextOffset, writer } = preview;
  return [
    `${previewText(preview)}.`,
    ...files.map(({ action, path, why, note }) =>
      `  ${ACTION_WORDS[action].padEnd(7)}  ${path}: ${why} ${note}`.trimEnd(),
    ),
    ...(nextOffset === null ? [] : [`  For more files, use --preview --offset ${nextOffset}`]),
    ...(counts.leave > 0 ? [`This will be partial: ${countOf(counts.leave, 'file')} cannot be put back.`] : []),
    NOT_RECORDED,
    writer.detail,
  ];
}

/** Null stands for the latest rewind that can be undone. */
function destinationOf(point: string | undefined, undo: Flags['undo']): Destination | null {
  if ((point === undefined) === (undo === undefined))
    throw new UsageError('Give either the sequence to rewind to, or --undo.');
  if (undo === true) return null;
  if (undo !== undefined) return { undo: whole('--undo', undo) ?? 0 };
  return point?.includes(':') ? { eventId: point } : { sequence: whole('The sequence', point) };
}

async function latestRewind(ask: Ask, peer: string, session: string): Promise<Destination> {
  const { rewinds } = await ask(request('listCheckpoints', peer, { session, limit: 1 }));
  const latest = rewinds.find(({ kind, state }) => kind !== 'undo' && state === 'undoable');
  if (!latest) throw new RecoveryError('unknown-point', `Session "${session}" has no rewind to undo.`);
  return { undo: latest.id };
}

export const rewind: Work = (options, [peer = '', session = '', point], flags) => {
  const given = destinationOf(point, flags.undo);
  const { reason, token, writerStopped } = flags;
  const page = { offset: flags.preview ? whole('--offset', flags.offset) : 0, limit: 200 };
  const previewing = request('previewRewind', peer, { session, to: given ?? {}, ...page });
  if (!flags.preview && reason === undefined)
    throw new UsageError('Give a reason with --reason, or only look with --preview.');
  const rewinding = flags.preview
    ? null
    : request('rewind', peer, { session, to: {}, token: token ?? '', writerStopped, reason });
  if (rewinding) requireConsentPossible(options.yes);

  return withAgents(options, async (ask) => {
    const to = given ?? (await latestRewind(ask, peer, session));
    const preview = await ask({ ...previewing, args: { ...previewing.args, to } });
    if (!rewinding)
      return printText(
        options.json,
        preview,
        [...previewLines(preview), `Token: ${preview.token}`, ''],
        patchOf(preview.files),
      );

    const { state, detail } = preview.writer;
    if (state === 'unknown' && !writerStopped) {
      throw new RecoveryError('writer-unknown', `${detail} Make sure that it has, then add --writer-stopped.`);
    }
    if (!options.yes && state !== 'running') {
      printLines(previewLines(preview), process.stderr);
      await confirm(`Change session ${session} on ${peer}?`, 'undo' in to ? 'undo' : 'rewind');
    }
    // Even one that is sure to be refused is sent, so that both ends record the attempt.
    const value = await ask({ ...rewinding, args: { ...rewinding.args, to, token: token ?? preview.token } });
    const partial = value.outcome === 'partial';
    const lines = [
      `${partial ? 'Partial' : 'undo' in to ? 'Undone' : 'Rewound'}: ${resultText(value)}.`,
      ...noteLines('Not put back:', { first: value.left, count: value.leftCount }),
      `To undo: allstop rewind ${peer} ${session} --undo ${value.id} --reason TEXT`,
    ];
    return { value, lines, failed: partial };
  });
};

export const fork: Work = (options, [peer, session, name], { at, reason }) => {
  const forking = request('forkSession', peer, { session, name, sequence: whole('--at', at), reason });
  return withAgents(options, async (ask) => {
    const value = await ask(forking);
    return { value, lines: [`Forked as ${value.id}, with ${countOf(value.events, 'event')}. No file was changed.`] };
  });
};
