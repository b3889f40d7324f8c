import './desktop.css';
import { Circle, CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { HOTKEY_TEST_S, HOTKEYS, type DesktopPreferences, type HotkeyState } from '../../shared/desktop.ts';
import { useSignal } from '../state/signal.ts';
import { Choice } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { waiting, warning } from '../ui/looks.ts';
import { Status, type Look } from '../ui/Status.tsx';
import { askDesktop, desktopState } from './state.ts';

const HOTKEY: Record<HotkeyState, [Look, string]> = {
  off: [{ icon: Circle, word: 'Off', tone: 'quiet' }, 'No key stops the fleet from other programs.'],
  unavailable: [warning('Unavailable'), 'Another program has these keys, or the desktop refused them. Choose others.'],
  untested: [warning('Not tested'), 'A press stops the fleet if it arrives, but none has since Allstop started.'],
  testing: [waiting('Testing'), `Press it once, within ${HOTKEY_TEST_S} s. That one press stops nothing.`],
  armed: [
    { icon: CircleCheck, word: 'Armed', tone: 'strong' },
    'A press stops the fleet, whichever program is in front.',
  ],
};

function prefer(changes: Partial<DesktopPreferences>): void {
  askDesktop({ do: 'prefer', changes });
}

export function DesktopCard(): ReactNode {
  const state = useSignal(desktopState);
  if (!state) return null;
  const { hotkey, hotkeyState, stopWindow, notifications, startAtLogin } = state;
  const [look, meaning] = HOTKEY[hotkeyState];
  return (
    <Card title="Always within reach">
      <div className="field">
        <label htmlFor="hotkey">Stop hotkey</label>
        <div className="row">
          <select
            id="hotkey"
            className="hotkey-choice"
            value={hotkey ?? ''}
            onChange={({ target }) => {
              prefer({ hotkey: HOTKEYS.find((keys) => keys === target.value) ?? null });
            }}
          >
            {HOTKEYS.map((keys) => (
              <option key={keys}>{keys}</option>
            ))}
            <option value="">None</option>
          </select>
          <button
            type="button"
            className="button"
            disabled={hotkeyState === 'off' || hotkeyState === 'unavailable'}
            onClick={() => {
              askDesktop({ do: 'test-hotkey' });
            }}
          >
            Test the hotkey
          </button>
        </div>
        <p role="status">
          <Status look={look} /> <span className="muted">{meaning}</span>
        </p>
      </div>
      <Choice
        type="checkbox"
        checked={stopWindow}
        onChange={() => {
          prefer({ stopWindow: !stopWindow });
        }}
      >
        Keep a small stop window above all others
      </Choice>
      <Choice
        type="checkbox"
        checked={notifications}
        onChange={() => {
          prefer({ notifications: !notifications });
        }}
      >
        Notify me of stops and alarms while this window is not in front
      </Choice>
      <Choice
        type="checkbox"
        checked={startAtLogin === true}
        disabled={startAtLogin === null}
        onChange={() => {
          askDesktop({ do: 'start-at-login', on: !startAtLogin });
        }}
      >
        Start at login{startAtLogin === null && ' (needs the installed app)'}
      </Choice>
      <p className="muted">Closing this window leaves Allstop running. Quit it from the tray or the menu.</p>
    </Card>
  );
}
