import { useCallback, useEffect, useState } from 'react';
import type { Reply } from '../../shared/contract.ts';
import { messageOf } from '../../shared/refusal.ts';

export type Call<Value> = () => Promise<Reply<Value>>;

/** Makes the call at once. A broken channel comes back as a refusal, so that the operator always hears of it. */
export async function attempt<Value>(call: Call<Value>): Promise<Reply<Value>> {
  try {
    return await call();
  } catch (error) {
    return { ok: false, error: messageOf(error) };
  }
}

export interface Action<Value> {
  pending: boolean;
  /** The latest call's reply; null before the first and while one is pending. */
  reply: Reply<Value> | null;
  run: (call: Call<Value>, onDone?: () => void) => void;
}

/** An action whose progress and refusal are shown beside the control that started it. */
export function useAction<Value = null>(): Action<Value> {
  const [reply, setReply] = useState<Reply<Value> | 'pending' | null>(null);
  return {
    pending: reply === 'pending',
    reply: reply === 'pending' ? null : reply,
    run(call, onDone) {
      setReply('pending');
      void attempt(call).then((result) => {
        setReply(result);
        if (result.ok) onDone?.();
      });
    },
  };
}

export interface Query<Value> {
  /** The latest answer, kept while the next is on its way and dropped if that fails. */
  value: Value | null;
  error: string | null;
  pending: boolean;
  refresh: () => void;
}

/** Asks on mount, whenever `call` changes, on `refresh`, and `repeatMs` after each answer if that is given. */
export function useQuery<Value>(call: Call<Value>, repeatMs?: number): Query<Value> {
  const [round, setRound] = useState(0);
  const [answer, setAnswer] = useState<{ round: number; reply: Reply<Value> } | null>(null);
  const refresh = useCallback(() => {
    setRound((previous) => previous + 1);
  }, []);

  useEffect(() => {
    let wanted = true;
    let timer: ReturnType<typeof setTimeout> | undefined;
    void attempt(call).then((reply) => {
      if (!wanted) return;
      setAnswer({ round, reply });
      if (repeatMs !== undefined) timer = setTimeout(refresh, repeatMs);
    });
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [call, round, repeatMs, refresh]);

  return {
    value: answer?.reply.ok ? answer.reply.value : null,
    error: answer?.reply.ok === false ? answer.reply.error : null,
    pending: answer?.round !== round,
    refresh,
  };
}
