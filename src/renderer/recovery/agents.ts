import { Pause, Play, Square } from 'lucide-react';
import { useEffect, useRef } from 'react';
import type { Reply } from '../../shared/contract.ts';
import { PROBLEMS, type AgentView, type Outcome, type RunStatus } from '../../shared/recovery.ts';
import { UNSETTLED_REWIND } from '../../shared/unsettled-rewind.ts';
import { useView } from '../state/hooks.ts';
import { currentScreen } from '../state/navigation.ts';
import { Signal } from '../state/signal.ts';
import { danger, waiting, warning } from '../ui/looks.ts';
import type { Look } from '../ui/Status.tsx';

export const selectedAgent = new Signal<string | null>(null);

export function openAgent(peer: string): () => void {
  return () => {
    selectedAgent.set(peer);
    currentScreen.set('recovery');
  };
}

export function useAgent(peer: string): AgentView | undefined {
  return useView((store) => (store.contact === 'live' ? store.agents.get(peer) : undefined));
}

/** Joins the console's refusals and the agent's into one, each of the agent's under its own heading. */
export async function asked<Value>(call: Promise<Reply<Outcome<Value>>>): Promise<Reply<Value>> {
  const reply = await call;
  if (!reply.ok) return reply;
  const outcome = reply.value;
  return outcome.ok ? outcome : { ok: false, error: `${PROBLEMS[outcome.code]}: ${outcome.message}` };
}

export const shortId = (id: string): string => id.slice(0, 7);

export const RUN_STATE: Record<RunStatus['state'], Look> = {
  'not-started': { icon: Pause, word: 'Not started', tone: 'quiet' },
  running: { icon: Play, word: 'Running', tone: 'normal' },
  stopping: waiting('Stopping'),
  stopped: { icon: Square, word: 'Stopped', tone: 'strong' },
  exited: { icon: Pause, word: 'Ended', tone: 'quiet' },
  unproven: danger('Unproven'),
};

/** The worst thing about an agent's means of recovery, if anything is wrong. */
export function troubleOf(agent: AgentView): Look | null {
  if (agent.offeredKey !== null) return danger('Key changed');
  if (agent.warnings.some((text) => text.startsWith(UNSETTLED_REWIND))) return danger('Rewind unsettled');
  if (!agent.reachable) return warning('Agent silent');
  if (agent.doubt?.finding === null) return warning('Outcome unknown');
  return agent.versioningOff === null ? null : warning('Versioning off');
}

export function mayBeRunning({ run }: AgentView): boolean {
  return run !== null && ['running', 'stopping', 'unproven'].includes(run.state);
}

/** Asks a query again whenever `news` changes. */
export function useRefreshOn(news: string, refresh: () => void): void {
  const seen = useRef(news);
  useEffect(() => {
    if (news !== seen.current) refresh();
    seen.current = news;
  }, [news, refresh]);
}
