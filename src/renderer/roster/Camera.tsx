import { useCallback, useEffect, useRef, useState, type ReactNode } from 'react';
import type { CameraFrame, CameraView } from '../../shared/roster.ts';
import { bridge } from '../bridge.ts';
import { fromBase64 } from '../history/transfer.ts';
import { attempt, useQuery } from '../state/actions.ts';
import { Text } from '../ui/Text.tsx';
import './roster.css';

const POLL_MS = 200;
const WIDTH = 640;

async function pictureOf({ encoding, base64, width, height }: CameraFrame): Promise<ImageBitmap> {
  const bytes = fromBase64(base64);
  const size = { resizeWidth: WIDTH, resizeHeight: Math.min(2 * WIDTH, Math.ceil((WIDTH * height) / width)) };
  if (encoding === 'jpeg') return createImageBitmap(new Blob([bytes], { type: 'image/jpeg' }), size);
  const channels = bytes.length / (width * height);
  if (![1, 3, 4].includes(channels)) throw new RangeError('The pixels do not fill the frame.');
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    for (let colour = 0; colour < 3; colour++) {
      image.data[4 * pixel + colour] = bytes[channels * pixel + (channels === 1 ? 0 : colour)] ?? 0;
    }
    image.data[4 * pixel + 3] = 255;
  }
  return createImageBitmap(image, size);
}

function Picture({ peer, camera }: { peer: string; camera: string }): ReactNode {
  const [watcher] = useState(() => crypto.randomUUID());
  const canvas = useRef<HTMLCanvasElement>(null);
  const [drawn, setDrawn] = useState<{ until: number } | 'unreadable' | null>(null);
  const { value, error } = useQuery<CameraView & { until: number }>(
    useCallback(async () => {
      // Counted from the question, so that a slow answer cannot make a picture look newer.
      const askedAt = performance.now();
      const reply = await bridge.watchCamera({ watcher, peer, camera });
      return reply.ok ? { ok: true, value: { ...reply.value, until: askedAt + reply.value.freshForMs } } : reply;
    }, [watcher, peer, camera]),
    POLL_MS,
  );
  useEffect(() => () => void attempt(() => bridge.leaveCamera({ watcher })), [watcher]);

  useEffect(() => {
    if (!value?.frame) return;
    let wanted = true;
    pictureOf(value.frame).then(
      (picture) => {
        if (wanted && canvas.current && performance.now() < value.until) {
          Object.assign(canvas.current, { width: picture.width, height: picture.height });
          canvas.current.getContext('2d')?.drawImage(picture, 0, 0);
          setDrawn({ until: value.until });
        }
        picture.close();
      },
      () => wanted && setDrawn('unreadable'),
    );
    return () => void (wanted = false);
  }, [value]);

  // The picture goes when it is old, even if the console never answers again.
  useEffect(() => {
    if (drawn === null || drawn === 'unreadable') return;
    const timer = setTimeout(() => setDrawn(null), drawn.until - performance.now());
    return () => clearTimeout(timer);
  }, [drawn]);

  const shown = Boolean(value?.frame) && drawn !== null && drawn !== 'unreadable';
  const why =
    error ?? (value?.frame && drawn === 'unreadable' ? 'Its pictures cannot be read.' : (value?.detail ?? ''));
  return (
    <div className="camera">
      <canvas ref={canvas} role="img" aria-label={`Camera ${camera}`} hidden={!shown} />
      {!shown && (
        <p className="muted">
          <Text>{why || 'Waiting for a picture.'}</Text>
        </p>
      )}
    </div>
  );
}

export function Camera({ peer, cameras }: { peer: string; cameras: string[] }): ReactNode {
  const [chosen, setChosen] = useState('');
  const camera = cameras.includes(chosen) ? chosen : cameras[0];
  if (camera === undefined) return null;
  return (
    <>
      <h3>Camera</h3>
      {cameras.length > 1 && (
        <div className="row">
          {cameras.map((name) => (
            <button
              key={name}
              type="button"
              className="button small"
              aria-pressed={name === camera}
              onClick={() => setChosen(name)}
            >
              {name}
            </button>
          ))}
        </div>
      )}
      <Picture key={camera} peer={peer} camera={camera} />
    </>
  );
}
