import { startTransition, useEffect, useMemo, useRef, useState } from 'react';
import { captureStart, isCaptureName, type CapturePiece } from '../../shared/history-capture.ts';
import type { IncidentDetail } from '../../shared/history-views.ts';
import { messageOf } from '../../shared/refusal.ts';
import { bridge } from '../bridge.ts';
import { download } from '../history/transfer.ts';
import { joinPieces, type Recording } from './recording.ts';

/** Of JSON. Only a flood of stops, or a near miss in a huge fleet, comes near it, and the page must stay able to take a press of stop. */
const MAX_LOADED_BYTES = 64 * 1024 * 1024;
const TOO_LONG = 'This recording is too long to show whole. An export holds the rest.';

/** A piece with its size, or why it could not be read. */
type Loaded = { piece: CapturePiece; bytes: number } | string;

async function load(incident: string, name: string): Promise<Loaded> {
  const packed = await download((offset) => bridge.attachmentChunk({ incident, name, offset }));
  const text = await new Response(packed.stream().pipeThrough(new DecompressionStream('gzip'))).text();
  return { piece: JSON.parse(text) as CapturePiece, bytes: text.length };
}

/** Takes in each new piece as the console writes it. One that fails its hash becomes a problem and a gap. */
export function useRecording(incident: IncidentDetail | null): {
  recording: Recording | null;
  problems: string[];
  loading: boolean;
} {
  const { id = '', openedAt = 0, attachments = [] } = incident ?? {};
  // Nearest first, so that a recording that is too long loses its far ends.
  const distance = (name: string): number => Math.abs(captureStart(name) - openedAt);
  const names = attachments
    .flatMap(({ name }) => (isCaptureName(name) ? name : []))
    .sort((a, b) => distance(a) - distance(b))
    .join('/');
  const cache = useRef(new Map<string, Promise<Loaded>>());
  const [loaded, setLoaded] = useState<Loaded[]>([]);

  useEffect(() => {
    let wanted = true;
    async function loadAll(): Promise<Loaded[]> {
      const all: Loaded[] = [];
      let bytes = 0;
      for (const name of names.split('/')) {
        if (!wanted || bytes > MAX_LOADED_BYTES) return [...all, TOO_LONG];
        const loading = cache.current.get(name) ?? load(id, name).catch(messageOf);
        cache.current.set(name, loading);
        const found = await loading;
        all.push(found);
        if (typeof found !== 'string') bytes += found.bytes;
      }
      return all;
    }
    if (names !== '') void loadAll().then((all) => wanted && startTransition(() => setLoaded(all)));
    return () => {
      wanted = false;
    };
  }, [id, names]);

  const recording = useMemo(() => {
    const pieces = loaded.flatMap((found) => (typeof found === 'string' ? [] : found.piece));
    return pieces.length > 0 ? joinPieces(pieces, openedAt) : null;
  }, [loaded, openedAt]);
  const problems = [...new Set(loaded.filter((found) => typeof found === 'string'))];
  return { recording, problems, loading: names !== '' && loaded.length === 0 };
}
