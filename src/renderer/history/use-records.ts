import { useDeferredValue, useEffect, useEffectEvent, useState } from 'react';
import type { HistoryFilter, HistoryRecord } from '../../shared/history.ts';
import { bridge } from '../bridge.ts';
import { attempt } from '../state/actions.ts';
import { liveStore } from '../state/hooks.ts';

export const PAGE_SIZE = 200;
const TAIL_MS = 400;

interface Page {
  records: HistoryRecord[] | null;
  error: string | null;
  /** Which page this is. The last one stays on show while the next is read. */
  beforeSeq?: number;
}

/** A record can be written long after it happened, as an imported one is, so a new one may belong anywhere. */
function merge(held: HistoryRecord[], fresh: HistoryRecord[]): HistoryRecord[] {
  const all = new Map([...held, ...fresh].map((record) => [record.seq, record]));
  return [...all.values()].sort((a, b) => b.at - a.at || b.seq - a.seq).slice(0, PAGE_SIZE);
}

/** One page of the timeline, which takes in new records while `tailing`. */
export function useRecords(filter: HistoryFilter, beforeSeq: number | undefined, tailing: boolean): Page {
  const [page, setPage] = useState<Page>({ records: null, error: null });
  const isTailing = useEffectEvent(() => tailing);

  useEffect(() => {
    let wanted = true;
    let timer: ReturnType<typeof setTimeout>;
    let records: HistoryRecord[] = [];
    let readThrough: number | undefined;

    async function read(): Promise<void> {
      const lastSeq = liveStore.summary?.history.lastSeq ?? 0;
      // The numbers start again when a history is set aside.
      const afterSeq = readThrough !== undefined && readThrough <= lastSeq ? readThrough : undefined;
      if (afterSeq === undefined || (afterSeq < lastSeq && isTailing())) {
        const reply = await attempt(() => bridge.searchHistory({ ...filter, beforeSeq, afterSeq, limit: PAGE_SIZE }));
        if (!wanted) return;
        readThrough = reply.ok ? lastSeq : undefined;
        if (reply.ok) records = merge(afterSeq === undefined ? [] : records, reply.value);
        setPage(reply.ok ? { records, error: null, beforeSeq } : { records: null, error: reply.error });
      }
      timer = setTimeout(() => void read(), TAIL_MS);
    }

    void read();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [filter, beforeSeq]);

  // Drawn a few rows at a time, between which a press of stop can be taken.
  return useDeferredValue(page);
}
