import { useEffect, useState } from 'react';

const REPEAT_MS = 2500;
const NOTES_HZ = [880, 660, 880];
const NOTE_S = 0.18;

function chime(audio: AudioContext): void {
  NOTES_HZ.forEach((frequency, index) => {
    const start = audio.currentTime + index * NOTE_S;
    const tone = new OscillatorNode(audio, { frequency, type: 'triangle' });
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setValueAtTime(0, start).linearRampToValueAtTime(0.3, start + 0.01);
    volume.gain.linearRampToValueAtTime(0, start + NOTE_S);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + NOTE_S);
  });
}

/** Chimes while `sounding`. Returns true while a browser is holding the sound back until the page is used. */
export function useAlarmSound(sounding: boolean): boolean {
  const [blocked, setBlocked] = useState(false);
  useEffect(() => {
    if (!sounding) return;
    const audio = new AudioContext();
    function ring(): void {
      const running = audio.state === 'running';
      setBlocked(!running);
      if (running) chime(audio);
      else void audio.resume().catch(() => undefined); // Rejects only if it is silenced first.
    }
    audio.onstatechange = ring;
    const timer = setInterval(ring, REPEAT_MS);
    return () => {
      clearInterval(timer);
      audio.onstatechange = null;
      void audio.close();
    };
  }, [sounding]);
  return sounding && blocked;
}
