import { useEffect, useState } from 'react';
// Three notes of 0.18 s: 880, 660 and 880 Hz. It is part of the script, so sounding it needs nothing of the console.
import chime from './chime.wav?inline';

const REPEAT_MS = 2500;

/** Chimes while `sounding`. Returns true while it cannot, as when a browser holds sound back until the page is used. */
export function useAlarmSound(sounding: boolean): boolean {
  const [blocked, setBlocked] = useState(false);
  useEffect(() => {
    if (!sounding) return;
    // Not Web Audio: making its context freezes the page, stop control and all, until the sound device has answered.
    const audio = new Audio(chime);
    let wanted = true;
    function ring(): void {
      audio.play().then(
        () => wanted && setBlocked(false),
        () => wanted && setBlocked(true),
      );
    }
    ring();
    const timer = setInterval(ring, REPEAT_MS);
    return () => {
      wanted = false;
      clearInterval(timer);
      audio.pause();
    };
  }, [sounding]);
  return sounding && blocked;
}
