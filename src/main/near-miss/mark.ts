/** Opens an incident after the fact. Nothing is sent to the fleet. */
import { setTimeout as sleep } from 'node:timers/promises';
import { newHexId } from '../../mesh/ids.ts';
import type { ActionArguments } from '../../shared/contract.ts';
import { captureName, RECENT_MS } from '../../shared/history-capture.ts';
import type { Incident, Kept } from '../../shared/history-views.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { History } from '../audit/history.ts';
import { asRefusal } from '../audit/thread.ts';
import { recordUncaptured } from '../incidents/capture.ts';
import type { Workstation } from '../workstation.ts';
import { RecentFleet, type RecentPiece } from './recent.ts';

const CONSOLE_PATIENCE_MS = 10_000;
const POLL_MS = 100;

/** It needs no sign-in, because the buffer is running out while somebody looks for a passphrase. */
export async function markIncident(
  { dir, history, operator: actor }: Workstation,
  { title, agoMs }: ActionArguments<'markIncident'>,
): Promise<Incident> {
  const now = Date.now();
  const incident = newHexId();
  const recent = new RecentFleet(dir);
  // The operator's account is worth recording even when the fleet's state cannot be had.
  const admit = (error: unknown): [] => {
    const refusal = asRefusal(error);
    if (!(refusal instanceof Refusal)) throw error;
    recordUncaptured(history, incident, refusal.message);
    return [];
  };
  const { pieces, kept } = choosePieces(await piecesUpTo(now, recent, history).catch(admit), now);
  const detail = { title, happenedAt: Math.floor(now - agoMs), kept };
  const summary = `Marked a near miss: ${title}`;
  await history.recordDurably({ kind: 'incident.marked', severity: 'warning', summary, actor, incident, detail });
  for (const piece of pieces) await keep(piece).catch(admit);
  return history.actions.incidentDetail({ incident });

  async function keep(piece: RecentPiece): Promise<void> {
    const content = await recent.read(piece);
    if (!content) throw new Refusal('the size cap dropped a piece while it was being copied.');
    await history.attach({ incident, name: captureName(piece.from, 'recent'), mediaType: 'application/gzip', content });
  }
}

/** An open console, in this process or another, holds the latest seconds, and writes them when it is asked. */
async function piecesUpTo(now: number, recent: RecentFleet, history: History): Promise<RecentPiece[]> {
  // Opening the writer records the death of a console that was killed, so that it is not waited for.
  await history.tasks.seal();
  const latestGap = (await history.actions.historyGaps({ from: Date.now() - 1 })).at(-1);
  if (latestGap?.cause === 'not-running') return recent.list();
  await recent.askForLatest();
  const deadline = performance.now() + CONSOLE_PATIENCE_MS;
  for (;;) {
    await sleep(POLL_MS);
    const pieces = await recent.list();
    if (pieces.some(({ to }) => to >= now) || performance.now() > deadline) return pieces;
  }
}

/** Takes them oldest first. Two consoles on one data folder each write the same seconds, and those are taken once. */
export function choosePieces(all: RecentPiece[], now: number): { pieces: RecentPiece[]; kept: Kept | null } {
  const wanted = all.filter(({ from, to }) => to > now - RECENT_MS && from <= now);
  const pieces: RecentPiece[] = [];
  let ms = 0;
  for (const piece of wanted) {
    const keptTo = Math.max(piece.from, pieces.at(-1)?.to ?? 0);
    if (piece.bytes === 0 || piece.to <= keptTo) continue;
    ms += piece.to - keptTo;
    pieces.push(piece);
  }
  const [first, last] = [pieces[0], pieces.at(-1)];
  const shortened = wanted.some(({ bytes }) => bytes === 0);
  return { pieces, kept: first && last ? { from: first.from, to: last.to, ms, shortened } : null };
}
