/** What a simulated arm's camera sees: a part going round a bench, sent as upstream sends raw frames. */
import type { Body } from '../mesh/messages.ts';

export const DEMO_CAMERA = 'front';
const [WIDTH, HEIGHT] = [96, 72];
const COLOURS = { wall: [176, 184, 192], bench: [96, 104, 112], part: [214, 150, 60] };

export function cameraFrame(phase: number): Body {
  const part = { x: WIDTH / 2 + 30 * Math.sin(phase), y: HEIGHT * 0.62 + 8 * Math.cos(phase) };
  const pixels = Buffer.alloc(WIDTH * HEIGHT * 3);
  for (let y = 0; y < HEIGHT; y++) {
    for (let x = 0; x < WIDTH; x++) {
      const onPart = Math.abs(x - part.x) < 7 && Math.abs(y - part.y) < 6;
      pixels.set(onPart ? COLOURS.part : y > HEIGHT * 0.4 ? COLOURS.bench : COLOURS.wall, 3 * (y * WIDTH + x));
    }
  }
  return {
    cam: DEMO_CAMERA,
    shape: [HEIGHT, WIDTH, 3],
    dtype: 'uint8',
    encoding: 'raw',
    data: pixels.toString('base64'),
  };
}
